package notify

import (
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
)

// Retry makes the deliveries that wait for a retry due now, with fresh attempts, and returns their number.
func (h *Hub) Retry(ctx context.Context, actor domain.Actor, name, reason string) (int, error) {
	endpoint, endpointState, _, err := h.Describe(ctx, name)
	if err != nil {
		return 0, err
	}
	head, err := h.store.ReadTimedHead(h.store.Reader(ctx))
	if err != nil {
		return 0, err
	}
	if err := endpointState.CheckSending(head.Now); err != nil {
		return 0, err
	}

	defer h.senders.expedite(endpoint.Name)
	waiting := lists.DeliveryFilter{Endpoint: endpoint.Name, State: domain.DeliveryPending, DueAfter: head.Now, Through: head.Position}
	return h.eachDelivery(ctx, waiting, func(g *state.Group, d *domain.Delivery) {
		if !d.Test && d.DueAt > g.Now {
			requestDelivery(g, actor, d, reason)
		}
	})
}
