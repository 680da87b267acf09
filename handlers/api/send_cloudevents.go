package api

import (
	"cmp"
	"net/http"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/cloudevents/sdk-go/v2/types"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/commands"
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
		if in.drafts[i], err = draftOf(e); err != nil && batch {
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

// draftOf reads the attributes that an http handler is sent, so that one Waybill can feed another.
func draftOf(e *event.Event) (d commands.Draft, err error) {
	extension := func(name string) string {
		text, _ := types.Format(e.Extensions()[name]) // one that is not there is empty
		return text
	}
	d = commands.Draft{
		Type: e.Type(), Queue: extension("queue"), Key: extension("partitionkey"), Version: extension("version"),
		Detail: cmp.Or(extension("detail"), e.Subject()), Process: extension("process"), Content: e.Data(), ContentType: e.DataContentType(),
	}
	for prefix, party := range map[string]*domain.Party{"source": &d.Source, "destination": &d.Destination} {
		for _, name := range partyFields {
			*partyField(party, name) = extension(prefix + name)
		}
	}
	if d.Source.Company+d.Destination.Company == "" {
		d.Source.Company, d.Destination.Company = extension("company"), extension("company")
	}
	if len(d.Content) == 0 {
		// An event need have no data, whatever type it declares for it.
		d.ContentType = ""
	}
	for name, into := range map[string]*domain.Time{"notbefore": &d.NotBefore, "expirytime": &d.ExpiresAt} {
		if err := into.UnmarshalText([]byte(extension(name))); err != nil {
			return d, domain.FieldError(name, err)
		}
	}
	return d, nil
}
