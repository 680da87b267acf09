package processor

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/handlers/config"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
)

// stallMonitor records the changes in a queue that no command announces: it stalls, flows again,
// or has room again. Only the monitor goroutine may use it.
type stallMonitor struct {
	store       *eventstore.Store
	writer      *state.Writer
	definitions *config.Current
	logger      *slog.Logger

	// The last check that succeeded saw this log and these definitions.
	checked    eventstore.TimedHead
	checkedFor *config.Definitions
	// quietUntil has, for each queue, the time before which it cannot change without an event.
	quietUntil map[string]domain.Time
}

// eventsPerQueue is about how many events can be looked through for the cost of checking one queue.
const eventsPerQueue = 50

// check reads the queues without the log's lock, and takes it only to record a change.
func (s *stallMonitor) check(ctx context.Context) error {
	reader := s.store.Reader(ctx)
	head, err := s.store.ReadTimedHead(reader)
	if err != nil {
		return err
	}
	defs := s.definitions.Load()
	queues, err := s.dueQueues(reader, defs, head)
	if err != nil {
		return err
	}

	seen := make([]*domain.QueueState, len(queues))
	err = state.QueryMessages(reader, func(view *state.State) error {
		for i, queue := range queues {
			seen[i] = view.Queue(queue.Name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.checkedFor = nil
	for i, queue := range queues {
		if err := s.checkQueue(ctx, reader, queue, seen[i], head.Now); err != nil {
			return err
		}
	}
	s.checked = head
	s.checkedFor = defs
	return nil
}

// dueQueues returns the queues that may have changed since the last check, by an event or by time.
func (s *stallMonitor) dueQueues(reader sqldb.Reader, defs *config.Definitions, head eventstore.TimedHead) ([]*domain.Queue, error) {
	events := head.Position - s.checked.Position
	wentBack := events < 0 || head.Now < s.checked.Now
	if defs != s.checkedFor || wentBack || events > eventsPerQueue*int64(len(defs.Queues)) {
		s.quietUntil = map[string]domain.Time{}
	} else if events > 0 {
		touched, err := sqldb.Select(reader, sqldb.Value[string],
			"SELECT DISTINCT queue FROM events WHERE position > $1 AND position <= $2", s.checked.Position, head.Position)
		if err != nil {
			return nil, err
		}
		for _, name := range touched {
			delete(s.quietUntil, name)
		}
	}
	return slices.DeleteFunc(slices.Clone(defs.Queues), func(queue *domain.Queue) bool { return head.Now < s.quietUntil[queue.Name] }), nil
}

func (s *stallMonitor) checkQueue(ctx context.Context, reader sqldb.Reader, queue *domain.Queue, seen *domain.QueueState, now domain.Time) error {
	var oldest lists.OldestQueued
	if seen.Counts.Queued > 0 {
		var err error
		oldest, err = lists.ReadOldestQueued(reader, queue.Name, now)
		if err != nil {
			return err
		}
	}
	s.quietUntil[queue.Name] = domain.Never
	if seen.Counts.Queued > 0 && !seen.Stalled {
		// A message that is scheduled begins to wait no earlier than now.
		s.quietUntil[queue.Name] = cmp.Or(oldest.Since, now).Add(queue.StallAfter)
	}
	event := seen.Monitor(queue, oldest.ID, oldest.Since, now)
	if event == nil {
		return nil
	}

	err := s.writer.Do(ctx, func(g *state.Group) error {
		current := g.View.Queue(queue.Name)
		// Another node may have recorded the same change since it was read.
		if current.StreamVersion == seen.StreamVersion {
			g.Append(domain.System, current.Record(event))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if _, stalled := event.(*domain.QueueStalled); stalled {
		s.logger.Warn("a message has waited longer than its queue's stall_after", "queue", queue.Name, "message", oldest.ID, "since", oldest.Since.Std())
	}
	return nil
}
