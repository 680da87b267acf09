package console

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/waybill/waybill/handlers/queries"
	"github.com/waybill/waybill/schemas/content"
)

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
		if name = strings.TrimPrefix(name, "/"); !seen[strings.ToLower(name)] && !strings.ContainsAny(name, "$/") {
			seen[strings.ToLower(name)] = true
			quoted, _ := jsonOf(name) // a string always encodes
			fields = append(fields, quoted+":"+cmp.Or(blanks[string(schema.Properties[name].Type)], `""`))
		}
	}
	return indented("{"+strings.Join(fields, ",")+"}", content.JSON)
}
