package notify

import (
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/projections/state"
)

const (
	// maxHandoffAge bounds how long a sender may start requests without a look at the store, which other nodes may have changed.
	maxHandoffAge = 250 * time.Millisecond
	// freshHandoffAge is how long a handoff is as good as a query that has just returned, so that a request starts without any.
	freshHandoffAge = 50 * time.Millisecond
)

// handoff is an endpoint's backlog right after a commit of this node. It spares the sender the reads that would tell it the same.
// It never changes.
type handoff struct {
	*state.Backlog
	// head is the end of that commit, and madeAt is when the writer handed it over.
	head   eventstore.TimedHead
	madeAt time.Time
	// size is the count that the backlog was made for.
	size int
	// assigned is set if that commit has found the endpoint assigned to this node.
	assigned bool
}

func (h *handoff) fresh() bool { return time.Since(h.madeAt) < freshHandoffAge }

// handoffSizeFor returns how much of its backlog an endpoint's sender looks at: what is in flight, and what it reads ahead.
// It is zero for batches and digests, for which a handoff is of no use.
func handoffSizeFor(endpoint *domain.Endpoint) int {
	if endpoint.Batches() {
		return 0
	}
	return endpoint.Concurrency + aheadCount(endpoint.Concurrency) + 1
}

// handOver gives the senders what a commit has done to their endpoints. It runs on the writer goroutine, before the commit's
// commands have their results. So a sender that has a delivery's result never has a handoff from before that was recorded.
func (set *senderSet) handOver(commit *state.Committed) {
	view := commit.View
	now := time.Now()
	set.mu.Lock()
	defer set.mu.Unlock()
	for endpoint := range view.ChangedEndpoints() {
		s := set.byName[endpoint]
		if s == nil {
			continue
		}
		var backlog *state.Backlog
		size := int(s.handoffSize.Load())
		if size > 0 {
			backlog = view.Backlog(endpoint, size)
		}
		if backlog == nil {
			// The dispatcher wakes it, once for many commits.
			s.handoff.Store(nil)
			continue
		}
		assigned := s.hub.assignments.confirmed(view.Reader(), endpoint)
		s.handoff.Store(&handoff{Backlog: backlog, head: commit.Head, madeAt: now, size: size, assigned: assigned})
		s.wake()
	}
}

// notice tells the sender that the log has news of its endpoint at a position. It wakes it unless the writer has handed that over.
// Only the dispatcher goroutine may call it.
func (s *sender) notice(position int64) {
	s.newsAt.Store(position)
	if h := s.handoff.Load(); h == nil || h.head.Position < position {
		s.wake()
	}
}

// usableHandoff returns the latest handoff, or nil if the sender has to read the store. It runs on the sender goroutine.
func (s *sender) usableHandoff() *handoff {
	h := s.handoff.Load()
	switch {
	case h == nil || h.head.Position < s.newsAt.Load():
		return nil
	case !s.isConnectedFor(h.Endpoint) || s.connection.endpoint.Batches():
		// Secrets and batches have to be read in one snapshot with the endpoint's state.
		return nil
	case h.size < handoffSizeFor(s.connection.endpoint):
		return nil
	case h.Endpoint.Counts.Pending > 0 && time.Since(h.madeAt) > maxHandoffAge:
		return nil
	}
	return h
}
