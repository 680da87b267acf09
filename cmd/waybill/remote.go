package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/waybill/waybill/cmd/waybill/client"
	"github.com/waybill/waybill/handlers/queries"
)

// remote is the flags of the commands that talk to a server.
type remote struct {
	url, token string
	json       bool
}

func (r *remote) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&r.url, "url", "", "the server to talk to (default $WAYBILL_URL, else http://127.0.0.1:8080)")
	flags.StringVar(&r.token, "token", "", "the token to talk to it with (default $WAYBILL_TOKEN)")
	flags.BoolVar(&r.json, "json", false, "print the API's JSON")
}

func (r *remote) client() *client.Client {
	return &client.Client{URL: cmp.Or(r.url, os.Getenv("WAYBILL_URL"), "http://127.0.0.1:8080"), Token: cmp.Or(r.token, os.Getenv("WAYBILL_TOKEN"))}
}

// route puts arguments in the places of a path's braces.
func route(path string, args []string) string {
	for _, arg := range args {
		path = strings.Replace(path, "{}", url.PathEscape(arg), 1)
	}
	return path
}

// call makes a request, and prints the answer: as it came with --json, and else by a function.
func call[T any](cmd *cobra.Command, r *remote, request client.Request, show func(T)) error {
	body, err := r.client().Do(cmd.Context(), request)
	if err != nil || r.json {
		printBytes(body)
		return err
	}
	answer, err := client.Decode[T](body, nil)
	if err == nil {
		show(answer)
	}
	return err
}

// printBytes writes bytes as they are, unless a terminal would obey them.
func printBytes(data []byte) {
	if len(data) > 0 && term.IsTerminal(int(os.Stdout.Fd())) {
		data = []byte(strings.TrimSuffix(safeLines(string(data)), "\n") + "\n")
	}
	_, _ = os.Stdout.Write(data) // a closed pipe ends the process by itself
}

// parameters makes a flag of each of a route's parameters, given as "name: usage", and returns their reader.
// A usage that ends in ? makes a switch.
func parameters(cmd *cobra.Command, specs ...string) func() url.Values {
	flagOf := func(name string) string {
		return strings.NewReplacer("_", "-").Replace(map[bool]string{true: "search", false: name}[name == "q"])
	}
	for _, spec := range specs {
		name, usage, _ := strings.Cut(spec, ": ")
		if usage, isSwitch := strings.CutSuffix(usage, "?"); isSwitch {
			cmd.Flags().Bool(flagOf(name), false, usage)
		} else {
			cmd.Flags().StringP(flagOf(name), map[string]string{"q": "q"}[name], "", usage)
		}
	}
	return func() url.Values {
		values := url.Values{}
		for _, spec := range specs {
			name, _, _ := strings.Cut(spec, ": ")
			if flag := cmd.Flags().Lookup(flagOf(name)); flag.Changed {
				values.Set(name, flag.Value.String())
			}
		}
		return values
	}
}

// get makes a command that shows what a route gives.
func get[T any](r *remote, use, short, path string, show func(T), params ...string) *cobra.Command {
	var query func() url.Values
	cmd := command(use, short, func(cmd *cobra.Command, args []string) error {
		return call(cmd, r, client.Request{Method: http.MethodGet, Path: route(path, args), Query: query()}, show)
	})
	query = parameters(cmd, params...)
	return cmd
}

// list makes a command that shows a page of a list as a table.
func list[T any](r *remote, use, short, path string, header []any, row func(*T) []any, params ...string) *cobra.Command {
	return get(r, use, short, path, func(page queries.List[T]) {
		t := newTable(header...)
		for i := range page.Items {
			t.row(row(&page.Items[i])...)
		}
		if t.flush(); page.Next != nil {
			fmt.Fprintf(os.Stderr, "There are more: add --cursor %s\n", safe(*page.Next))
		}
	}, append(params, "limit: the most to list, up to 1000 (default 50)", "cursor: where the page before ended")...)
}

// download makes a command that prints the bytes that a route gives.
func (r *remote) download(use, short, path string, params ...string) *cobra.Command {
	var query func() url.Values
	cmd := command(use, short, func(cmd *cobra.Command, args []string) error {
		body, err := r.client().Do(cmd.Context(), client.Request{Method: http.MethodGet, Path: route(path, args), Query: query()})
		printBytes(body)
		return err
	})
	query = parameters(cmd, params...)
	return cmd
}

// fields is a request's JSON object, of which only the flags that were given are part.
type fields map[string]any

func withBody(method, path string, body fields) client.Request {
	encoded, _ := json.Marshal(body) //nolint:errchkjson // it holds only flags' values
	return client.Request{Method: method, Path: path, Body: encoded}
}

// verb makes a command that posts to a route, with a reason if one is given.
func verb[T any](r *remote, use, short, path string, show func(T)) *cobra.Command {
	var reason string
	cmd := command(use, short, func(cmd *cobra.Command, args []string) error {
		return call(cmd, r, withBody(http.MethodPost, route(path, args), fields{"reason": reason}), show)
	})
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the audit log")
	return cmd
}

// remove makes a command that deletes what a route names.
func (r *remote) remove(use, short, path string) *cobra.Command {
	return command(use, short, func(cmd *cobra.Command, args []string) error {
		_, err := r.client().Do(cmd.Context(), client.Request{Method: http.MethodDelete, Path: route(path, args)})
		if err == nil && !r.json {
			fmt.Printf("Deleted %s.\n", safe(args[0]))
		}
		return err
	})
}

const (
	queueParam = "queue: only these queues, split by commas"
	orderParam = "order: asc for oldest first"
	sinceParam = "since: only from this time or date on"
	untilParam = "until: only before this time or date"
	asOfParam  = "as_of: as it was at this position or time"
)
