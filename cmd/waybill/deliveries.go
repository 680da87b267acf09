package main

import (
	"github.com/spf13/cobra"

	"github.com/waybill/waybill/handlers/app/queries"
)

func (r *remote) deliveriesCommand() *cobra.Command {
	return group("deliveries", "Follow and resend webhooks",
		listCommand(r, "list", "List deliveries, newest first", "/deliveries", []any{"ID", "EVENT", "MESSAGE", "STATE", "ATTEMPTS", "NEXT", "ERROR"},
			func(d *queries.Delivery) []any {
				return []any{d.ID, d.Event, d.MessageID, d.State, len(d.Attempts), d.NextAttemptAt, abbreviate(d.Error)}
			}, "endpoint: only to this endpoint", "message: only of this message", "state: only Pending, Delivered or Failed",
			queueParam, sinceParam, orderParam),
		showCommand(r, "show ID", "Show a delivery and its attempts", "/deliveries/{}", showDelivery),
		r.downloadCommand("payload ID", "Print the body that a delivery sends", "/deliveries/{}/payload"),
		actionCommand(r, "resend ID", "Send a delivery again", "/deliveries/{}/resend", showDelivery),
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
	t.flush()
	if len(d.Attempts) == 0 {
		return
	}
	t = newTable("ATTEMPTED", "STATUS", "MS", "ERROR", "REPLY", "BATCH")
	for _, a := range d.Attempts {
		t.row(a.Time, a.Status, a.DurationMS, abbreviate(a.Error), abbreviate(a.Reply), a.Batch)
	}
	t.flush()
}
