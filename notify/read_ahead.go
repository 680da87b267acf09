package notify

import (
	"context"
	"sync"

	"github.com/waybill/waybill/domain"
)

const (
	// aheadPerRequest is below PayloadCopies, so what is read ahead takes less memory than the requests in flight may.
	aheadPerRequest = 8
	maxAhead        = 512
)

// readAhead has the sources of the deliveries that come next in a backlog, so that no request waits for the database.
// The source of a Pending delivery never changes, but for a subscriber's scope; so a subscriber's are not read ahead.
// Like the rest of this file, it belongs to the sender goroutine.
type readAhead struct {
	reads map[aheadKey]sourcesRead
	// started counts the deliveries that have started since the sender last looked ahead.
	started int
	running sync.WaitGroup
}

// aheadKey tells a delivery from one that had its position before a failover lost the end of the log.
type aheadKey struct {
	id          domain.DeliveryID
	requestedAt domain.Time
}

func aheadKeyOf(d *domain.Delivery) aheadKey { return aheadKey{d.ID, d.RequestedAt} }

// sourcesRead returns a delivery's source. As a rule it waits for one read of several, which its first caller makes. Any goroutine may call it.
type sourcesRead func(domain.DeliveryID) *payloadSource

// aheadCount returns how many deliveries an endpoint's sender reads ahead.
func aheadCount(concurrency int) int { return min(aheadPerRequest*concurrency, maxAhead) }

func (s *sender) newRead(ctx context.Context, deliveries []*domain.Delivery) sourcesRead {
	maxContent := s.connection.format.MaxContent
	all := sync.OnceValue(func() map[domain.DeliveryID]*payloadSource {
		return s.hub.reads.readSources(ctx, deliveries, maxContent)
	})
	return func(id domain.DeliveryID) *payloadSource { return all()[id] }
}

// earlierRead returns the source that the writer has handed over, or the read that was begun ahead, or nil.
func (s *sender) earlierRead(d *domain.Delivery) sourcesRead {
	if source := s.hub.recent.get(d, s.connection.format.MaxContent); source != nil {
		return func(domain.DeliveryID) *payloadSource { return source }
	}
	return s.ahead.reads[aheadKeyOf(d)]
}

// takeReads returns a read for each delivery that starts now. Those without an earlier one share a new one.
func (s *sender) takeReads(ctx context.Context, due dueDeliveries) []sourcesRead {
	// Since an older handoff another node may have erased a message, which only a new read would show.
	stillPending := due.handoff == nil || due.handoff.fresh()
	reads := make([]sourcesRead, len(due.deliveries))
	var unread []*domain.Delivery
	for i, d := range due.deliveries {
		if stillPending {
			reads[i] = s.earlierRead(d)
		}
		delete(s.ahead.reads, aheadKeyOf(d))
		if reads[i] == nil {
			unread = append(unread, d)
		}
	}
	if len(unread) == 0 {
		return reads
	}
	shared := s.newRead(ctx, unread)
	for i := range reads {
		if reads[i] == nil {
			reads[i] = shared
		}
	}
	return reads
}

// readAhead follows the start of some deliveries. Now and then it reads the sources of the next, and drops those that are no longer near their turn.
func (s *sender) readAhead(ctx context.Context, due dueDeliveries) {
	s.ahead.started += len(due.deliveries)
	if owner, _ := domain.SplitEndpointName(s.endpoint); owner != "" || due.handoff == nil {
		return
	}
	concurrency := s.connection.endpoint.Concurrency
	if s.ahead.started < concurrency {
		return
	}
	s.ahead.started = 0

	reads := map[aheadKey]sourcesRead{}
	var unread []*domain.Delivery
	for _, d := range due.handoff.Next(false, s.startedPositions(), aheadCount(concurrency)) {
		if read := s.earlierRead(d); read != nil {
			reads[aheadKeyOf(d)] = read
		} else {
			unread = append(unread, d)
		}
	}
	s.ahead.reads = reads
	// While most have been read, a later read serves more.
	if len(unread) == 0 || len(unread) < len(reads) {
		return
	}
	read := s.newRead(ctx, unread)
	for _, d := range unread {
		reads[aheadKeyOf(d)] = read
	}
	s.ahead.running.Go(func() { read(unread[0].ID) })
}

// startedPositions returns the positions of the deliveries in flight.
func (s *sender) startedPositions() []int64 {
	started := make([]int64, 0, len(s.inFlight))
	for id := range s.inFlight {
		started = append(started, id.Position)
	}
	return started
}
