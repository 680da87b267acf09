package commands

import (
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/schemas/content"
)

// inspected is content that has passed its type's checks.
type inspected struct {
	submission domain.Submission
	document   *content.Document
}

// inspect checks content. Its fields can be asked for only if withFields is set.
func (c *Commands) inspect(_ *prepared, data []byte, contentType string, withFields bool) (inspected, error) {
	if len(data) > c.Limits.Content {
		return inspected{}, domain.Refuse(domain.TooLarge, "limit_exceeded", "the content is %d bytes long, and the limit is %s (limits.content)",
			len(data), domain.ByteSize(c.Limits.Content))
	}
	document, err := content.Read(data, contentType, content.Options{Nesting: c.Limits.Nesting, CheckOnly: !withFields})
	if err != nil {
		return inspected{}, err
	}
	return inspected{domain.Submission{Content: domain.NewBody(data), ContentType: document.Type}, document}, nil
}

// values returns the value of each part of a key.
func (in inspected) values(parts []string, fact *domain.MessageQueued) (values []string, err error) {
	values = make([]string, len(parts))
	for i, part := range parts {
		if strings.HasPrefix(part, "$") {
			values[i] = fact.KeyPart(part, fact.Type)
		} else if values[i], err = in.document.Field(part); err != nil {
			return nil, err
		}
	}
	return values, nil
}
