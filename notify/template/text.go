package template

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

// Fields is an event's data, by field.
type Fields map[string]json.RawMessage

// Text returns a field as text: a string's value, any other value's JSON, and nothing for a field that the event lacks.
func (f Fields) Text(name string) string {
	var text string
	if json.Unmarshal(f[name], &text) != nil {
		return string(f[name])
	}
	return text
}

// Text is a string with placeholders.
type Text []segment

// segment is either a placeholder's field or literal text.
type segment struct{ field, literal string }

// token matches a doubled brace, a placeholder, a brace that opens none, or other text.
var token = regexp.MustCompile(`\{\{|\}\}|\{(\w+)\}|[{}]|[^{}]+`)

// ParseText reads a string in which {Name} stands for a field, and a doubled brace for a brace. Its error does not quote the string, which may hold a key.
func ParseText(source string) (Text, error) {
	var text Text
	for _, match := range token.FindAllStringSubmatch(source, -1) {
		whole, field := match[0], match[1]
		switch {
		case whole == "{":
			return nil, errors.New("it has a { that begins no placeholder; write one as {MessageKey}, and a brace as {{")
		case whole == "{{" || whole == "}}":
			text = append(text, segment{literal: whole[:1]})
		case field != "":
			text = append(text, segment{field: field})
		default:
			text = append(text, segment{literal: whole})
		}
	}
	return text, nil
}

// Fill replaces the placeholders. What a field holds is never read as one.
func (t Text) Fill(fields Fields) string {
	var out strings.Builder
	for _, s := range t {
		out.WriteString(s.literal)
		if s.field != "" {
			out.WriteString(fields.Text(s.field))
		}
	}
	return out.String()
}

// FieldNames lists the fields that the placeholders name, with repeats.
func (t Text) FieldNames() (names []string) {
	for _, s := range t {
		if s.field != "" {
			names = append(names, s.field)
		}
	}
	return names
}
