package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/waybill/waybill/cmd/waybill/client"
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/handlers/maintenance"
	"github.com/waybill/waybill/handlers/queries"
)

var eventFilters = []string{
	"after: only after this position", "message: only of this message", "key: only of this key's messages", queueParam,
	"type: only these types of event, such as message.canceled", "actor: only by this actor, such as token:ops", sinceParam, untilParam,
}

func (r *remote) eventsCommand() *cobra.Command {
	return group("events", "Read the log",
		list(r, "list", "List events, oldest first", "/events", []any{"POSITION", "TIME", "TYPE", "STREAM", "ACTOR", "REASON", "DATA"}, eventRow, eventFilters...),
		r.followCommand(), r.exportEventsCommand(),
		list(r, "projections", "Show how far each view has followed the log", "/projections", []any{"NAME", "KIND", "POSITION", "LAG"},
			func(p *queries.Projection) []any { return []any{p.Name, p.Kind, p.Position, p.Lag} }),
		verb(r, "rebuild VIEW", "Empty a trailing view, which the running server then fills again", "/projections/{}/rebuild", func(p queries.Projection) {
			fmt.Printf("The view %s is being rebuilt; `waybill events projections` shows how far it is.\n", safe(p.Name))
		}),
	)
}

func eventRow(e *queries.Event) []any {
	return []any{e.Position, e.Time, e.Type, e.Stream, e.Actor, reasonOf(e), brief(string(e.Data))}
}

func reasonOf(e *queries.Event) string {
	var why domain.Reasoned
	_ = json.Unmarshal(e.Data, &why) // data of another shape has no reason
	return why.Reason
}

// eachLine calls each with the lines of a long answer, as they come.
func (r *remote) eachLine(cmd *cobra.Command, request client.Request, each func(line string)) error {
	body, err := r.client().Open(cmd.Context(), request)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) && line == "" {
			return nil
		} else if err != nil {
			return fmt.Errorf("the answer broke off before its end: %w", err)
		}
		each(line)
	}
}

func (r *remote) exportEventsCommand() *cobra.Command {
	var query func() url.Values
	cmd := command("export", "Print events as JSON Lines of CloudEvents", func(cmd *cobra.Command, _ []string) error {
		return r.eachLine(cmd, client.Request{Method: http.MethodGet, Path: "/events/export", Query: query()}, func(line string) { printBytes([]byte(line)) })
	})
	query = parameters(cmd, eventFilters...)
	return cmd
}

func (r *remote) followCommand() *cobra.Command {
	var query func() url.Values
	cmd := command("follow", "Print events as they happen, across restarts of the server", func(cmd *cobra.Command, _ []string) error {
		request := client.Request{Method: http.MethodGet, Path: "/events/stream", Query: query(), Header: http.Header{}}
		if !request.Query.Has("after") && !request.Query.Has("since") {
			request.Query.Set("live", "true")
		}
		for {
			err := r.follow(cmd, request)
			refusal, refused := errors.AsType[*client.Refusal](err)
			if cmd.Context().Err() == nil && (request.Header.Get(lastEventID) == "" || refused && refusal.Status < http.StatusInternalServerError) {
				return err
			} else if !eventstore.Sleep(cmd.Context(), time.Second) {
				return nil
			}
		}
	})
	query = parameters(cmd, eventFilters...)
	return cmd
}

const lastEventID = "Last-Event-ID"

// follow prints one connection's events, and notes in the request where the next has to resume.
func (r *remote) follow(cmd *cobra.Command, request client.Request) error {
	var id string
	return r.eachLine(cmd, request, func(line string) {
		var e queries.Event
		switch field, value, _ := strings.Cut(line, ": "); {
		case field == "id":
			id = strings.TrimSpace(value)
		case field == "data" && r.json:
			printBytes([]byte(value))
		case field == "data" && json.Unmarshal([]byte(value), &e) == nil:
			t := newTable(eventRow(&e)...)
			t.flush()
		case line == "\n":
			request.Header.Set(lastEventID, id)
		}
	})
}

// addAuditCommands adds to the groups of the commands that talk to a server.
func (r *remote) addAuditCommands(root *cobra.Command) {
	add := func(name string, cmd *cobra.Command) {
		groups := root.Commands()
		groups[slices.IndexFunc(groups, func(group *cobra.Command) bool { return group.Name() == name })].AddCommand(cmd)
	}
	add("queues", verb(r, "purge QUEUE", "Apply a queue's retention now", "/queues/{}/purge", showPurged))
	add("messages", verb(r, "purge ID", "Purge a finished message now, whatever its age", "/messages/{}/purge", showPurged))
}

func showPurged(p maintenance.Purged) {
	fmt.Printf("Purged %s: %d archived, %d erased.\n", count(p.Purged, "message"), p.Archived, p.Purged-p.Archived)
	if p.Kept > 0 {
		fmt.Printf("Kept %d that are old enough but still needed.\n", p.Kept)
	}
}
