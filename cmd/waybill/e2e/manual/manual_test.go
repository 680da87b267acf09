// Package manual_test holds the README and the manual to what the program does.
package manual_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/internal/configfile"
	"github.com/waybill/waybill/cmd/waybill/internal/presets"
	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/schemas"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// pages returns each page's text by its path in the module.
func pages(t *testing.T) map[string]string {
	names, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	require.NoError(t, err)
	texts := map[string]string{}
	for _, name := range append(names, filepath.Join(testenv.Root(), "README.md")) {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		relative, _ := filepath.Rel(testenv.Root(), name)
		texts[relative] = string(text)
	}
	return texts
}

func blocks(page, language string) (texts []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		texts = append(texts, match[1])
	}
	return texts
}

func shell(t *testing.T, dir, script string, env ...string) string {
	var errOut bytes.Buffer
	// The trap ends the servers that a failing script leaves running.
	const trap = `trap 'jobs -p >"$JOBS_FILE"; kill $(cat "$JOBS_FILE") 2>/dev/null || true' EXIT`
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", trap+"\n"+script)
	cmd.Dir, cmd.Stderr = dir, &errOut
	cmd.Env = append(append(os.Environ(), "PATH="+filepath.Dir(testenv.Binary(t))+":"+os.Getenv("PATH")), env...)
	cmd.Env = append(cmd.Env, "JOBS_FILE="+filepath.Join(t.TempDir(), "jobs"))
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", out, errOut.String())
	return string(out)
}

func TestGettingStartedWorksAsWritten(t *testing.T) {
	t.Parallel()
	need(t, "curl")
	page := pages(t)["docs/getting-started.md"]
	out := onFreePorts(t, t.TempDir(), strings.Join(blocks(page, "sh"), ""))
	require.Contains(t, out, "blocked by")
	require.Contains(t, out, "order A-2 has no quantity")
	require.True(t, strings.HasSuffix(out, blocks(page, "text")[0]), out)
}

func TestAnotherModuleCanEmbedWaybillAsWritten(t *testing.T) {
	t.Parallel()
	page := pages(t)["docs/embedding.md"]
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "main.go", blocks(page, "go")[0])
	// The module's own sums and versions stand in for go mod tidy, which would ask the network. With all of
	// them listed, Go needs nothing that a build of the module has not fetched.
	const tidy = `cp "$CLONE/go.sum" .; sed -n '/^require (/,/^)/p' "$CLONE/go.mod" >>go.mod`
	// Under its real path the module is in the build cache already.
	script := strings.NewReplacer("go mod tidy", tidy, "../waybill", `"$CLONE"`).Replace(blocks(page, "sh")[0])
	require.Equal(t, "Processed\n", shell(t, dir, script, "GOPROXY=off", "CLONE="+testenv.Root()))
}

func TestEveryConfigThatIsShownCanBeRead(t *testing.T) {
	schema, err := jsonschema.CompileString("config.json", string(schemas.Config))
	require.NoError(t, err)
	configs := map[string][]string{}
	for name, page := range pages(t) {
		configs[name] = blocks(page, "yaml")
	}
	for _, name := range presets.Names() {
		text, _ := presets.Read(name)
		configs["the preset "+name] = []string{string(text)}
	}
	fits := func(config string) error {
		text, err := yaml.YAMLToJSON([]byte(config))
		require.NoError(t, err)
		var value any
		require.NoError(t, json.Unmarshal(text, &value))
		return schema.Validate(value)
	}
	require.Error(t, fits("queues: {Q: {task: 1}}"))
	for name, list := range configs {
		for _, config := range list {
			for _, variable := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(config, -1) {
				t.Setenv(variable[1], "set")
			}
			_, err := configfile.Load(testenv.WriteFile(t, t.TempDir(), "waybill.yaml", config))
			assert.NoError(t, err, "%s:\n%s", name, config)
			assert.NoError(t, fits(config), "%s:\n%s", name, config)
		}
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for name, page := range pages(t) {
		for _, match := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(page, -1) {
			// An archive has the README and docs, and nothing else to link to.
			target := filepath.Join(filepath.Dir(name), cmp.Or(match[1], filepath.Base(name)))
			assert.Regexp(t, `^(docs/|README)`, target, name)
			text, err := os.ReadFile(filepath.Join(testenv.Root(), target))
			if assert.NoError(t, err, name) && match[2] != "" {
				heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(regexp.QuoteMeta(match[2]), "-", `\W+`) + `$`)
				assert.True(t, heading.Match(text), "%s: %s has no heading %s", name, target, match[2])
			}
		}
		for _, match := range regexp.MustCompile("`((?:domain|schemas|eventstore|projections|notify|handlers|cmd)/[\\w/.]+)`").FindAllStringSubmatch(page, -1) {
			_, err := os.Stat(filepath.Join(testenv.Root(), match[1]))
			assert.NoError(t, err, name)
		}
	}
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("it needs %s", program)
		}
	}
}
