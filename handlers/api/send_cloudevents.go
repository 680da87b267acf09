package api

import (
	"cmp"
	"net/http"

	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/handlers/envelope"
	"github.com/waybill/waybill/notify/transport"
)

func (x *exchange) sendCloudEvents() error {
	body, err := x.readRequest()
	if err != nil {
		return err
	}
	events, batch, err := transport.Decode(x.r.Header, body)
	if err != nil {
		return err
	}
	in, queue := intake{drafts: make([]commands.Draft, len(events)), batch: batch, accepted: http.StatusAccepted}, x.params.Text("queue")
	if len(events) == 0 {
		// The specification allows an empty batch.
		return x.json(in.accepted, commands.Batch{Items: []commands.Receipt{}})
	}
	for i, e := range events {
		if in.drafts[i], err = envelope.FromCloudEvent(e); err != nil && batch {
			return commands.InItem(i, err)
		} else if err != nil {
			return err
		}
		in.drafts[i].Queue = cmp.Or(in.drafts[i].Queue, queue)
		if x.r.Header.Get("Idempotency-Key") == "" {
			// A URI holds no space, so no two pairs meet.
			in.drafts[i].IdempotencyKey = e.Source() + " " + e.ID()
		}
	}
	return x.take(in)
}
