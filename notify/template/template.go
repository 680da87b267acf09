// Package template fills JSON and text that have placeholders with the fields of a business event.
// A template is data: it has no conditions, loops or functions.
//
// It is internal to Waybill.
package template

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain/textutil"
)

const (
	// MaxSize is the size of the largest template.
	MaxSize = 32 << 10
	// maxFilled, plus twice the event's data, bounds a result, so that repeated placeholders cannot multiply a large content.
	maxFilled = 256 << 10
)

// Template is JSON whose strings have placeholders. It does not change once it is parsed.
type Template struct {
	parts []part
	// end is the JSON after the last string.
	end []byte
}

// part is a string value, with the JSON that precedes it.
type part struct {
	before []byte
	text   Text
}

// unquotedPlaceholder matches what becomes of a placeholder without quotes in a config file.
var unquotedPlaceholder = regexp.MustCompile(`\{"(\w+)":null\}`)

// Parse reads a template whose placeholders may name the known fields. The names of members stay as they are.
func Parse(source []byte, known []string) (*Template, error) {
	if len(source) > MaxSize {
		return nil, fmt.Errorf("it is %d bytes long, and the limit is %s", len(source), textutil.ByteSize(MaxSize))
	}
	compact := jsontext.Value(slices.Clone(source))
	if !compact.IsValid() || compact.Compact() != nil {
		// The decoder's error could quote a key that the template holds.
		return nil, errors.New(`it must be JSON that names no member twice, such as {"order": "{MessageKey}"}`)
	}
	for _, match := range unquotedPlaceholder.FindAllSubmatch(compact, -1) {
		if slices.Contains(known, string(match[1])) {
			return nil, fmt.Errorf(`YAML reads {%s} as a mapping; put the placeholder in quotes: "{%[1]s}"`, match[1])
		}
	}
	t, err := split(compact)
	if err != nil {
		return nil, err
	}
	for _, name := range t.fieldNames() {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no business event has the field %s; %s", textutil.Quote(name), textutil.Suggest(name, known))
		}
	}
	return t, nil
}

// split cuts valid, compact JSON at its string values.
func split(source []byte) (*Template, error) {
	t := &Template{}
	decoder := jsontext.NewDecoder(bytes.NewReader(source))
	var taken int64
	for {
		start := decoder.InputOffset()
		next, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			t.end = source[taken:]
			return t, nil
		}
		if err != nil {
			return nil, err
		}
		container, tokens := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && tokens%2 == 1
		if next.Kind() != '"' || isName {
			continue
		}
		text, err := ParseText(next.String())
		if err != nil {
			return nil, fmt.Errorf("the string at %s: %w", textutil.Quote(string(decoder.StackPointer())), err)
		}
		// A comma or a colon may lie between the token before and this one.
		start += int64(bytes.IndexByte(source[start:], '"'))
		t.parts = append(t.parts, part{before: source[taken:start], text: text})
		taken = decoder.InputOffset()
	}
}

func (t *Template) fieldNames() (names []string) {
	for _, p := range t.parts {
		names = append(names, p.text.FieldNames()...)
	}
	return names
}

// Fill returns the JSON for an event. A string that is one placeholder takes the field's type.
func (t *Template) Fill(fields Fields) (out []byte, err error) {
	if err := t.checkSize(fields); err != nil {
		return nil, err
	}
	for _, p := range t.parts {
		out = append(out, p.before...)
		if len(p.text) == 1 && fields[p.text[0].field] != nil {
			out = append(out, fields[p.text[0].field]...)
			continue
		}
		out, err = jsontext.AppendQuote(out, p.text.Fill(fields))
		if err != nil {
			return nil, err
		}
	}
	return append(out, t.end...), nil
}

func (t *Template) checkSize(fields Fields) error {
	limit := maxFilled
	for _, value := range fields {
		limit += 2 * len(value)
	}
	size := 0
	for _, name := range t.fieldNames() {
		size += len(fields[name])
	}
	if size > limit {
		return fmt.Errorf("the template's placeholders would take %d bytes, and the limit for this event is %d; name a large field at most twice", size, limit)
	}
	return nil
}
