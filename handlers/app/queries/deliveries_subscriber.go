package queries

import (
	"cmp"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections/lists"
)

var deliveryStates = []domain.DeliveryState{domain.DeliveryPending, domain.Delivered, domain.DeliveryFailed}

// subscriberDeliveries lists a subscriber's deliveries. It reads its endpoints one by one, and each state by state as the index
// has them, so that neither the cost nor a cursor depends on the deliveries of others.
func (s *snapshot) subscriberDeliveries(caller *domain.Caller, f DeliveryFilter, page DeliveryPage) (rows []*domain.Delivery, err error) {
	filter := lists.DeliveryFilter{After: caller.StoredDeliveryID(page.After), Ascending: page.Ascending}
	filter.EventsAfter, err = f.eventsAfter(s.reader)
	if err != nil {
		return nil, err
	}
	if len(f.Queues) > 0 {
		known := caller.Subscriber.Queues
		filter.Queues, err = resolveNames("queue", f.Queues, func(name string) (string, error) { return matchName("queue", name, known) })
		if err != nil {
			return nil, err
		}
	}
	if f.Message != "" {
		// A message that does not exist is answered like one that it has no delivery of.
		m, err := s.view.MessageAt(f.Message.Seq())
		if err != nil || m == nil || m.ID != f.Message {
			return nil, err
		}
		filter.Message = m.Seq
	}
	states := deliveryStates
	if f.State != "" {
		states = []domain.DeliveryState{f.State}
	}

	limit := page.limit() + 1
	for _, endpoint := range s.listedEndpoints(caller, f.Endpoint) {
		filter.Endpoint = endpoint.Name
		filter.Since = endpoint.Since
		for _, filter.State = range states {
			found, err := lists.Deliveries(s.reader, filter, limit)
			if err != nil {
				return nil, err
			}
			rows = firstDeliveries(append(rows, found...), page.Ascending, limit)
		}
	}
	return rows, nil
}

// listedEndpoints returns the subscriber's endpoint of a name, even if it is deleted, or without a name all that it has now.
func (s *snapshot) listedEndpoints(caller *domain.Caller, name string) (endpoints []*domain.EndpointState) {
	own := s.view.EndpointsOf(caller.Subscriber.Name)
	if name != "" {
		name = s.queries.Hub.Directory().NameOfDeliveries(caller.StoredEndpoint(name), own)
	}
	for _, endpoint := range own {
		wanted := endpoint.Name == name || name == "" && endpoint.Created != nil
		if wanted && caller.Subscriber.Owns(endpoint) {
			endpoints = append(endpoints, endpoint)
		}
	}
	return endpoints
}

func firstDeliveries(rows []*domain.Delivery, ascending bool, limit int) []*domain.Delivery {
	slices.SortFunc(rows, func(a, b *domain.Delivery) int {
		return cmp.Or(cmp.Compare(a.ID.Position, b.ID.Position), cmp.Compare(a.ID.Endpoint, b.ID.Endpoint))
	})
	if !ascending {
		slices.Reverse(rows)
	}
	return rows[:min(limit, len(rows))]
}

// showDeliveriesTo is showDeliveries with the caller's own names. To a subscriber, one that has left its scope says only that it was there.
func (s *snapshot) showDeliveriesTo(caller *domain.Caller, deliveries []*domain.Delivery) ([]Delivery, error) {
	shown, err := s.showDeliveries(deliveries)
	if err != nil || caller.Subscriber == nil {
		return shown, err
	}
	for i, d := range deliveries {
		shown[i].ID = caller.ShownDeliveryID(d.ID).String()
		shown[i].Endpoint = caller.ShownEndpoint(d.ID.Endpoint)
		if !shown[i].OutOfScope {
			continue
		}
		shown[i].Queue = ""
		shown[i].MessageID = ""
		shown[i].Attempts = []DeliveryAttempt{}
		if shown[i].Error != "" {
			shown[i].Error = domain.ErrOutOfScope.Detail
		}
	}
	return shown, nil
}
