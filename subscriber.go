package waybill

import (
	"fmt"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/subscription"
)

// Subscriber offers the log to Watermill, for a program's own projections or to forward it to a broker.
//
// A topic is an event type such as message.processed, a family such as message.*, or * for all. Each
// message's payload is a CloudEvent in JSON, and its metadata has position, type, stream, queue and actor.
// They come in the log's order, each once the one before has been acked; a nacked one comes again.
//
// The store keeps a checkpoint for the name and the topic, so a restart goes on where it was. After a
// crash the last second's messages may come again, with the same UUID. Close it before the node.
func (w *Waybill) Subscriber(name string) (message.Subscriber, error) {
	if err := domain.CheckName(name); err != nil {
		return nil, fmt.Errorf("the subscriber's name: %w", err)
	}
	return subscription.New(w.stopping, subscription.Options{
		Name: name, Queries: w.queries, PublicURL: w.URL, Busy: w.plan.subscriptions.RLocker(), Logger: w.plan.Logger,
	}), nil
}
