package api

import (
	"cmp"
	"net/http"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/schemas/content"
)

// sendRaw takes the body as one message's content, and all else from the query.
func (x *exchange) sendRaw() error {
	d := commands.Draft{Queue: x.part("queue"), ContentType: x.r.Header.Get("Content-Type")}
	var err error
	d.Content, err = x.readContent()
	if x.soap = soapVersion(x.r.Header, d.Content); err != nil {
		return err
	}
	for _, name := range []string{"type", "key", "idempotency_key", "version", "detail", "process", "content_type"} {
		field := textField(&d, name)
		*field = cmp.Or(x.params.Text(name), *field)
	}
	d.NotBefore, d.ExpiresAt = x.params.Time("not_before"), x.params.Time("expires_at")
	company := domain.Party{Company: x.params.Text("company")}
	for prefix, party := range map[string]*domain.Party{"source": &d.Source, "destination": &d.Destination} {
		for _, name := range partyFields {
			*partyField(party, name) = cmp.Or(x.params.Text(prefix+"_"+name), *partyField(&company, name))
		}
	}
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
