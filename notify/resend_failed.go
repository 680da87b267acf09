package notify

import (
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
)

func failedOf(endpointState *domain.EndpointState) lists.DeliveryFilter {
	return lists.DeliveryFilter{Endpoint: endpointState.Name, Since: endpointState.Since, State: domain.DeliveryFailed}
}

// ResendFailed resends each of an endpoint's Failed deliveries, oldest first, and returns their number.
// It leaves out those that are no longer within its subscriber's scope, and those that have failed since the dry run, if one is given.
func (h *Hub) ResendFailed(ctx context.Context, actor domain.Actor, name, reason string, dryRun Counted) (int, error) {
	endpoint, endpointState, _, err := h.Describe(ctx, name)
	if err != nil {
		return 0, err
	}
	owner, err := state.ReadOwner(h.store.Reader(ctx), endpoint.Name)
	if err != nil {
		return 0, err
	}
	if err := checkSelection(dryRun.Selection, nil, owner); err != nil {
		return 0, err
	}

	defer h.senders.expedite(endpoint.Name)
	failed := failedOf(endpointState)
	failed.Through = dryRun.Through
	return h.eachCounted(ctx, failed, func(g *state.Group, d *domain.Delivery) {
		// A failed read fails the commit.
		inScope, _ := g.View.InScope(d)
		m, _ := g.View.MessageAt(d.Message)
		// The scope may have been widened since the selection was checked.
		if inScope && owner.MayHave(d, m) && !g.View.Endpoint(endpoint.Name).IsPredecessors(d) {
			requestDelivery(g, actor, d, reason)
		}
	})
}

// CountFailed is the dry run of ResendFailed.
func (h *Hub) CountFailed(ctx context.Context, name string) (Counted, error) {
	return h.dryRun(ctx, func(view *state.State) (counted Counted, _ error) {
		endpoint, err := h.FindEndpoint(view, name)
		if err != nil {
			return counted, err
		}
		if err := checkEndpointVersion(ctx, view, endpoint); err != nil {
			return counted, err
		}
		endpointState := view.Endpoint(endpoint.Name)
		owner := view.OwnerOf(endpoint.Name)
		if owner == nil {
			return Counted{Deliveries: int(endpointState.Counts.Failed)}, nil
		}
		counted.Selection = domain.SelectionVersion(nil, owner).ETag()
		err = eachPage(view.Reader(), failedOf(endpointState), func(page []*domain.Delivery) error {
			count, err := countInScope(view.Reader(), owner, page)
			counted.Deliveries += count
			return err
		})
		return counted, err
	})
}

// MayResendFailed is false if ResendFailed would resend nothing. It reads at most a page, and is true if that cannot tell.
func MayResendFailed(view *state.State, endpointState *domain.EndpointState) (bool, error) {
	owner := view.OwnerOf(endpointState.Name)
	if owner == nil || endpointState.Counts.Failed == 0 {
		return endpointState.Counts.Failed > 0, nil
	}
	// As a rule the latest one settles it.
	for _, limit := range []int{1, pageSize} {
		latest, err := lists.Deliveries(view.Reader(), failedOf(endpointState), limit)
		if err != nil {
			return false, err
		}
		count, err := countInScope(view.Reader(), owner, latest)
		if err != nil || count > 0 {
			return count > 0, err
		}
	}
	return endpointState.Counts.Failed > pageSize, nil
}

func countInScope(r sqldb.Reader, owner *domain.Subscriber, deliveries []*domain.Delivery) (count int, _ error) {
	seqs := make([]int64, len(deliveries))
	for i, d := range deliveries {
		seqs[i] = d.Message
	}
	messages, err := state.ReadMessages(r, seqs...)
	if err != nil {
		return 0, err
	}
	for _, d := range deliveries {
		if owner.MayHave(d, messages[d.Message]) {
			count++
		}
	}
	return count, nil
}
