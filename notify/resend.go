package notify

import (
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
)

// requestDelivery makes a delivery due now, with fresh attempts.
func requestDelivery(g *state.Group, actor domain.Actor, d *domain.Delivery, reason string) {
	g.Append(actor, d.Record(&domain.DeliveryRequested{Event: d.Event, OrderingKey: d.OrderingKey, OperatorReason: domain.OperatorReason{Reason: reason}}))
}

// Resend makes a delivery due now, with fresh attempts, whatever its state.
func (h *Hub) Resend(ctx context.Context, actor domain.Actor, id domain.DeliveryID, reason string) error {
	defer h.senders.expedite(id.Endpoint)
	return h.writer.Do(ctx, func(g *state.Group) error {
		d, err := g.View.Delivery(id)
		if err != nil {
			return err
		}
		if d == nil {
			return domain.NoSuchDelivery(id.String())
		}
		if err := ifMatchOf(ctx).Check(d.Version); err != nil {
			return err
		}
		if err := h.CheckResend(g.View, d); err != nil {
			return err
		}
		requestDelivery(g, actor, d, reason)
		return nil
	})
}

// CheckResend rejects a delivery whose endpoint is gone, or may no longer have its event.
func (h *Hub) CheckResend(view *state.State, d *domain.Delivery) error {
	name := d.ID.Endpoint
	if endpoint, _ := h.FindEndpoint(view, name); endpoint == nil || endpoint.Name != name {
		return domain.Errorf(domain.Conflict, "endpoint_gone", "endpoint %s no longer exists; replay to another one", name)
	}
	if view.Endpoint(name).IsPredecessors(d) {
		return domain.Errorf(domain.Conflict, "endpoint_gone",
			"this delivery was to an earlier endpoint %s; replay to the present one if it should have the event", name)
	}
	inScope, err := view.InScope(d)
	if err == nil && !inScope {
		return domain.ErrOutOfScope
	}
	return err
}

// retryWaitingNow gives fresh attempts to the deliveries that wait for a retry, since an endpoint that
// has been fixed should not sit out the delays that its failures caused.
func (h *Hub) retryWaitingNow(ctx context.Context, actor domain.Actor, name string, fixedAt domain.Time, reason string) error {
	defer h.senders.expedite(name)
	waiting := lists.DeliveryFilter{Endpoint: name, State: domain.DeliveryPending, DueAfter: fixedAt}
	_, err := h.eachDelivery(ctx, waiting, func(g *state.Group, d *domain.Delivery) {
		if !d.Test && d.DueAt > g.Now && d.RequestedAt <= fixedAt {
			requestDelivery(g, actor, d, reason)
		}
	})
	return err
}
