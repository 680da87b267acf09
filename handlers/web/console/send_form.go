package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/schemas/content"
)

type sendPage struct {
	// Types are those that the caller may send, each with only the queues that it may send to.
	Types  []queries.Type
	Chosen *queries.Type
	// Skeleton is content with the fields that the type asks for.
	Skeleton string
	// Refused is set if the URL names a type that is not among Types.
	Refused bool
}

// sendable reports whether the form can send a type. It cannot sign, since only the sender has the key.
func sendable(t *queries.Type) bool { return slices.Contains(t.Actions, "send") && !t.Nonrepudiation }

func (v *pageRequest) sendForm() error {
	types, err := v.queries.Types(v.ctx, v.caller)
	if err != nil {
		return err
	}
	var page sendPage
	for _, t := range types {
		t.Queues = slices.DeleteFunc(t.Queues, func(queue string) bool { return !v.caller.May(domain.Send, queue) })
		if sendable(&t) {
			page.Types = append(page.Types, t)
		}
	}
	if len(page.Types) > 0 {
		chosen := slices.IndexFunc(page.Types, func(t queries.Type) bool { return t.Name == v.data.Param("type") })
		page.Refused = chosen < 0 && v.data.Param("type") != ""
		page.Chosen = &page.Types[max(0, chosen)]
		page.Skeleton = skeleton(page.Chosen)
	}
	return v.show("send", "Send a message", page)
}

var blanks = map[string]string{`"number"`: "0", `"integer"`: "0", `"boolean"`: "false", `"array"`: "[]", `"object"`: "{}"}

// skeleton is a start for a test message: the fields that the type's key and its schema require, left blank.
func skeleton(t *queries.Type) string {
	var schema struct {
		Required   []string
		Properties map[string]struct{ Type json.RawMessage }
	}
	_ = json.Unmarshal(t.Schemas[t.DefaultVersion], &schema) // of any other schema, what has been read will do
	var fields []string
	seen := map[string]bool{}
	for _, name := range append(schema.Required, t.Key...) {
		name = strings.TrimPrefix(name, "/")
		if !seen[strings.ToLower(name)] && !strings.ContainsAny(name, "$/") {
			seen[strings.ToLower(name)] = true
			quoted, _ := jsonOf(name) // a string always encodes
			fields = append(fields, quoted+":"+cmp.Or(blanks[string(schema.Properties[name].Type)], `""`))
		}
	}
	return indented("{"+strings.Join(fields, ",")+"}", content.JSON)
}
