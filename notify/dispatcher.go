package notify

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/state"
)

const (
	// pollInterval bounds the dispatcher's wait, so that a missed signal or a changed clock delays no delivery for long.
	pollInterval = time.Second
	// A pause between these bounds keeps the dispatcher from reading the log after every commit.
	minDispatchPause = 10 * time.Millisecond
	maxDispatchPause = 50 * time.Millisecond
	// sweepInterval is how often the dispatcher looks at all endpoints, and expires overdue deliveries.
	sweepInterval = time.Minute
)

// Run delivers until stopping ends. It then waits for the requests in flight, which are canceled when hardStop ends.
// The goroutine that calls it is the dispatcher goroutine.
func (h *Hub) Run(stopping, hardStop context.Context) {
	d := &dispatcher{hub: h, stopping: stopping, hardStop: hardStop}
	defer d.running.Wait()
	h.writer.SetCommitHook(func(commit *state.Committed) {
		h.recent.add(commit)
		h.senders.handOver(commit)
	})
	defer h.writer.SetCommitHook(nil)
	for stopping.Err() == nil {
		changed := h.store.Changed()
		began := time.Now()
		if err := d.dispatch(); err != nil {
			h.logError("the endpoints could not be read", err)
		}

		eventstore.Sleep(stopping, pauseAfterRound(time.Since(began)))
		select {
		case <-changed:
		case <-time.After(pollInterval):
		case <-stopping.Done():
		}
	}
}

// pauseAfterRound is longer after a slow round, which shows a distant database or busy cores.
func pauseAfterRound(took time.Duration) time.Duration {
	return min(max(8*took, minDispatchPause), maxDispatchPause)
}

// dispatcher keeps one sender running for each endpoint that is assigned to this node.
// Only the dispatcher goroutine may use it.
type dispatcher struct {
	hub *Hub
	// When stopping ends, no more deliveries start. When hardStop ends, those in flight are canceled.
	stopping, hardStop context.Context
	// running counts the sender goroutines.
	running sync.WaitGroup

	// requested are the assignments, one for each endpoint, that the node asks for. It last did so at claimedAt.
	requested []string
	claimedAt time.Time

	// seen is the end of the log in the last round that succeeded, and seenAt is when that was.
	seen   eventstore.TimedHead
	seenAt time.Time
	// sweptFor are the definitions of the last sweep. expiredAt is the store's time when overdue deliveries were last expired.
	sweptFor  *domain.Definitions
	expiredAt domain.Time
}

// assignmentOf returns the name under which an endpoint is assigned to a node.
func assignmentOf(endpoint string) string { return domain.EndpointStream + endpoint }

// dispatch is one round of the dispatcher's loop. It wakes the senders and the waiting reads that the new events concern.
// Unless it has to sweep, it does not look at the other endpoints.
func (d *dispatcher) dispatch() error {
	r := d.hub.store.Reader(d.stopping)
	head, err := d.hub.store.ReadTimedHead(r)
	if err != nil {
		return err
	}
	readAt := time.Now()
	changes, known, err := d.changesUntil(r, head.Head)
	if err != nil {
		return err
	}

	// A sender sleeps until its next delivery is due, which is too long if the store's clock has jumped ahead.
	clockJumped := (head.Now.Sub(d.seen.Now) - readAt.Sub(d.seenAt)).Abs() > domain.ClockTolerance
	otherEndpoints := changes.CreatedOrDeleted || d.sweptFor != d.hub.definitions()
	expiryDue := head.Now.Sub(d.expiredAt).Abs() >= sweepInterval
	d.hub.senders.notice(changes.Latest)
	d.hub.pulls.wake(maps.Keys(changes.Latest))
	if !known || clockJumped || changes.Erased {
		d.hub.senders.dropHandoffs(head.Position)
	}
	if !known || changes.Erased || expiryDue {
		d.hub.recent.clear()
	}
	switch {
	case !known || clockJumped || otherEndpoints || changes.Erased || expiryDue:
		err = d.sweep(r, head.Now, expiryDue)
	case time.Since(d.claimedAt) >= min(pollInterval, d.hub.node.Lease()/5):
		err = d.claimEndpoints()
	}
	if err != nil {
		return err
	}
	d.seen = head
	d.seenAt = readAt
	return nil
}

// changesUntil returns what has happened to the endpoints since the last round. That is not known at the start, or after a restore.
func (d *dispatcher) changesUntil(r sqldb.Reader, head eventstore.Head) (changes state.EndpointChanges, known bool, err error) {
	if d.seenAt.IsZero() {
		return changes, false, nil
	}
	if bytes.Equal(head.Hash, d.seen.Hash) {
		return changes, true, nil
	}
	known, err = eventstore.HasHead(r, d.seen.Head)
	if err != nil || !known {
		return changes, false, err
	}
	changes, err = state.ReadEndpointChanges(r, d.seen.Position, head.Position)
	return changes, true, err
}

// sweep reads all endpoints, starts and stops senders, and wakes each one that has work.
func (d *dispatcher) sweep(r sqldb.Reader, now domain.Time, expire bool) error {
	defs := d.hub.definitions()
	view, err := state.Read(r)
	if err != nil {
		return err
	}
	d.requested = nil
	var busy []string
	for _, e := range d.hub.Directory().All(view.Endpoints()) {
		if e.Kind != domain.PullEndpoint {
			d.requested = append(d.requested, assignmentOf(e.Name))
		}
		if endpoint := view.Endpoint(e.Name); endpoint.Counts.Pending > 0 && !endpoint.Held() {
			busy = append(busy, e.Name)
		}
	}
	d.hub.senders.wake(slices.Values(busy))
	d.hub.pulls.wake(slices.Values(busy))
	if err := d.claimEndpoints(); err != nil {
		return err
	}
	d.sweptFor = defs
	if !expire {
		return nil
	}
	d.expiredAt = now
	return d.hub.expireOverdue(d.stopping, view, now)
}

// claimEndpoints renews the node's assignments, and keeps a sender running for each that it has.
func (d *dispatcher) claimEndpoints() error {
	assignments, err := d.hub.node.ClaimAssignments(d.stopping, d.requested)
	if err != nil {
		return err
	}
	d.claimedAt = time.Now()

	senders := d.hub.senders
	senders.mu.Lock()
	defer senders.mu.Unlock()
	assigned := make(map[string]bool, len(assignments))
	for _, assignment := range assignments {
		name := strings.TrimPrefix(assignment, domain.EndpointStream)
		assigned[name] = true
		if senders.byName[name] == nil {
			senders.byName[name] = d.startSender(name)
		}
	}
	for name, s := range senders.byName {
		if !assigned[name] {
			s.stop()
			delete(senders.byName, name)
		}
	}
	return nil
}

func (d *dispatcher) startSender(endpoint string) *sender {
	stopping, stop := context.WithCancel(d.stopping)
	s := newSender(d.hub, endpoint, stop)
	d.running.Go(func() { s.run(stopping, d.hardStop) })
	return s
}

// senderSet holds the senders that run on this node.
type senderSet struct {
	// mu guards byName. Only the dispatcher goroutine changes it; the writer and an operator's request read it.
	mu     sync.Mutex
	byName map[string]*sender
}

// wake wakes the senders of those of the endpoints that have one on this node.
func (set *senderSet) wake(endpoints iter.Seq[string]) {
	set.mu.Lock()
	defer set.mu.Unlock()
	for endpoint := range endpoints {
		if s := set.byName[endpoint]; s != nil {
			s.wake()
		}
	}
}

// notice passes on to the senders on this node where the log has news of their endpoints.
func (set *senderSet) notice(latest map[string]int64) {
	set.mu.Lock()
	defer set.mu.Unlock()
	for endpoint, position := range latest {
		if s := set.byName[endpoint]; s != nil {
			s.notice(position)
		}
	}
}

// dropHandoffs makes the senders distrust what was handed over up to a position.
func (set *senderSet) dropHandoffs(through int64) {
	set.mu.Lock()
	defer set.mu.Unlock()
	for _, s := range set.byName {
		s.newsAt.Store(through + 1)
		s.handoff.Store(nil)
	}
}

// expedite makes an endpoint's sender, if it runs on this node, try at once, even if its breaker is open.
func (set *senderSet) expedite(endpoint string) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if s := set.byName[endpoint]; s != nil {
		s.expedited.Store(true)
		s.wake()
	}
}
