package notify

import (
	"cmp"
	"context"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
)

// Counted is what a dry run has found. Through and Selection bind the real run to that.
type Counted struct {
	Deliveries int
	// Through is where the log ended.
	Through int64
	// Selection is the tag of the domain.SelectionVersion, if the count depends on one.
	Selection string
}

// dryRun calls count with a view of one moment, and adds where the log ended then.
func (h *Hub) dryRun(ctx context.Context, count func(*state.State) (Counted, error)) (counted Counted, err error) {
	err = h.store.Snapshot(ctx, func(r sqldb.Reader) error {
		head, err := eventstore.ReadHead(r)
		if err != nil {
			return err
		}
		return state.Query(r, func(view *state.State) error {
			counted, err = count(view)
			counted.Through = head.Position
			return err
		})
	})
	return counted, err
}

// checkSelection rejects a run whose dry run gave another tag. An empty tag is no condition.
func checkSelection(tag string, activations []domain.Activation, owner *domain.Subscriber) error {
	return domain.ParseIfMatch([]string{tag}).Check(func() domain.Version { return domain.SelectionVersion(activations, owner) })
}

// eachCounted is eachDelivery for those that have been in the filter's state ever since the position filter.Through.
// Zero stands for the end of the log, so that this ends on a busy endpoint too.
func (h *Hub) eachCounted(ctx context.Context, filter lists.DeliveryFilter, decide func(*state.Group, *domain.Delivery)) (count int, err error) {
	r := h.store.Reader(ctx)
	head, err := eventstore.ReadHead(r)
	if err != nil {
		return 0, err
	}
	filter.Through = min(cmp.Or(filter.Through, head.Position), head.Position)
	err = eachPage(r, filter, func(page []*domain.Delivery) error {
		page, err := inStateSince(r, page, filter.Through)
		if err != nil {
			return err
		}
		changed, err := h.decidePage(ctx, page, decide)
		count += changed
		return err
	})
	return count, err
}

// inStateSince removes the deliveries that took their state after a position. Only those with a later event need their history read.
func inStateSince(r sqldb.Reader, page []*domain.Delivery, position int64) ([]*domain.Delivery, error) {
	touched := slices.DeleteFunc(slices.Clone(page), func(d *domain.Delivery) bool { return d.LastEvent <= position })
	if len(touched) == 0 {
		return page, nil
	}
	history, err := lists.DeliveryHistory(r, touched)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(page, func(d *domain.Delivery) bool { return d.InStateSince(history[d.ID]) > position }), nil
}
