package notify

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
)

// A sender with many requests in flight pauses before it reads, so that one read serves many deliveries:
// every read has to skip all those in flight.
const (
	pauseStep       = 32
	pausePerRequest = 25 * time.Microsecond
)

// untilWoken is the wait of a sender that has nothing to do until a request ends, or the log has news of its endpoint.
const untilWoken = time.Duration(-1)

// sender sends one endpoint's deliveries. Each endpoint has its own sender and connections, so one that hangs delays no other.
// Only the first deliveries are in memory. The sender goroutine (run) starts a delivery goroutine (deliver) for each.
type sender struct {
	// These never change, and any goroutine may use them.
	hub      *Hub
	endpoint string
	stop     context.CancelFunc
	woken    chan struct{}
	results  chan attemptResult

	// expedited is set by an operator's request, and cleared by the sender goroutine, which then ends the breaker's pause.
	expedited atomic.Bool
	// pendingBackOffs counts the replies that ask to back off and that the sender goroutine has not collected yet.
	// A read may have missed their effect, so no request starts meanwhile. Delivery goroutines add, and the sender goroutine subtracts.
	pendingBackOffs atomic.Int32

	// handoff is from the last commit of this node that changed the endpoint, or nil. Only the writer goroutine sets one; any may drop it.
	handoff atomic.Pointer[handoff]
	// newsAt is set by the dispatcher goroutine. A handoff from before that position is out of date.
	newsAt atomic.Int64
	// handoffSize is set by the sender goroutine, from its endpoint's settings.
	handoffSize atomic.Int64

	// Only the sender goroutine may use the rest. A delivery goroutine is given the connection that it starts with.
	connection *connection
	breaker    domain.DeliveryBreaker
	// resetAt is the endpoint's ResetAt when the breaker was last reset.
	resetAt  int64
	lastSent time.Time
	// nextBatchCheck is when a batch that waits for a retry is read again.
	nextBatchCheck time.Time
	// inFlight holds the ordering key of each delivery whose result has not been collected. Of a batch it holds the first.
	inFlight map[domain.DeliveryID]string
	ahead    readAhead
}

// attemptResult is what a delivery goroutine hands back to the sender goroutine.
type attemptResult struct {
	id domain.DeliveryID
	// reply is nil if nothing was recorded.
	reply *domain.DeliveryReply
	// appended is set if the log has the attempt.
	appended bool
	// backOff is set if the attempt counts in pendingBackOffs.
	backOff bool
}

func newSender(h *Hub, endpoint string, stop context.CancelFunc) *sender {
	return &sender{
		hub: h, endpoint: endpoint, stop: stop,
		woken: make(chan struct{}, 1), results: make(chan attemptResult, 256), inFlight: map[domain.DeliveryID]string{},
	}
}

// wake makes the sender look for due deliveries. It never blocks, and any goroutine may call it.
func (s *sender) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

// run is the sender goroutine. It returns once stopping has ended and no request is in flight.
func (s *sender) run(stopping, hardStop context.Context) {
	for stopping.Err() == nil {
		if s.handoff.Load() == nil {
			eventstore.Sleep(stopping, pauseBeforeRead(len(s.inFlight)))
		}
		// Results are collected before the read, so that the read sees what they recorded.
		for len(s.results) > 0 {
			s.collect(<-s.results)
		}

		wait, err := s.startDue(stopping, hardStop)
		if err != nil {
			s.hub.logError("deliveries could not be started", err, "endpoint", s.endpoint)
			wait = pollInterval
		}

		var timer <-chan time.Time
		if wait != untilWoken {
			timer = time.After(wait)
		}
		select {
		case result := <-s.results:
			s.collect(result)
		case <-s.woken:
		case <-timer:
		case <-stopping.Done():
		}
	}

	for len(s.inFlight) > 0 {
		s.collect(<-s.results)
	}
	s.ahead.running.Wait()
	s.connection.close()
}

// pauseBeforeRead lets the results of many requests gather, so that one read serves them all.
func pauseBeforeRead(inFlight int) time.Duration {
	roundedDown := inFlight - inFlight%pauseStep
	return time.Duration(roundedDown) * pausePerRequest
}

// collect frees a finished delivery's slot, and shows its reply to the breaker.
func (s *sender) collect(result attemptResult) {
	delete(s.inFlight, result.id)
	if !result.appended {
		// No commit has replaced the handoff, which would offer the delivery again.
		s.handoff.Store(nil)
	}
	if result.backOff {
		s.pendingBackOffs.Add(-1)
	}
	if result.reply != nil {
		s.breaker.Observe(result.reply, s.connection.endpoint.Delays, time.Now())
	}
}

// startDue starts the deliveries that may start now, and returns how long until more may.
func (s *sender) startDue(stopping, hardStop context.Context) (time.Duration, error) {
	due, err := s.findDue(stopping)
	if err != nil {
		return 0, err
	}

	c := s.connection
	if due.batch != nil {
		s.inFlight[due.deliveries[0].ID] = ""
		s.lastSent = time.Now()
		go func() { s.results <- s.deliverBatch(hardStop, c, due) }()
		return due.wait, nil
	}
	reads := s.takeReads(hardStop, due)
	for i, d := range due.deliveries {
		s.inFlight[d.ID] = d.OrderingKey
		s.lastSent = time.Now()
		go func() {
			source := reads[i](d.ID)
			result := s.deliver(hardStop, c, d, source, due.position)
			s.results <- result
		}()
	}
	s.readAhead(hardStop, due)
	return due.wait, nil
}

// deliver makes one attempt and records it. It runs on a delivery goroutine.
func (s *sender) deliver(ctx context.Context, c *connection, d *domain.Delivery, source *payloadSource, startPosition int64) attemptResult {
	reply, err := c.attempt(ctx, d, source)
	if err != nil {
		s.pauseAfterError(ctx, d.ID, err)
		return attemptResult{id: d.ID}
	}
	return s.conclude(ctx, d.ID, &recordAttempt{sent: []*domain.Delivery{d}, delays: c.endpoint.Delays, reply: reply, startPosition: startPosition, sender: s})
}

// conclude records an attempt. id is the delivery by which it is in flight.
func (s *sender) conclude(ctx context.Context, id domain.DeliveryID, attempt *recordAttempt) attemptResult {
	result := attemptResult{id: id, backOff: attempt.reply.AsksToBackOff()}
	if result.backOff {
		s.pendingBackOffs.Add(1)
	}
	if err := s.hub.record(ctx, attempt); err != nil {
		s.pauseAfterError(ctx, id, err)
		return result
	}
	result.reply = attempt.reply
	result.appended = attempt.state != ""
	return result
}

// pauseAfterError keeps a delivery in flight for a while: nothing was recorded, so it would be sent again at once.
func (s *sender) pauseAfterError(ctx context.Context, id domain.DeliveryID, err error) {
	s.hub.logError("a delivery could not be recorded", err, "delivery", id.String())
	eventstore.Sleep(ctx, pollInterval)
}
