// Package scheduler acts on the ticks of queues' schedules and of jobs. Every node watches the
// clock; the log decides which of them was first, so each tick takes effect once.
//
// It is internal to Waybill.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/projections"
)

// Job sends a message on a schedule.
type Job struct {
	Name     string
	Schedule domain.Schedule
	// Draft names its queue.
	Draft commands.Draft
}

// Scheduler keeps a node's schedules.
type Scheduler struct {
	*commands.Commands
	Jobs   []Job
	Logger *slog.Logger
	// startedAt stands for the last tick of a queue that has had none.
	startedAt domain.Time
}

// Run acts on ticks until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	if len(s.Jobs) == 0 && !slices.ContainsFunc(s.Definitions.Queues, func(q *domain.Queue) bool { return q.Schedule.Next(1) != 0 }) {
		return
	}
	for wait := time.Duration(0); eventstore.Sleep(ctx, wait) && ctx.Err() == nil; {
		var err error
		if wait, err = s.tick(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, sqldb.ErrOutage) && !domain.IsKind(err, domain.Unavailable) {
			s.Logger.Error("a schedule could not be kept", "error", err)
		}
	}
}

// tick acts on what is due, and returns how long to wait.
func (s *Scheduler) tick(ctx context.Context) (time.Duration, error) {
	r := s.Store.Reader(ctx)
	view, err := projections.Read(r)
	if err != nil {
		return time.Second, err
	}
	head, err := eventstore.ReadHead(r)
	if err != nil {
		return time.Second, err
	}
	s.startedAt = cmp.Or(s.startedAt, head.Now)
	next := head.Now.Add(time.Second)
	for _, queue := range s.Definitions.Queues {
		last := cmp.Or(view.Queue(queue.Name).Tick, s.startedAt)
		if due := queue.Schedule.Next(last); due > head.Now {
			next = min(next, due)
		} else if due != 0 {
			err = errors.Join(err, s.startRun(ctx, queue))
		}
	}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		if last := lastTick(view, job); last == 0 || job.Schedule.Next(last) <= head.Now {
			err = errors.Join(err, s.fire(ctx, job))
		} else {
			next = min(next, job.Schedule.Next(last))
		}
	}
	return next.Sub(head.Now), err
}

func (s *Scheduler) startRun(ctx context.Context, queue *domain.Queue) error {
	return s.Writer.Do(ctx, func(g *projections.Group) error {
		state := g.View.Queue(queue.Name)
		if tick := queue.Schedule.Due(cmp.Or(state.Tick, s.startedAt), g.Now); tick != 0 {
			g.Append(domain.System, state.Record(&domain.QueueRunStarted{Tick: tick}))
		}
		return nil
	})
}

func lastTick(view *projections.State, job *Job) domain.Time {
	return view.Queue(job.Draft.Queue).Jobs[job.Name].Tick
}

// fire records a tick together with its message, or with the reason why it sent none.
func (s *Scheduler) fire(ctx context.Context, job *Job) error {
	p, unfit := s.Prepare(commands.System, &job.Draft)
	var skipped error
	err := s.Writer.Do(ctx, func(g *projections.Group) error {
		state, last := g.View.Queue(job.Draft.Queue), lastTick(g.View, job)
		fact := &domain.JobTicked{Job: job.Name, Tick: g.Now}
		if skipped = nil; last != 0 {
			if fact.Tick = job.Schedule.Due(last, g.Now); fact.Tick == 0 {
				return nil
			}
			if skipped = unfit; skipped == nil {
				fact.Message, skipped = send(g, p)
			}
		}
		if refusal := domain.AsRefusal(skipped); refusal != nil {
			fact.Skipped = refusal.Code
		} else if skipped != nil {
			return skipped
		}
		g.Append(domain.System, state.Record(fact))
		return nil
	})
	if err == nil && skipped != nil {
		s.Logger.Warn("a job sent no message", "job", job.Name, "cause", skipped)
	}
	return err
}

func send(g *projections.Group, p *commands.Prepared) (domain.MessageID, error) {
	fresh, err := commands.Admit(g.View, []*commands.Prepared{p})
	switch {
	case err != nil:
		return "", err
	case len(fresh) == 0:
		return "", domain.Refuse(domain.Conflict, "duplicate", "its type's dedupe takes the message for one that was sent before")
	}
	if err := g.View.Queue(p.Queue().Name).CheckRoom(p.Queue(), 1); err != nil {
		return "", err
	}
	return p.AppendTo(g, domain.System), nil
}
