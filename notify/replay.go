package notify

import (
	"cmp"
	"context"
	"fmt"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/state"
)

// Replayed says what a replay has queued, or in a dry run would.
type Replayed struct {
	Deliveries int   `json:"deliveries"`
	After      int64 `json:"after"`
	Through    int64 `json:"through"`
	DryRun     bool  `json:"dry_run,omitempty"`
	// Selection is set by a dry run. It stands for the activations and the scope that it counted with.
	Selection string `json:"selection,omitempty"`
}

// ReplayOptions say what to replay.
type ReplayOptions struct {
	// After is the position after which the replay begins.
	After int64
	// Through is the last position to cover, or zero for the end of the log.
	Through int64
	// Selection is that of a dry run, or empty. The replay is refused if it is no longer current.
	Selection string
	Reason    string
	// DryRun only counts.
	DryRun bool
}

// replay is one run over a range of the log.
type replay struct {
	ReplayOptions
	hub      *Hub
	actor    domain.Actor
	endpoint *domain.Endpoint
	// since tells the endpoint from a later one of its name.
	since int64
	// owner is the endpoint's subscriber as it was at the start, or nil.
	owner *domain.Subscriber
}

// Replay sends an endpoint every business event after a position that its present activations match
// and its subscriber's present scope has, whether or not it has had them before.
func (h *Hub) Replay(ctx context.Context, actor domain.Actor, name string, options ReplayOptions) (Replayed, error) {
	result := Replayed{After: options.After, DryRun: options.DryRun}
	endpoint, endpointState, _, err := h.Describe(ctx, name)
	if err != nil {
		return result, err
	}
	release, err := h.limits.Replay(ctx, endpoint.Name)
	if err != nil {
		return result, err
	}
	defer release()

	run := &replay{ReplayOptions: options, hub: h, actor: actor, endpoint: endpoint, since: endpointState.Since}
	result.Through, err = run.begin(ctx)
	if err != nil {
		return result, err
	}
	if options.DryRun {
		result.Selection = domain.SelectionVersion(endpoint.Activations, run.owner).ETag()
	} else {
		defer h.senders.expedite(endpoint.Name)
	}
	for reached := options.After; reached < result.Through; {
		count, pageEnd, err := run.page(ctx, reached, result.Through)
		if err != nil {
			return result, domain.WithPrefix(fmt.Sprintf("the replay stopped after position %d", reached), err)
		}
		result.Deliveries += count
		reached = pageEnd
	}
	return result, nil
}

// begin records the replay unless it is a dry run, and returns the last position that it covers.
func (run *replay) begin(ctx context.Context) (through int64, err error) {
	err = run.hub.withEndpoint(ctx, run.endpoint.Name, func(g *state.Group, _ *domain.Endpoint, endpointState *domain.EndpointState) error {
		through = g.NextPosition() - 1
		if run.After > through {
			return domain.Errorf(domain.Invalid, "invalid_field", "after is %d, but the log ends at position %d", run.After, through)
		}
		if run.Through != 0 {
			through = min(through, run.Through)
		}
		if owner := g.View.OwnerOf(endpointState.Name); owner != nil {
			run.owner = new(*owner)
		}
		if err := checkSelection(run.Selection, run.endpoint.Activations, run.owner); err != nil {
			return err
		}
		if !run.DryRun {
			replayed := &domain.EndpointReplayed{After: run.After, Through: through, OperatorReason: domain.OperatorReason{Reason: run.Reason}}
			g.Append(run.actor, endpointState.Record(replayed))
		}
		return nil
	})
	return through, err
}

// page replays one page of the log. It returns the number of deliveries, and the position at which the page ends.
func (run *replay) page(ctx context.Context, after, through int64) (int, int64, error) {
	deliveries, pageEnd, err := run.match(run.hub.store.Reader(ctx), after, through)
	if err == nil && !run.DryRun && len(deliveries) > 0 {
		err = run.request(ctx, deliveries)
	}
	return len(deliveries), pageEnd, err
}

// match returns the deliveries for one page of the log, and the position at which that page ends.
func (run *replay) match(r sqldb.Reader, after, through int64) ([]*domain.Delivery, int64, error) {
	where := sqldb.In(sqldb.NewWhere(r).And("position > ? AND position <= ?", after, through), "type", domain.NotifiableTypes())
	records, err := eventstore.Records(r, where, pageSize)
	if err != nil || len(records) == 0 {
		return nil, through, err
	}
	seqs := make([]int64, len(records))
	for i, record := range records {
		seqs[i] = record.Message
	}
	messages, err := state.ReadMessages(r, seqs...)
	if err != nil {
		return nil, 0, err
	}
	var deliveries []*domain.Delivery
	for _, record := range records {
		e, err := record.Decode()
		if err != nil {
			run.hub.logger.Error("a replay skips an event", "endpoint", run.endpoint.Name, "error", err)
			continue
		}
		m := messages[e.Message]
		if m == nil && e.Message != 0 {
			continue // the message was purged
		}
		topic, notifiable := domain.TopicOf(&e.Change, m)
		if notifiable && run.owner.Gets(run.endpoint, topic, run.hub.store.Source()) {
			deliveries = append(deliveries, domain.NewDelivery(e, run.endpoint.Name, m))
		}
	}
	return deliveries, records[len(records)-1].Position, nil
}

// request makes each delivery due now, and creates those that do not exist yet.
func (run *replay) request(ctx context.Context, deliveries []*domain.Delivery) error {
	command := &deliveriesCommand{decide: func(g *state.Group, i int, d *domain.Delivery) {
		d = cmp.Or(d, deliveries[i])
		if run.stillApplies(g.View, d) {
			requestDelivery(g, run.actor, d, run.Reason)
		}
	}}
	for _, d := range deliveries {
		command.ids = append(command.ids, d.ID)
		command.messages = append(command.messages, d.Message)
	}
	return run.hub.writer.Submit(ctx, command)
}

// stillApplies is false if, since the history was read, the message has been purged, the scope narrowed or the endpoint replaced.
func (run *replay) stillApplies(view *state.State, d *domain.Delivery) bool {
	// A failed read fails the commit.
	m, _ := view.MessageAt(d.Message)
	if m == nil && d.Message != 0 {
		return false
	}
	return view.Endpoint(d.ID.Endpoint).Since == run.since && view.OwnerOf(d.ID.Endpoint).MayHave(d, m)
}
