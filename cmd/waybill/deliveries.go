package main

import (
	"github.com/spf13/cobra"

	"github.com/waybill/waybill/handlers/api"
	"github.com/waybill/waybill/handlers/queries"
)

func (r *remote) catalogCommand() *cobra.Command {
	cmd := group("business-events", "See the catalog of what endpoints can be told",
		list(r, "list", "List the business events", "/business-events", []any{"ID", "DESCRIPTION"},
			func(e *api.BusinessEvent) []any { return []any{e.ID, e.Description} }),
		r.download("schema ID", "Print a business event's JSON Schema", "/business-events/{}/schema"),
		r.download("sample ID", "Print a sample of a business event", "/business-events/{}/sample"),
	)
	cmd.Aliases = []string{"catalog"}
	return cmd
}

func (r *remote) deliveriesCommand() *cobra.Command {
	return group("deliveries", "Follow and resend webhooks",
		list(r, "list", "List deliveries, newest first", "/deliveries", []any{"ID", "EVENT", "MESSAGE", "STATE", "ATTEMPTS", "NEXT", "ERROR"},
			func(d *queries.Delivery) []any {
				return []any{d.ID, d.Event, d.MessageID, d.State, len(d.Attempts), d.NextAttemptAt, brief(d.Error)}
			}, "endpoint: only to this endpoint", "message: only of this message", "state: only Pending, Delivered or Failed", queueParam, orderParam),
		get(r, "show ID", "Show a delivery and its attempts", "/deliveries/{}", showDelivery),
		r.download("payload ID", "Print the body that a delivery sends", "/deliveries/{}/payload"),
		verb(r, "resend ID", "Send a delivery again", "/deliveries/{}/resend", showDelivery),
	)
}

func showDelivery(d queries.Delivery) {
	t := newTable()
	t.field("ID", d.ID)
	t.field("Endpoint", d.Endpoint)
	t.field("Event", d.Event)
	t.field("Message", d.MessageID)
	t.field("State", d.State)
	t.field("Error", d.Error)
	t.field("Next attempt", d.NextAttemptAt)
	if t.flush(); len(d.Attempts) == 0 {
		return
	}
	t = newTable("ATTEMPTED", "STATUS", "MS", "ERROR", "REPLY")
	for _, a := range d.Attempts {
		t.row(a.Time, a.Status, a.DurationMS, brief(a.Error), brief(a.Reply))
	}
	t.flush()
}
