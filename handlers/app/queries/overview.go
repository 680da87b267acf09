package queries

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections/charts"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
)

// StoreStatus is the end of the log, and the number of Failed messages that a caller can see.
type StoreStatus struct {
	Position int64
	Now      domain.Time
	Failed   int64
	// Purged is set if any of those queues has had messages purged.
	Purged bool
}

// StoreStatus is cheap enough for every page of the console: it reads no message.
func (q *Queries) StoreStatus(ctx context.Context, caller *domain.Caller) (StoreStatus, error) {
	return inSnapshot(ctx, q, func(s *snapshot) (StoreStatus, error) {
		status := StoreStatus{Position: s.head.Position, Now: s.head.Now}
		for name, queue := range s.view.Queues() {
			if caller.May(domain.Read, name) {
				status.Failed += queue.Counts.Failed
				status.Purged = status.Purged || queue.Purged > 0
			}
		}
		return status, nil
	})
}

// RemovedQueue has left the config, and still has messages.
type RemovedQueue struct {
	Name   string
	Counts domain.Counts
	// Stats has only the blocked keys and the oldest message.
	Stats Stats
}

// RemovedQueues lists those that the caller may read, by name.
func (q *Queries) RemovedQueues(ctx context.Context, caller *domain.Caller) ([]RemovedQueue, error) {
	return inSnapshot(ctx, q, func(s *snapshot) (removed []RemovedQueue, _ error) {
		for _, name := range slices.Sorted(maps.Keys(s.view.Queues())) {
			queue := s.view.Queue(name)
			if s.defs.Queue(name) != nil || !caller.May(domain.Read, name) || queue.Counts == (domain.Counts{}) {
				continue
			}
			oldest, err := lists.ReadOldestQueued(s.reader, name, s.head.Now)
			if err != nil {
				return nil, err
			}
			stats := Stats{BlockedKeys: queue.Blocking, OldestQueued: oldest.ID}
			if oldest.ID != "" {
				stats.OldestQueuedSeconds = s.head.Now.Sub(oldest.Since).Seconds()
			}
			removed = append(removed, RemovedQueue{Name: name, Counts: queue.Counts, Stats: stats})
		}
		return removed, nil
	})
}

// Traffic is what happened within one step of a chart.
type Traffic = charts.Traffic

// Traffic counts arrivals and outcomes in the latest steps of time, in the named queues or else all that the caller may read.
func (q *Queries) Traffic(ctx context.Context, caller *domain.Caller, queues []string, step time.Duration, steps int) ([]Traffic, error) {
	return inSnapshot(ctx, q, func(s *snapshot) ([]Traffic, error) {
		resolved, err := s.resolveQueues(caller, queues)
		if err != nil {
			return nil, err
		}
		return charts.ReadTraffic(s.reader, resolved, s.head.Now, step, steps)
	})
}

// Blocker is a Failed message that holds its key.
type Blocker struct {
	Message
	Backlog Backlog
}

// Blockers returns some of the messages that hold a key, oldest first.
func (q *Queries) Blockers(ctx context.Context, caller *domain.Caller, limit int) ([]Blocker, error) {
	return inSnapshot(ctx, q, func(s *snapshot) ([]Blocker, error) {
		var seqs []int64
		for _, name := range slices.Sorted(maps.Keys(s.view.Queues())) {
			if caller.May(domain.Read, name) {
				heads, err := lists.Blockers(s.reader, name, limit)
				if err != nil {
					return nil, err
				}
				seqs = append(seqs, heads...)
			}
		}
		slices.Sort(seqs)
		return s.showBlockers(caller, seqs[:min(limit, len(seqs))])
	})
}

func (s *snapshot) showBlockers(caller *domain.Caller, seqs []int64) ([]Blocker, error) {
	found, err := state.ReadMessages(s.reader, seqs...)
	if err != nil {
		return nil, err
	}
	var messages []*domain.Message
	for _, seq := range seqs {
		if m := found[seq]; m != nil {
			messages = append(messages, m)
		}
	}
	shown, err := s.showMessages(caller, messages)
	if err != nil {
		return nil, err
	}
	blockers := make([]Blocker, len(messages))
	for i, m := range messages {
		blockers[i].Message = shown[i]
		blockers[i].Backlog, err = s.backlog(m)
		if err != nil {
			return nil, err
		}
	}
	return blockers, nil
}

// LogETag is for If-Match on a change of the checkpoint key, and on the record of a restore.
func (q *Queries) LogETag(ctx context.Context) (string, error) {
	return inSnapshot(ctx, q, func(s *snapshot) (string, error) { return s.view.Log().Version().ETag(), nil })
}
