package schemas_test

import (
	"encoding"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/schemas"
)

var update = flag.Bool("update", false, "write the schemas of the log's events anew from the fact types")

func TestTheEventSchemasFollowTheFactTypes(t *testing.T) {
	comments := typeComments(t)
	var paths, renames []string
	factTypes := map[string]reflect.Type{}
	for _, name := range domain.EventTypes() {
		fact, err := domain.DecodeFact(name, domain.FactSchema, []byte("{}"))
		require.NoError(t, err)
		factTypes[name] = reflect.TypeOf(fact).Elem()
		renames = append(renames, factTypes[name].Name(), name)
	}
	for name, factType := range factTypes {
		g := &generator{t: t, definitions: map[string]*schema{}}
		root := g.object(factType)
		root.Dialect, root.Title, root.Definitions = "http://json-schema.org/draft-07/schema#", name, g.definitions
		root.Description = strings.NewReplacer(renames...).Replace(describe(comments[factType.Name()], factType.Name()))
		require.NotEmpty(t, root.Description, "%s has no comment", factType)
		want, err := json.MarshalIndent(root, "", "  ")
		require.NoError(t, err)

		path := schemas.EventPath(name)
		if paths = append(paths, path); *update {
			require.NoError(t, os.WriteFile(path, append(want, '\n'), 0o644))
			continue
		}
		got, _ := schemas.Files.ReadFile(path)
		require.Equal(t, string(want)+"\n", string(got), "%s has drifted from %s; run go test ./schemas -update", path, factType)
	}
	if !*update {
		published, err := fs.Glob(schemas.Files, "events/*")
		require.NoError(t, err)
		require.ElementsMatch(t, paths, published)
	}
}

func TestAnEventSchemaRefusesWrongData(t *testing.T) {
	path := schemas.EventPath("message.failed")
	require.NoError(t, schemas.Validate(path, []byte(`{"bundle": "7", "attempt": 1, "duration_ms": 2, "blocks": true}`)))
	require.ErrorContains(t, schemas.Validate(path, []byte(`{"bundle": "7", "attempt": 1, "duration_ms": 2}`)), "blocks")
	require.ErrorContains(t, schemas.Validate(path, []byte(`{"bundle": 7, "attempt": 1, "duration_ms": 2, "blocks": true}`)), "bundle")
}

type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        jsonTypes          `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Others      *schema            `json:"additionalProperties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

type jsonTypes []string

func (j jsonTypes) MarshalJSON() ([]byte, error) {
	if len(j) == 1 {
		return json.Marshal(j[0])
	}
	return json.Marshal([]string(j))
}

// generator describes types as encoding/json writes them.
type generator struct {
	t           *testing.T
	definitions map[string]*schema
}

func (g *generator) object(t reflect.Type) *schema {
	s := &schema{Type: jsonTypes{"object"}, Properties: map[string]*schema{}}
	for field := range t.Fields() {
		options := strings.Split(field.Tag.Get("json"), ",")
		name, optional := options[0], slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
		switch {
		case name == "-" || !field.IsExported():
		case name == "" && field.Anonymous:
			part := g.object(field.Type)
			for name, property := range part.Properties {
				require.NotContains(g.t, s.Properties, name, "two fields of %s have one name", t)
				s.Properties[name] = property
			}
			s.Required = append(s.Required, part.Required...)
		default:
			require.NotEmpty(g.t, name, "%s.%s has no JSON name", t, field.Name)
			if s.Properties[name] = g.value(field.Type, !optional); slices.Contains(options[1:], "string") {
				s.Properties[name] = &schema{Type: jsonTypes{"string"}}
			}
			if !optional {
				s.Required = append(s.Required, name)
			}
		}
	}
	return s
}

// value describes a type. mayBeZero is set if its zero value is written too.
func (g *generator) value(t reflect.Type, mayBeZero bool) *schema {
	orNull := func(name string) jsonTypes { return map[bool]jsonTypes{true: {name, "null"}, false: {name}}[mayBeZero] }
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[domain.Time]():
		return &schema{Type: orNull("string"), Format: "date-time"}
	case kind == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return &schema{Type: jsonTypes{"string"}}
	case kind == reflect.Bool:
		return &schema{Type: jsonTypes{"boolean"}}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return &schema{Type: jsonTypes{"integer"}}
	case kind == reflect.Slice || kind == reflect.Array:
		mayBeZero = mayBeZero && kind == reflect.Slice
		return &schema{Type: orNull("array"), Items: g.value(t.Elem(), false)}
	case kind == reflect.Map:
		return &schema{Type: orNull("object"), Others: g.value(t.Elem(), true)}
	case kind == reflect.Pointer && !mayBeZero:
		return g.value(t.Elem(), true)
	}
	require.Equal(g.t, reflect.Struct, t.Kind(), "no schema is known for %s", t)
	if _, begun := g.definitions[t.Name()]; !begun {
		g.definitions[t.Name()] = nil
		g.definitions[t.Name()] = g.object(t)
	}
	return &schema{Ref: "#/definitions/" + t.Name()}
}

// typeComments returns the comments of the domain's types.
func typeComments(t *testing.T) map[string]string {
	t.Helper()
	names, err := filepath.Glob("../domain/*.go")
	require.NoError(t, err)
	comments := map[string]string{}
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			if general, is := declaration.(*ast.GenDecl); is && general.Tok == token.TYPE {
				if spec, is := general.Specs[0].(*ast.TypeSpec); is {
					comments[spec.Name.Name] = general.Doc.Text()
				}
			}
		}
	}
	return comments
}

// describe makes the first sentence of a type's comment stand without the type's name.
func describe(comment, name string) string {
	sentence, _, _ := strings.Cut(strings.Join(strings.Fields(strings.TrimPrefix(comment, name)), " ")+" ", ". ")
	if sentence = strings.TrimSpace(sentence); sentence == "" {
		return ""
	}
	return string(unicode.ToUpper(rune(sentence[0]))) + sentence[1:] + "."
}
