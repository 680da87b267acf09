package template_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/notify/template"
)

var known = []string{"Key", "Count", "Omitted", "Text", "Address"}

func TestFill(t *testing.T) {
	fields := template.Fields{
		"Key": []byte(`"P7"`), "Count": []byte(`9007199254740993`), "Omitted": []byte(`false`), "Text": []byte(`"a \"b\"\n\",\"x\":\"{Key}"`),
	}
	for source, want := range map[string]string{
		`{"b": "{Count}", "a": ["{Omitted}", "{Key}"]}`:       `{"b":9007199254740993,"a":[false,"P7"]}`,
		`{"t": "{Key} failed {Count} times: {Omitted}"}`:      `{"t":"P7 failed 9007199254740993 times: false"}`,
		`{"t": "> {Text}"}`:                                   `{"t":"> a \"b\"\n\",\"x\":\"{Key}"}`,
		`["{{Key}}", "{{Key}", "{{{Key}}}", "}", ""]`:         `["{Key}","{Key}","{P7}","}",""]`,
		`{"{Key}": {"n": 1.10, "x": null, "k": "{Key}"}}`:     `{"{Key}":{"n":1.10,"x":null,"k":"P7"}}`,
		`{"lacks": "{Address}", "in": "at {Address}."}`:       `{"lacks":"","in":"at ."}`,
		"\r\n\t{ \"a\" : [ ] ,\r\n \"b\" : \"\\u007bKey}\" }": `{"a":[],"b":"P7"}`,
		`"{Key}"`: `"P7"`,
		`12`:      `12`,
	} {
		parsed, err := template.Parse([]byte(source), known)
		require.NoError(t, err, source)
		got, err := parsed.Fill(fields)
		require.NoError(t, err, source)
		assert.Equal(t, want, string(got))
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for source, want := range map[string]string{
		`{"a": "{key}"}`:       `did you mean "Key"?`,
		`{"a": "{ Key }"}`:     "a brace as {{",
		`{"a": "{Key"}`:        "begins no placeholder",
		`{"a": {"Key": null}}`: "put the placeholder in quotes",
		`{"a": {Key}}`:         "must be JSON",
		`{"a": 1, "a": 2}`:     "no member twice",
		`{"a": 1} {"b": 2}`:    "must be JSON",
		`"` + strings.Repeat("x", template.MaxSize) + `"`: "the limit is 32 KiB",
	} {
		_, err := template.Parse([]byte(source), known)
		require.ErrorContains(t, err, want)
	}
}

func TestPlaceholdersCannotMultiplyALargeField(t *testing.T) {
	fields := template.Fields{"Text": json.RawMessage(`"` + strings.Repeat("x", 300_000) + `"`)}
	twice, err := template.Parse([]byte(`["{Text}", "{Text}"]`), known)
	require.NoError(t, err)
	_, err = twice.Fill(fields)
	require.NoError(t, err)

	often, err := template.Parse([]byte(`"`+strings.Repeat("{Text}", 5000)+`"`), known)
	require.NoError(t, err)
	_, err = often.Fill(fields)
	require.ErrorContains(t, err, "at most twice")
}

func TestParseNamesAStringByItsPlaceSinceItMayHoldAKey(t *testing.T) {
	_, err := template.Parse([]byte(`{"auth": ["key=HUSH {Key"]}`), known)
	require.ErrorContains(t, err, "/auth/0")
	require.NotContains(t, err.Error(), "HUSH")
}
