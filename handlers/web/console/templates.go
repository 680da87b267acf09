package console

import (
	"embed"
	"html/template"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/waybill/waybill/domain/textutil"
	"github.com/waybill/waybill/handlers/config"
)

//go:embed templates assets
var files embed.FS

// templates are by the name of the page's file. Each is parsed when it is first shown, since each takes a copy of the shared parts,
// which for all pages is more than 10 MiB.
type templates map[string]func() (*template.Template, error)

func parseTemplates(functions template.FuncMap) (templates, error) {
	shared, err := template.New("").Funcs(functions).ParseFS(files, "templates/*.html")
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(files, "templates/pages/*.html")
	if err != nil {
		return nil, err
	}
	pages := templates{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = sync.OnceValues(func() (*template.Template, error) {
			page, err := shared.Clone()
			if err != nil {
				return nil, err
			}
			return page.ParseFS(files, name)
		})
	}
	return pages, nil
}

func templateFuncs(l links, assetVersion string, defs *config.Current) template.FuncMap {
	return template.FuncMap{
		"to": l.to, "list": l.list, "api": l.api,
		"asset": func(name string) string { return l.list("assets") + "/" + name + "?v=" + assetVersion },
		"typeLabel": func(name string) string {
			if def := defs.Load().Type(name); def != nil {
				return def.Label
			}
			return name
		},
		"pulled": func(name string) bool {
			def := defs.Load().Type(name)
			return def != nil && def.Pulled()
		},
		"rules":  func(queue string) queueRules { return rulesOf(defs.Load(), queue) },
		"allows": allows, "sendable": sendable, "readable": readable, "lineEnd": lineEnd, "around": around,
		"args":   func(values ...any) []any { return values },
		"choice": newChoice, "split": strings.Fields, "joined": joined, "json": jsonOf, "code": jsonCode,
		"number": number, "count": count, "ago": ago, "span": formatSeconds, "size": size, "tone": tone, "sentence": sentence, "brief": brief,
		"eventLabel": eventLabel, "waitLabel": waitLabel,
	}
}

// allows reports whether the server lists an action for a thing.
func allows(actions any, action string) bool { return slices.Contains(textsOf(actions), action) }

// choice is a drop-down among a list's filters.
type choice struct {
	Name, Label, Value string
	Options            []string
}

// newChoice keeps a value that is none of the options, such as several states at once.
func newChoice(d *pageData, name, label string, options []string) choice {
	given := d.Param(name)
	if found, err := textutil.OneOf(given, options...); err == nil {
		given = found
	} else if given != "" {
		options = append(slices.Clone(options), given)
	}
	return choice{name, label, given, options}
}

// execute writes a page within the layout.
func (t templates) execute(w io.Writer, name string, data *pageData) error {
	page, err := t[name]()
	if err != nil {
		return err
	}
	return page.ExecuteTemplate(w, "layout", data)
}
