package notify

import (
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
)

// pageSize is how many deliveries one command changes, so that a long job leaves room for others.
const pageSize = 500

// deliveriesCommand calls decide for each id, on the writer goroutine. d is nil for a delivery that does not exist.
type deliveriesCommand struct {
	ids []domain.DeliveryID
	// messages are the Seqs of those that decide will look at.
	messages []int64
	decide   func(g *state.Group, index int, d *domain.Delivery)
}

func (c *deliveriesCommand) Prefetch(view *state.State) {
	for _, id := range c.ids {
		view.PrefetchDelivery(id)
	}
	for _, seq := range c.messages {
		if seq != 0 {
			view.PrefetchMessage(seq)
		}
	}
}

func (c *deliveriesCommand) Decide(g *state.Group) error {
	for i, id := range c.ids {
		d, err := g.View.Delivery(id)
		if err != nil {
			return err
		}
		c.decide(g, i, d)
	}
	return nil
}

// eachPage calls visit with the deliveries that match the filter, oldest first.
func eachPage(r sqldb.Reader, filter lists.DeliveryFilter, visit func([]*domain.Delivery) error) error {
	filter.Ascending = true
	for {
		page, err := lists.Deliveries(r, filter, pageSize)
		if err != nil || len(page) == 0 {
			return err
		}
		filter.After = page[len(page)-1].ID
		if err := visit(page); err != nil {
			return err
		}
	}
}

// eachDelivery calls decide, one commit for each page, for every delivery that matches the filter. It returns how many were changed.
func (h *Hub) eachDelivery(ctx context.Context, filter lists.DeliveryFilter, decide func(*state.Group, *domain.Delivery)) (count int, err error) {
	err = eachPage(h.store.Reader(ctx), filter, func(page []*domain.Delivery) error {
		changed, err := h.decidePage(ctx, page, decide)
		count += changed
		return err
	})
	return count, err
}

// decidePage calls decide, in one commit, for each delivery that is still in the state in which it was listed. It returns how many were changed.
func (h *Hub) decidePage(ctx context.Context, page []*domain.Delivery, decide func(*state.Group, *domain.Delivery)) (int, error) {
	if len(page) == 0 {
		return 0, nil
	}
	// It is a set since the writer may decide again.
	changed := map[int]struct{}{}
	command := &deliveriesCommand{decide: func(g *state.Group, i int, d *domain.Delivery) {
		delete(changed, i)
		if d == nil || d.State != page[i].State {
			return
		}
		before := g.NextPosition()
		decide(g, d)
		if g.NextPosition() != before {
			changed[i] = struct{}{}
		}
	}}
	for _, d := range page {
		command.ids = append(command.ids, d.ID)
		if owner, _ := domain.SplitEndpointName(d.ID.Endpoint); owner != "" {
			command.messages = append(command.messages, d.Message)
		}
	}
	if err := h.writer.Submit(ctx, command); err != nil {
		return 0, err
	}
	return len(changed), nil
}
