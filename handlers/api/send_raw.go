package api

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/handlers/envelope"
	"github.com/waybill/waybill/schemas/content"
)

// sendRaw takes the body as one message's content, and all else from the query.
func (x *exchange) sendRaw() error {
	body, err := x.readContent()
	if x.soap = soapVersion(x.r.Header, body); err != nil {
		return err
	}
	d, err := envelope.FromNames(x.params.Text)
	if err != nil {
		return err
	} else if d.Queue != "" && !strings.EqualFold(d.Queue, x.part("queue")) {
		return domain.Refuse(domain.Malformed, "invalid_parameter", "the parameter queue and the path name different queues; leave the parameter out")
	}
	d.Queue, d.Content, d.ContentType = x.part("queue"), body, cmp.Or(d.ContentType, x.r.Header.Get("Content-Type"))
	if len(d.Content) == 0 {
		return domain.Refuse(domain.Invalid, "missing_field", "the request has no body; send the content as the body")
	}
	return x.take(intake{drafts: []commands.Draft{d}, accepted: http.StatusAccepted})
}

// soapVersion returns the namespace in which to answer, or nothing if the request is not SOAP or asks for JSON.
// The headers speak for a body that is too broken to.
func soapVersion(header http.Header, body []byte) string {
	contentType := header.Get("Content-Type")
	if header.Get("Accept") == jsonType {
		return ""
	}
	if namespace := content.SOAPNamespace(body, contentType); namespace != "" {
		return namespace
	}
	switch {
	case content.MediaType(contentType) == soap12Type:
		return content.SOAP12
	case len(header.Values("SOAPAction")) > 0:
		return content.SOAP11
	}
	return ""
}
