package notify

import (
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections"
)

// sweep fails the deliveries that have waited too long for an endpoint that takes none.
func (h *Hub) sweep(ctx context.Context, view *projections.State, now domain.Time) error {
	for name, state := range view.Endpoints() {
		if state.Counts.Pending == 0 || h.expiry(view, name) == "" {
			continue
		}
		before := now.Add(-domain.HoldLimit)
		if state.Deleted && !h.exists(view, name) {
			before = 0
		}
		if err := h.expire(ctx, name, before); err != nil {
			return err
		}
	}
	return nil
}

// exists reports whether there is an endpoint of this very name. The config may declare one that the log has as deleted.
func (h *Hub) exists(view *projections.State, name string) bool {
	endpoint, _ := h.Directory.Find(name, view.Endpoints())
	return endpoint != nil && endpoint.Name == name
}

// expiry says why an endpoint's deliveries would fail, or is empty if the endpoint takes them.
func (h *Hub) expiry(view *projections.State, name string) string {
	switch state, exists := view.Endpoint(name), h.exists(view, name); {
	case !exists && state.Deleted:
		return "the endpoint was deleted"
	case !exists:
		return "it waited 30 days for an endpoint that is no longer in the config"
	case state.Held():
		return "it waited 30 days for an endpoint that is paused or disabled"
	}
	return ""
}

// expire fails an endpoint's Pending deliveries from before a time, or with zero all of them.
func (h *Hub) expire(ctx context.Context, name string, before domain.Time) error {
	waiting := projections.DeliveryFilter{Endpoint: name, State: domain.DeliveryPending, RequestedBefore: before}
	_, err := h.eachDelivery(ctx, waiting, func(g *projections.Group, d *domain.Delivery) {
		if cause := h.expiry(g.View, name); cause != "" && (before == 0 || d.RequestedAt < before) {
			g.Append(domain.System, d.Record(&domain.DeliveryExpired{Cause: cause}))
		}
	})
	return err
}
