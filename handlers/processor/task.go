package processor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/handlers/connectors"
	"github.com/waybill/waybill/projections"
)

const (
	// forced is the task number of the one attempt that an operator asked for.
	forced = 0
	// readAhead is how much content a task reads with one query, unless a single message has more.
	readAhead = 256 << 10
)

// task works off one bundle, a message at a time. The commit of each outcome says which is next.
type task struct {
	*Processor
	bundle domain.BundleID
	queue  string
	number int
	runs   int
	// messages are copies, as of the claim. Any later event takes a message out of the bundle.
	messages  []domain.Message
	claimedAt domain.Time
	suspect   bool
	// probes is the type that was down when its message was claimed, if any.
	probes string
	cancel context.CancelFunc
	done   chan struct{}

	// turnAt is when the running message got its turn. It is the writer's.
	turnAt domain.Time

	contents map[domain.BodyID][]byte
	held     int64
	// recordedAt is the position of the latest outcome, and err why one was not recorded.
	recordedAt int64
	err        error
}

// newTask appends the claim of some runs, and returns the task to launch once that is committed.
func (p *Processor) newTask(g *projections.Group, number int, runs [][]*domain.Message) *task {
	first := runs[0][0]
	t := &task{
		Processor: p, bundle: domain.BundleID(g.Next()), queue: first.Queue, number: number, runs: len(runs),
		claimedAt: g.Now, turnAt: g.Now, suspect: first.Suspect(), done: make(chan struct{}),
	}
	if g.View.Type(first.Type).Down() {
		t.probes = first.Type
	}
	count := 0
	for _, run := range runs {
		count += len(run)
	}
	t.messages = make([]domain.Message, 0, count)
	for _, run := range runs {
		for _, m := range run {
			t.messages = append(t.messages, *m)
		}
	}
	b := domain.Bundle{ID: t.bundle, Queue: t.queue}
	g.Append(domain.System, b.Record(domain.Claim(p.node.Name, number, runs)))
	return t
}

func (t *task) run(ctx context.Context) {
	defer t.forgetContents()
	rest, turn := t.messages, turn{position: int64(t.bundle), at: t.claimedAt}
	for {
		c := &conclusion{task: t, message: &rest[0], turn: turn, outcome: t.attempt(ctx, rest, turn.at)}
		if t.err = t.Writer.Persist(t.cutOff, c); t.err != nil {
			t.report("an outcome could not be recorded, so its message will run again", t.err)
			return
		}
		t.recordedAt = c.recordedAt
		c.log()
		next := slices.IndexFunc(rest, func(m domain.Message) bool { return m.Seq == c.next.seq })
		if next < 0 {
			return
		}
		rest, turn = rest[next:], c.next
	}
}

// attempt runs the first of the messages.
func (t *task) attempt(ctx context.Context, messages []domain.Message, now domain.Time) domain.Outcome {
	m := &messages[0]
	unfit := func(format string, args ...any) domain.Outcome {
		return domain.NewOutcome(domain.Unfit, domain.Output{Error: fmt.Sprintf(format, args...)}, 0)
	}
	switch {
	case m.Damaged:
		return unfit(domain.DamagedRow)
	case m.ExpiresAt != 0 && m.ExpiresAt <= now:
		return unfit("the message expired at %s, before it could be processed", m.ExpiresAt)
	}
	content, err := t.content(ctx, messages)
	switch {
	case ctx.Err() != nil:
		return interrupted("", 0)
	case err != nil:
		return unfit("the message's content cannot be read: %v", err)
	}
	return t.call(ctx, &connectors.Call{Message: m, Content: content, ContentType: m.Content.Type, Fence: t.bundle})
}

func (t *task) call(ctx context.Context, call *connectors.Call) domain.Outcome {
	timeout := t.Definitions.Policy(t.queue, call.Message.Type).Timeout
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	began := time.Now()
	reply := t.handlers[call.Message.Type].Handle(limited, call)
	switch {
	case reply.Verdict == domain.Succeeded:
	case ctx.Err() != nil:
		return interrupted(reply.Infolog, time.Since(began))
	case limited.Err() != nil && reply.Verdict != domain.Down:
		reply.Verdict, reply.Error = domain.TimedOut, fmt.Sprintf("timeout: the handler did not finish within %s", domain.Duration(timeout))
	}
	outcome := domain.NewOutcome(reply.Verdict, reply.Output, time.Since(began))
	outcome.RetryAfter = reply.RetryAfter
	return outcome
}

func interrupted(infolog string, took time.Duration) domain.Outcome {
	return domain.NewOutcome(domain.Interrupted, domain.Output{Error: "the server shut down before the handler finished", Infolog: infolog}, took)
}

// content returns that of the first message, and reads some of the others' with it.
func (t *task) content(ctx context.Context, messages []domain.Message) ([]byte, error) {
	wanted := messages[0].Content.Body
	if content, held := t.contents[wanted]; held {
		return content, nil
	}
	t.forgetContents()
	var ids []domain.BodyID
	size := 0
	for i := 0; i < len(messages) && (i == 0 || size+messages[i].Content.Size <= readAhead); i++ {
		ids, size = append(ids, messages[i].Content.Body), size+messages[i].Content.Size
	}
	if err := t.memory.Acquire(ctx, min(int64(size), contentInMemory)); err != nil {
		return nil, err
	}
	t.held = min(int64(size), contentInMemory)
	for {
		var err error
		if t.contents, err = eventstore.Bodies(t.Store.Reader(ctx), ids...); errors.Is(err, sqldb.ErrOutage) && eventstore.Sleep(ctx, recheck/2) {
			continue
		}
		content, found := t.contents[wanted]
		if err == nil && !found {
			err = errors.New("it is missing from the store")
		}
		return content, err
	}
}

func (t *task) forgetContents() {
	t.memory.Release(t.held)
	t.contents, t.held = nil, 0
}
