package api

import (
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/notify"
)

func (x *request) listDeliveries() error {
	filter, page := x.params.Deliveries()
	if err := x.params.Err(); err != nil {
		return err
	}
	return x.respond(x.server.Queries.Deliveries(x.ctx, x.caller, filter, page))
}

func (x *request) showDelivery() error {
	return x.respond(x.server.Queries.Delivery(x.ctx, x.caller, x.pathParam("id")))
}

func (x *request) showPayload() error {
	return x.download(x.server.Queries.Payload(x.ctx, x.caller, x.pathParam("id")))
}

func (x *request) resend() error {
	audit, err := x.decodeAudited(&reasonRequest{})
	if err != nil {
		return err
	}
	d, err := x.server.Queries.Delivery(x.ctx, x.caller, x.pathParam("id"))
	if err != nil {
		return err
	}
	// A subscriber has found only a delivery of its own.
	if err := x.caller.Require(domain.Operate, d.Queue); err != nil && x.caller.Subscriber == nil {
		return err
	}
	id := x.caller.StoredDeliveryID(domain.ParseDeliveryID(d.ID))
	if err := x.server.Hub.Resend(x.ctx, x.caller.Actor, id, audit.Reason); err != nil {
		return err
	}
	return x.showDelivery()
}

// Resent counts the deliveries that are Pending again.
type Resent struct {
	Deliveries int `json:"deliveries"`
	// Through is set by a dry run. It is where the log ended.
	Through int64 `json:"through,omitempty"`
	// Selection is set by a dry run whose count depends on a subscriber's scope.
	Selection string `json:"selection,omitempty"`
}

// Ended counts the deliveries that were Pending, and are now Failed.
type Ended struct {
	Deliveries int `json:"deliveries"`
	// Through is set by a dry run. It is where the log ended.
	Through int64 `json:"through,omitempty"`
}

// deliveriesRequest is for all of an endpoint's deliveries that are in one state.
type deliveriesRequest struct {
	// DryRun only counts.
	DryRun bool `json:"dry_run"`
	// Through is that of a dry run. The deliveries that have taken the state since are left alone.
	Through int64 `json:"through"`
	reasonRequest
}

type resendFailedRequest struct {
	deliveriesRequest
	// Selection is that of a dry run.
	Selection string `json:"selection"`
}

func (x *request) resendFailed() error {
	var input resendFailedRequest
	audit, err := x.decodeAudited(&input)
	if err != nil {
		return err
	}
	if input.DryRun {
		counted, err := x.server.Hub.CountFailed(x.ctx, x.endpointName())
		return x.respond(Resent(counted), err)
	}
	dryRun := notify.Counted{Through: input.Through, Selection: input.Selection}
	count, err := x.server.Hub.ResendFailed(x.ctx, x.caller.Actor, x.endpointName(), audit.Reason, dryRun)
	return x.respond(Resent{Deliveries: count}, err)
}

func (x *request) failPending() error {
	var input deliveriesRequest
	audit, err := x.decodeAudited(&input)
	if err != nil {
		return err
	}
	if input.DryRun {
		counted, err := x.server.Hub.CountPending(x.ctx, x.endpointName())
		return x.respond(Ended{Deliveries: counted.Deliveries, Through: counted.Through}, err)
	}
	count, err := x.server.Hub.FailPending(x.ctx, x.caller.Actor, x.endpointName(), audit.Reason, input.Through)
	return x.respond(Ended{Deliveries: count}, err)
}

type testEndpointRequest struct {
	Event string `json:"event"`
}

func (x *request) testEndpoint() error {
	var input testEndpointRequest
	if err := x.decode(&input); err != nil {
		return err
	}
	id, err := x.server.Hub.Test(x.ctx, x.caller.Actor, x.endpointName(), input.Event)
	if err != nil {
		return err
	}
	return x.respond(x.server.Queries.Delivery(x.ctx, x.caller, x.caller.ShownDeliveryID(id).String()))
}

type replayEndpointRequest struct {
	// After is a position, or the text POSITION:HASH.
	After *logPlace   `json:"after"`
	Since domain.Time `json:"since"`
	// Through is that of a dry run. Later events are left out.
	Through int64 `json:"through"`
	// Selection is that of a dry run. The replay is refused if the activations or the scope have changed since.
	Selection string `json:"selection"`
	// DryRun only counts.
	DryRun bool `json:"dry_run"`
	reasonRequest
}

func (x *request) replayEndpoint() error {
	var input replayEndpointRequest
	audit, err := x.decodeAudited(&input)
	if err != nil {
		return err
	}
	after, err := x.replayPosition(input)
	if err != nil {
		return err
	}
	options := notify.ReplayOptions{After: after, Through: input.Through, Selection: input.Selection, Reason: audit.Reason, DryRun: input.DryRun}
	return x.respond(x.server.Hub.Replay(x.ctx, x.caller.Actor, x.endpointName(), options))
}

// replayPosition returns the position after which a replay begins.
func (x *request) replayPosition(input replayEndpointRequest) (int64, error) {
	switch {
	case input.After == nil && input.Since != 0:
		return eventstore.PositionBefore(x.server.Store.Reader(x.ctx), input.Since)
	case input.After != nil && input.Since == 0:
		return input.After.Position, x.server.Queries.CheckAnchor(x.ctx, input.After.Anchor)
	}
	return 0, domain.Errorf(domain.Invalid, "invalid_field", `give either after, a position from 0, or since, a time; {"after": 0} replays everything`)
}
