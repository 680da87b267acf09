package main

import (
	"github.com/spf13/cobra"

	"github.com/waybill/waybill/handlers/queries"
)

var eventFilters = []string{
	"after: only after this position", "message: only of this message", "key: only of this key's messages", queueParam,
	"type: only these types of event, such as message.canceled", "actor: only by this actor, such as token:ops", sinceParam, untilParam,
}

func (r *remote) eventsCommand() *cobra.Command {
	return group("events", "Read the log",
		list(r, "list", "List events, oldest first", "/events", []any{"POSITION", "TIME", "TYPE", "STREAM", "ACTOR", "DATA"},
			func(e *queries.Event) []any {
				return []any{e.Position, e.Time, e.Type, e.Stream, e.Actor, brief(string(e.Data))}
			}, eventFilters...),
		list(r, "projections", "Show how far each view has followed the log", "/projections", []any{"NAME", "POSITION", "LAG"},
			func(p *queries.Projection) []any { return []any{p.Name, p.Position, p.Lag} }),
	)
}
