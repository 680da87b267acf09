package notify

import (
	"context"
	"slices"
	"strconv"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/domain/textutil"
	"github.com/waybill/waybill/projections/state"
)

// Activate adds an activation to an endpoint. It covers what happens from now on.
func (h *Hub) Activate(ctx context.Context, actor domain.Actor, name string, activation domain.Activation) (
	endpoint string, created domain.Activation, err error,
) {
	found, _, _, err := h.Describe(ctx, name)
	if err != nil {
		return "", created, err
	}
	normalized, err := h.normalizeActivations(ctx, found.Name, activation)
	if err != nil {
		return "", created, err
	}
	err = h.withEndpoint(ctx, found.Name, func(g *state.Group, e *domain.Endpoint, endpointState *domain.EndpointState) error {
		if err := e.CheckEditable(); err != nil {
			return err
		}
		if err := g.View.OwnerOf(e.Name).CheckActivationCount(len(e.Activations) + 1); err != nil {
			return err
		}
		created = activate(g, actor, endpointState, normalized[0])
		return nil
	})
	return found.Name, created, err
}

// ActivateMissing adds those of the activations that an endpoint does not have yet, all or none, and returns their number. So it can be repeated.
func (h *Hub) ActivateMissing(ctx context.Context, actor domain.Actor, name string, activations []domain.Activation) (int, error) {
	found, _, _, err := h.Describe(ctx, name)
	if err != nil {
		return 0, err
	}
	normalized, err := h.normalizeActivations(ctx, found.Name, activations...)
	if err != nil {
		return 0, err
	}
	var missing []domain.Activation
	err = h.withEndpoint(ctx, found.Name, func(g *state.Group, e *domain.Endpoint, endpointState *domain.EndpointState) error {
		if err := e.CheckEditable(); err != nil {
			return err
		}
		missing = missingFrom(e.Activations, normalized)
		if err := g.View.OwnerOf(e.Name).CheckActivationCount(len(e.Activations) + len(missing)); err != nil {
			return err
		}
		for _, activation := range missing {
			activate(g, actor, endpointState, activation)
		}
		return nil
	})
	return len(missing), err
}

// missingFrom returns each of the wanted activations that is not among the present ones, once.
func missingFrom(present, wanted []domain.Activation) (missing []domain.Activation) {
	for _, activation := range wanted {
		same := func(other domain.Activation) bool { return activation.SameAs(&other) }
		if !slices.ContainsFunc(present, same) && !slices.ContainsFunc(missing, same) {
			missing = append(missing, activation)
		}
	}
	return missing
}

// normalizeActivations checks new activations for an endpoint, outside the log's lock. That is safe, since the scope is applied at each match.
func (h *Hub) normalizeActivations(ctx context.Context, endpoint string, activations ...domain.Activation) ([]domain.Activation, error) {
	owner, err := state.ReadOwner(h.store.Reader(ctx), endpoint)
	if err != nil {
		return nil, err
	}
	if err := owner.CheckActivationCount(len(activations)); err != nil {
		return nil, err
	}
	normalized := make([]domain.Activation, len(activations))
	for i, activation := range activations {
		normalized[i], err = owner.NormalizeActivation(activation, h.definitions())
		if err != nil {
			return nil, err
		}
	}
	return normalized, nil
}

func activate(g *state.Group, actor domain.Actor, endpointState *domain.EndpointState, activation domain.Activation) domain.Activation {
	activation.ID = strconv.FormatInt(g.NextPosition(), 10)
	g.Append(actor, endpointState.Record(&domain.ActivationCreated{Activation: activation}))
	return activation
}

// EndpointsOf returns the endpoints that a caller manages, by name: a subscriber's own, and otherwise all.
func (h *Hub) EndpointsOf(view *state.State, caller *domain.Caller) []*domain.Endpoint {
	if caller.Subscriber != nil {
		return endpointsOf(view, caller.Subscriber.Name)
	}
	return h.Directory().All(view.Endpoints())
}

// Deactivate removes an activation of one of the caller's endpoints. The deliveries that it has caused go on.
func (h *Hub) Deactivate(ctx context.Context, caller *domain.Caller, id string) error {
	return h.writer.Do(ctx, func(g *state.Group) error {
		for _, e := range h.EndpointsOf(g.View, caller) {
			if !slices.ContainsFunc(e.Activations, func(a domain.Activation) bool { return a.ID == id }) {
				continue
			}
			if err := e.CheckEditable(); err != nil {
				return err
			}
			g.Append(caller.Actor, g.View.Endpoint(e.Name).Record(&domain.ActivationDeleted{ID: id}))
			return nil
		}
		return domain.Errorf(domain.NotFound, "activation_not_found", "there is no activation %s", textutil.Quote(id))
	})
}
