package console

import (
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/queries"
)

func (v *visit) queues() error {
	queues, err := v.q.Queues(v.ctx, v.caller)
	return v.show("queues", "Queues", queues, err)
}

type queuePage struct {
	*queries.Queue
	Types  []string
	Charts charts
}

func (v *visit) queue() error {
	queue, err := v.q.Queue(v.ctx, v.caller, v.part("queue"))
	if err != nil {
		return err
	}
	page := queuePage{Queue: queue, Types: v.q.Definitions.TypeNames(func(name string) bool { return name == queue.Name })}
	if queue.Stats != nil {
		page.Charts, err = v.charts(queue.Name)
	}
	return v.show("queue", queue.Label, page, err)
}

func (v *visit) types() error {
	types, err := v.q.Types(v.ctx, v.caller)
	return v.show("types", "Types", types, err)
}

func (v *visit) messageType() error {
	t, err := v.q.Type(v.ctx, v.caller, v.part("type"))
	if err != nil {
		return err
	}
	return v.show("type", t.Label, t, nil)
}

type sendPage struct {
	// Types are those that the caller may send, each with only the queues that it may send to.
	Types  []queries.Type
	Chosen *queries.Type
	// Skeleton is content with the fields that the type asks for.
	Skeleton string
}

func (v *visit) sendForm() error {
	types, err := v.q.Types(v.ctx, v.caller)
	var page sendPage
	for _, t := range types {
		if t.Queues = slices.DeleteFunc(t.Queues, func(queue string) bool { return !v.caller.May(domain.Send, queue) }); len(t.Queues) > 0 && !t.Internal {
			page.Types = append(page.Types, t)
		}
	}
	if len(page.Types) > 0 {
		page.Chosen = &page.Types[max(0, slices.IndexFunc(page.Types, func(t queries.Type) bool { return t.Name == v.frame.Given("type") }))]
		page.Skeleton = skeleton(page.Chosen)
	}
	return v.show("send", "Send a message", page, err)
}
