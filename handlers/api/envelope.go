package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/schemas/content"
)

// envelopeReader reads the objects that wrap content. It is by hand since content must
// keep its bytes, and may repeat names where the envelope may not.
type envelopeReader struct {
	text []byte
	dec  *jsontext.Decoder
}

func readEnvelopes(text []byte, read func(*envelopeReader) error) error {
	err := content.ScanJSON(text, func(dec *jsontext.Decoder) error { return read(&envelopeReader{text, dec}) })
	if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is && strings.Count(string(syntax.JSONPointer), "/") > content.MaxNesting {
		return domain.Refuse(domain.Invalid, "limit_exceeded", "the content is nested deeper than the limit (limits.nesting)")
	}
	return jsonRefusal(text, err)
}

// object calls take with the name of each member that is not null, as names spells it.
// take must read the member's value.
func (e *envelopeReader) object(what string, names []string, take func(name string) error) error {
	if token, err := e.dec.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return domain.Refuse(domain.Invalid, "invalid_field", "%s must be a JSON object", what)
	}
	var seen uint32
	for e.dec.PeekKind() != '}' {
		token, err := e.dec.ReadToken()
		if err != nil {
			return err
		}
		given := token.String()
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, given) })
		switch {
		case i < 0:
			return unknownField(given, given, names)
		case seen&(1<<i) != 0:
			return domain.Refuse(domain.Invalid, "invalid_field", "the field %s is given twice; keep one", names[i])
		case e.dec.PeekKind() == 'n':
			err = e.dec.SkipValue()
		default:
			err = take(names[i])
		}
		if seen |= 1 << i; err != nil {
			return err
		}
	}
	_, err := e.dec.ReadToken()
	return err
}

// value returns the next value's bytes, or if it is a string those of its text.
func (e *envelopeReader) value(name string) ([]byte, jsontext.Kind, error) {
	value, err := e.dec.ReadValue()
	if err != nil {
		return nil, 0, err
	}
	if end := int(e.dec.InputOffset()); value.Kind() != '"' {
		return e.text[end-len(value) : end : end], value.Kind(), nil
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(value)), value)
	if err != nil {
		return nil, 0, domain.FieldError(name, errors.New(`it holds half of a surrogate pair, such as a lone \ud83d, which is no text`))
	}
	return text, '"', nil
}

// word reads a string, or a number as its digits.
func (e *envelopeReader) word(name string, into *string) error {
	text, kind, err := e.value(name)
	if *into = string(text); err == nil && kind != '"' && kind != '0' {
		return domain.FieldError(name, errors.New("it must be a string"))
	}
	return err
}

func (e *envelopeReader) time(name string, into *domain.Time) error {
	var text string
	if err := e.word(name, &text); err != nil {
		return err
	}
	if err := into.UnmarshalText([]byte(text)); err != nil {
		return domain.FieldError(name, err)
	}
	return nil
}

var partyFields = []string{"company", "site", "warehouse", "workload"}

func partyField(p *domain.Party, name string) *string {
	return []*string{&p.Company, &p.Site, &p.Warehouse, &p.Workload}[slices.Index(partyFields, name)]
}

func (e *envelopeReader) party(name string, into *domain.Party) error {
	return domain.Within(name, e.object("it", partyFields, func(field string) error { return e.word(field, partyField(into, field)) }))
}

var draftFields = []string{
	"type", "queue", "key", "idempotency_key", "version", "detail", "process", "content_type",
	"content", "not_before", "expires_at", "source", "destination",
}

// textField returns one of the draftFields that come before content.
func textField(d *commands.Draft, name string) *string {
	return []*string{&d.Type, &d.Queue, &d.Key, &d.IdempotencyKey, &d.Version, &d.Detail, &d.Process, &d.ContentType}[slices.Index(draftFields, name)]
}

func (e *envelopeReader) draft(d *commands.Draft) error {
	var kind jsontext.Kind
	err := e.object("a message", draftFields, func(name string) (err error) {
		switch name {
		case "content":
			d.Content, kind, err = e.value(name)
			return err
		case "not_before":
			return e.time(name, &d.NotBefore)
		case "expires_at":
			return e.time(name, &d.ExpiresAt)
		case "source":
			return e.party(name, &d.Source)
		case "destination":
			return e.party(name, &d.Destination)
		}
		return e.word(name, textField(d, name))
	})
	if err != nil {
		return err
	}
	return typeContent(d, "content", kind)
}

// typeContent settles the type of content that came as a JSON value of some kind.
func typeContent(d *commands.Draft, field string, kind jsontext.Kind) error {
	switch {
	case kind == 0:
		return missingField(field)
	case kind != '"' && d.ContentType == "":
		d.ContentType = content.JSONType
	default:
		d.ContentType = content.TypeOfText(d.Content, d.ContentType)
	}
	return nil
}

func missingField(name string) error {
	return domain.Refuse(domain.Invalid, "missing_field", "%s is required", name)
}

// drafts reads one message, or an array of them.
func (e *envelopeReader) drafts(checkBatch func(size int) error) (drafts []commands.Draft, batch bool, err error) {
	if e.dec.PeekKind() != '[' {
		drafts = make([]commands.Draft, 1)
		return drafts, false, e.draft(&drafts[0])
	}
	_, _ = e.dec.ReadToken() // it has been peeked at
	for e.dec.PeekKind() != ']' {
		if err := checkBatch(len(drafts) + 1); err != nil {
			return nil, true, err
		}
		drafts = append(drafts, commands.Draft{})
		if err := e.draft(&drafts[len(drafts)-1]); err != nil {
			return nil, true, commands.InItem(len(drafts)-1, err)
		}
	}
	_, err = e.dec.ReadToken()
	return drafts, true, err
}

var dynamicsFields = []string{"_companyId", "_messageQueue", "_messageType", "_messageContent"}

// dynamicsCall reads the parameters of Dynamics 365's SendMessage.
func (e *envelopeReader) dynamicsCall(d *commands.Draft) error {
	var kind jsontext.Kind
	err := e.object("the request", dynamicsFields, func(name string) (err error) {
		if i := slices.Index(dynamicsFields, name); i < len(dynamicsFields)-1 {
			return e.word(name, []*string{&d.Source.Company, &d.Queue, &d.Type}[i])
		}
		d.Content, kind, err = e.value(name)
		return err
	})
	if d.Destination.Company = d.Source.Company; err != nil {
		return err
	} else if d.Type == "" {
		return missingField("_messageType")
	}
	return typeContent(d, "_messageContent", kind)
}

// withIdempotencyHeader gives messages the request's key. Those of a batch get it with their index.
func withIdempotencyHeader(drafts []commands.Draft, batch bool, header string) error {
	// The header's own standard writes it in quotes.
	if len(header) > 2 && header[0] == '"' && header[len(header)-1] == '"' {
		header = header[1 : len(header)-1]
	}
	for i := range drafts {
		switch key := &drafts[i].IdempotencyKey; {
		case header == "":
		case !batch && *key != "" && *key != header:
			return domain.Refuse(domain.Invalid, "invalid_field", "idempotency_key and the Idempotency-Key header differ; give one of them")
		case !batch:
			*key = header
		case *key == "":
			*key = fmt.Sprintf("%s#%d", header, i)
		}
	}
	return nil
}
