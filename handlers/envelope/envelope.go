// Package envelope reads the forms in which senders wrap content.
//
// It is internal to Waybill.
package envelope

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/schemas/content"
)

// reader reads the objects that wrap content. It is by hand since content must
// keep its bytes, and may repeat names where the envelope may not.
type reader struct {
	text []byte
	dec  *jsontext.Decoder
}

func read(text []byte, scan func(*reader) error) error {
	err := content.ScanJSON(text, func(dec *jsontext.Decoder) error { return scan(&reader{text, dec}) })
	if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is && strings.Count(string(syntax.JSONPointer), "/") > content.MaxNesting {
		return domain.Refuse(domain.Invalid, "limit_exceeded", "the content is nested deeper than the limit (limits.nesting)")
	}
	if fault, isSyntax := content.DescribeJSONError(text, err); isSyntax && err != nil {
		return domain.Refuse(domain.Malformed, "malformed_json", "this is not valid JSON: %s", fault)
	}
	return err
}

// Drafts reads one send object, or an array of them. checkBatch is asked as the array grows.
func Drafts(text []byte, checkBatch func(size int) error) (drafts []commands.Draft, batch bool, err error) {
	err = read(text, func(e *reader) (err error) {
		drafts, batch, err = e.drafts(checkBatch)
		return err
	})
	return drafts, batch, err
}

// Draft reads one send object.
func Draft(text []byte) (d commands.Draft, err error) {
	err = read(text, func(e *reader) error { return e.draft(&d) })
	return d, err
}

// DynamicsCall reads the parameters of Dynamics 365's SendMessage.
func DynamicsCall(text []byte) (d commands.Draft, err error) {
	err = read(text, func(e *reader) error { return e.dynamicsCall(&d) })
	return d, err
}

// object calls take with the name of each member that is not null, as names spells it.
// take must read the member's value.
func (e *reader) object(what string, names []string, take func(name string) error) error {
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
			return domain.Refuse(domain.Invalid, "unknown_field", "there is no field %s; %s", domain.Quote(given), domain.Suggest(given, names))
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
func (e *reader) value(name string) ([]byte, jsontext.Kind, error) {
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
func (e *reader) word(name string, into *string) error {
	text, kind, err := e.value(name)
	if *into = string(text); err == nil && kind != '"' && kind != '0' {
		return domain.FieldError(name, errors.New("it must be a string"))
	}
	return err
}

func (e *reader) words(name string, into *[]string) error {
	text, kind, err := e.value(name)
	if err == nil && (kind != '[' || json.Unmarshal(text, into) != nil) {
		return domain.FieldError(name, errors.New("it must be a list of names"))
	}
	return err
}

func (e *reader) time(name string, into *domain.Time) error {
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

func (e *reader) party(name string, into *domain.Party) error {
	return domain.Within(name, e.object("it", partyFields, func(field string) error { return e.word(field, partyField(into, field)) }))
}

var draftFields = []string{
	"type", "queue", "key", "idempotency_key", "version", "detail", "process", "content_type", "signature",
	"content", "not_before", "expires_at", "source", "destination", "addresses",
}

// textField returns one of the draftFields that come before content.
func textField(d *commands.Draft, name string) *string {
	return []*string{&d.Type, &d.Queue, &d.Key, &d.IdempotencyKey, &d.Version, &d.Detail, &d.Process, &d.ContentType, &d.Signature}[slices.Index(draftFields, name)]
}

func (e *reader) draft(d *commands.Draft) error {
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
		case "addresses":
			return e.words(name, &d.Addresses)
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
		return domain.MissingField(field)
	case kind != '"' && d.ContentType == "":
		d.ContentType = content.JSONType
	default:
		d.ContentType = content.TypeOfText(d.Content, d.ContentType)
	}
	return nil
}

// drafts reads one message, or an array of them.
func (e *reader) drafts(checkBatch func(size int) error) (drafts []commands.Draft, batch bool, err error) {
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

func (e *reader) dynamicsCall(d *commands.Draft) error {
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
		return domain.MissingField("_messageType")
	}
	return typeContent(d, "_messageContent", kind)
}

// SetContent gives a draft content that may have been stored as JSON: there a string stands for its text, as in a send object.
func SetContent(d *commands.Draft, data []byte) error {
	if d.Content = data; jsontext.Value(data).Kind() != '"' || !json.Valid(data) {
		return nil
	}
	return read(data, func(e *reader) (err error) {
		if d.Content, _, err = e.value("content"); err != nil {
			return err
		}
		return typeContent(d, "content", '"')
	})
}
