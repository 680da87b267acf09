package notify

import (
	"context"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
)

// FailPending makes an endpoint's Pending deliveries Failed, and returns their number. The endpoint may have left the config.
// It leaves out those that have become Pending after the position through, unless that is zero.
func (h *Hub) FailPending(ctx context.Context, actor domain.Actor, name, reason string, through int64) (int, error) {
	var stored string
	err := state.Query(h.store.Reader(ctx), func(view *state.State) (err error) {
		stored, err = h.nameOfPending(ctx, view, name)
		return err
	})
	if err != nil {
		return 0, err
	}
	pending := lists.DeliveryFilter{Endpoint: stored, State: domain.DeliveryPending, Through: through}
	return h.eachCounted(ctx, pending, func(g *state.Group, d *domain.Delivery) {
		g.Append(actor, d.Record(&domain.DeliveryExpired{Cause: "an operator ended it", OperatorReason: domain.OperatorReason{Reason: reason}}))
	})
}

// CountPending is the dry run of FailPending.
func (h *Hub) CountPending(ctx context.Context, name string) (Counted, error) {
	return h.dryRun(ctx, func(view *state.State) (Counted, error) {
		stored, err := h.nameOfPending(ctx, view, name)
		if err != nil {
			return Counted{}, err
		}
		return Counted{Deliveries: int(view.Endpoint(stored).Counts.Pending)}, nil
	})
}

// nameOfPending returns the name under which an endpoint's deliveries are stored, and checks its version if it still exists.
func (h *Hub) nameOfPending(ctx context.Context, view *state.State, name string) (string, error) {
	states := view.EndpointsBeside(name)
	stored := h.Directory().NameOfDeliveries(name, states)
	if endpoint, _ := h.Directory().Find(stored, states); endpoint != nil {
		return stored, checkEndpointVersion(ctx, view, endpoint)
	}
	if !slices.Contains(domain.EndpointNames(states), stored) {
		return "", domain.NoSuchEndpoint(name)
	}
	return stored, nil
}

// isStranded reports whether an endpoint has left the config, and still has Pending deliveries.
func (h *Hub) isStranded(view *state.State, name string) bool {
	states := view.EndpointsBeside(name)
	endpoint := states[h.Directory().NameOfDeliveries(name, states)]
	return endpoint != nil && h.Directory().Stranded(endpoint, states)
}
