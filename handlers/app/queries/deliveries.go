package queries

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

// Delivery is one business event, sent or to be sent to one endpoint.
type Delivery struct {
	ID        string               `json:"id"`
	Endpoint  string               `json:"endpoint"`
	Event     string               `json:"event"`
	Position  int64                `json:"position"`
	Queue     string               `json:"queue"`
	MessageID domain.MessageID     `json:"message_id"`
	State     domain.DeliveryState `json:"state"`
	Test      bool                 `json:"test"`
	// Predecessor is set if it was to an earlier endpoint of the same name, and OutOfScope if its
	// endpoint's subscriber may no longer have the event. Neither can be resent.
	Predecessor bool `json:"predecessor,omitempty"`
	OutOfScope  bool `json:"out_of_scope,omitempty"`
	// Error says why it has not arrived.
	Error         string            `json:"error"`
	RequestedAt   domain.Time       `json:"requested_at"`
	NextAttemptAt domain.Time       `json:"next_attempt_at"`
	Attempts      []DeliveryAttempt `json:"attempts"`
	// Actions are what the caller may do with it now, and ETag is for If-Match. Lists leave both out.
	Actions []string `json:"actions,omitzero"`
	ETag    string   `json:"etag,omitempty"`
}

// DeliveryAttempt is one request to a receiver.
type DeliveryAttempt struct {
	Time domain.Time `json:"time"`
	// Status is zero if there was no answer.
	Status     int    `json:"status"`
	Error      string `json:"error"`
	Reply      string `json:"reply"`
	DurationMS int64  `json:"duration_ms"`
	// Batch is the id of the request, if that was a batch or a digest.
	Batch string `json:"batch,omitempty"`
}

// DeliveryFilter selects deliveries. A field that is zero selects all.
type DeliveryFilter struct {
	Endpoint string
	Queues   []string
	State    domain.DeliveryState
	Message  domain.MessageID
	// Since selects those whose event happened at or after a time.
	Since domain.Time
}

// eventsAfter returns Since as a position.
func (f *DeliveryFilter) eventsAfter(r sqldb.Reader) (int64, error) {
	if f.Since == 0 {
		return 0, nil
	}
	return eventstore.PositionBefore(r, f.Since)
}

// DeliveryPage is a Page whose cursor is a delivery's id, since deliveries can share a position.
type DeliveryPage struct {
	After     domain.DeliveryID
	Limit     int
	Ascending bool
}

func (p DeliveryPage) limit() int { return cmp.Or(p.Limit, DefaultLimit) }

func deliveryCursor(d *domain.Delivery) string { return d.ID.String() }

// Deliveries lists deliveries, newest first.
func (q *Queries) Deliveries(ctx context.Context, caller *domain.Caller, f DeliveryFilter, page DeliveryPage) (List[Delivery], error) {
	return inSnapshot(ctx, q, func(s *snapshot) (list List[Delivery], err error) {
		rows, err := s.listDeliveries(caller, f, page)
		if err != nil {
			return list, err
		}
		rows, list.Next = trimPage(rows, page.limit(), func(d *domain.Delivery) string { return caller.ShownDeliveryID(d.ID).String() })
		list.Items, err = s.showDeliveriesTo(caller, rows)
		return list, err
	})
}

// listDeliveries returns one row more than the page's limit, if there are so many.
func (s *snapshot) listDeliveries(caller *domain.Caller, f DeliveryFilter, page DeliveryPage) ([]*domain.Delivery, error) {
	if caller.Subscriber != nil {
		return s.subscriberDeliveries(caller, f, page)
	}
	filter, err := s.resolveDeliveryFilter(caller, f, page)
	if err != nil {
		return nil, err
	}
	return lists.Deliveries(s.reader, filter, page.limit()+1)
}

func (s *snapshot) resolveDeliveryFilter(caller *domain.Caller, f DeliveryFilter, page DeliveryPage) (lists.DeliveryFilter, error) {
	queues, err := s.resolveQueues(caller, f.Queues)
	if err != nil {
		return lists.DeliveryFilter{}, err
	}
	filter := lists.DeliveryFilter{Endpoint: f.Endpoint, Queues: queues, State: f.State, After: page.After, Ascending: page.Ascending}
	filter.EventsAfter, err = f.eventsAfter(s.reader)
	if err != nil {
		return lists.DeliveryFilter{}, err
	}

	// The deliveries of an endpoint that is gone stay, so an unknown name is no error.
	if f.Endpoint != "" {
		filter.Endpoint = s.queries.Hub.Directory().NameOfDeliveries(f.Endpoint, s.view.EndpointsBeside(f.Endpoint))
		filter.Since = s.view.Endpoint(filter.Endpoint).Since
	}
	if f.Message != "" {
		m, err := s.view.Message(f.Message, caller)
		if err != nil {
			return lists.DeliveryFilter{}, err
		}
		filter.Message = m.Seq
	}
	return filter, nil
}

func (s *snapshot) delivery(caller *domain.Caller, id string) (*domain.Delivery, error) {
	d, err := s.view.Delivery(caller.StoredDeliveryID(domain.ParseDeliveryID(id)))
	if err != nil {
		return nil, err
	}
	if d == nil || !s.maySee(caller, d) {
		return nil, domain.NoSuchDelivery(id)
	}
	return d, nil
}

func (s *snapshot) maySee(caller *domain.Caller, d *domain.Delivery) bool {
	if caller.Subscriber == nil {
		return caller.May(domain.Read, d.Queue)
	}
	endpoint := s.view.Endpoint(d.ID.Endpoint)
	return caller.Subscriber.Owns(endpoint) && !endpoint.IsPredecessors(d)
}

// Delivery returns one delivery.
func (q *Queries) Delivery(ctx context.Context, caller *domain.Caller, id string) (*Delivery, error) {
	return inSnapshot(ctx, q, func(s *snapshot) (*Delivery, error) {
		d, err := s.delivery(caller, id)
		if err != nil {
			return nil, err
		}
		shown, err := s.showDeliveriesTo(caller, []*domain.Delivery{d})
		if err != nil {
			return nil, err
		}
		s.addDeliveryConditions(caller, d, &shown[0])
		return &shown[0], nil
	})
}

// Payload returns the body that a delivery sends. It fills a template only for those who manage the endpoint: an admin, or its subscriber.
func (q *Queries) Payload(ctx context.Context, caller *domain.Caller, id string) (Body, error) {
	return inSnapshot(ctx, q, func(s *snapshot) (Body, error) {
		d, err := s.delivery(caller, id)
		if err != nil {
			return Body{}, err
		}
		if err := s.reserveForPayload(d); err != nil {
			return Body{}, err
		}
		data, contentType, err := q.Hub.Payload(s.reader, s.view, d, caller.Admin || caller.Subscriber != nil)
		return Body{Data: data, Type: contentType}, err
	})
}

func (s *snapshot) showDeliveries(deliveries []*domain.Delivery) ([]Delivery, error) {
	shown := make([]Delivery, len(deliveries))
	if len(deliveries) == 0 {
		return shown, nil
	}
	history, err := lists.DeliveryHistory(s.reader, deliveries)
	if err != nil {
		return nil, err
	}
	var seqs []int64
	var ids []domain.BodyID
	for _, d := range deliveries {
		seqs = append(seqs, d.Message)
		for _, e := range history[d.ID] {
			if data, ok := e.Data.(*domain.DeliveryAttempted); ok {
				ids = append(ids, data.Error.At(e.Position, domain.ErrorSlot), data.Reply.At(e.Position, domain.ReplySlot))
			}
		}
	}
	messages, err := state.ReadMessages(s.reader, seqs...)
	if err != nil {
		return nil, err
	}
	bodies, err := eventstore.ReadBodies(s.reader, ids...)
	if err != nil {
		return nil, err
	}
	for i, d := range deliveries {
		endpoint := s.view.Endpoint(d.ID.Endpoint)
		predecessor := endpoint.IsPredecessors(d)
		// After a replay to a successor, the stream has the attempts to both.
		own := slices.DeleteFunc(history[d.ID], func(e *domain.Event) bool { return !predecessor && e.Position < endpoint.Since })
		shown[i] = showDelivery(d, own, bodies)
		shown[i].Predecessor = predecessor
		shown[i].OutOfScope = !s.view.OwnerOf(d.ID.Endpoint).MayHave(d, messages[d.Message])
		if m := messages[d.Message]; m != nil {
			shown[i].MessageID = m.ID
		}
	}
	return shown, nil
}

func showDelivery(d *domain.Delivery, history []*domain.Event, bodies map[domain.BodyID][]byte) Delivery {
	shown := Delivery{
		ID: d.ID.String(), Endpoint: d.ID.Endpoint, Event: d.Event, Position: d.ID.Position, Queue: d.Queue, State: d.State,
		Test: d.Test, RequestedAt: d.RequestedAt, NextAttemptAt: d.DueAt, Attempts: []DeliveryAttempt{},
	}
	for _, e := range history {
		switch data := e.Data.(type) {
		case *domain.DeliveryAttempted:
			shown.Error = string(bodies[domain.BodyAt(e.Position, domain.ErrorSlot)])
			shown.Attempts = append(shown.Attempts, DeliveryAttempt{
				Time: e.Time, Status: data.Status, Error: shown.Error, DurationMS: data.DurationMS, Batch: data.Batch,
				Reply: string(bodies[domain.BodyAt(e.Position, domain.ReplySlot)]),
			})
		case *domain.DeliveryAcknowledged:
			shown.Error = ""
		case *domain.DeliveryExpired:
			shown.Error = data.Cause
		}
	}
	return shown
}
