package processor

import (
	"math/rand/v2"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections"
)

// turn is the commit that let a message start.
type turn struct {
	seq      int64
	position int64
	at       domain.Time
}

// conclusion records an outcome, and confirms the bundle's next message. It can be repeated.
type conclusion struct {
	task    *task
	message *domain.Message
	turn    turn
	outcome domain.Outcome

	fact       domain.AttemptFact
	health     domain.TypeFact
	recordedAt int64
	// next is zero if the bundle has ended.
	next turn
}

func (c *conclusion) Size() int { return c.outcome.Size() }

func (c *conclusion) Need(view *projections.State) {
	view.NeedBundle(c.task.bundle)
	view.NeedMessage(c.message.Seq)
}

func (c *conclusion) Decide(g *projections.Group) error {
	c.fact, c.health, c.next = nil, nil, turn{}
	b, err := g.View.Bundle(c.task.bundle)
	if err != nil || b == nil || b.State != domain.BundleRunning {
		return err
	}
	m, err := g.View.MessageAt(c.message.Seq)
	if err != nil {
		return err
	}
	if b.Open(m) {
		c.record(g, m)
	}
	return c.goOn(g, b)
}

func (c *conclusion) record(g *projections.Group, m *domain.Message) {
	p := c.task.Processor
	policy, handler := p.Definitions.Policy(m.Queue, m.Type), g.View.Type(m.Type)
	c.fact = m.Conclude(&c.outcome, c.task.bundle, policy, handler, g.Now, rand.Float64())
	c.recordedAt = g.Next()
	p.settle(g, m, c.fact, policy)
	if c.health = handler.Observe(&c.outcome, c.turn.position, policy.Retry, g.Now); c.health != nil {
		if down, isDown := c.health.(*domain.HandlerDown); isDown {
			down.Message = m.ID
		}
		p.Hub.Append(g, domain.System, handler.Record(m.Queue, c.health), nil)
	}
}

// settle appends the end of an attempt, and what the queue's rule makes of a failure.
func (p *Processor) settle(g *projections.Group, m *domain.Message, fact domain.AttemptFact, policy domain.Policy) {
	p.Hub.Append(g, domain.System, m.Record(fact), m)
	if queue := g.View.Queue(m.Queue); m.State == domain.Failed && policy.OnFailure == domain.PauseOnFailure && !queue.Paused {
		p.Hub.Append(g, domain.System, queue.Record(&domain.QueuePaused{FailedMessage: m.ID}), nil)
	}
}

// goOn gives the next message its turn, or ends the bundle.
func (c *conclusion) goOn(g *projections.Group, b *domain.Bundle) error {
	run := b.RunOf(c.message.Lane)
	// After anything but a success, the rest of the run has to be claimed anew.
	giveUp := run >= 0 && (c.outcome.Verdict != domain.Succeeded || len(b.Runs[run].Released) > 0)
	after := c.message.Seq
	if giveUp {
		after = b.Runs[run].Messages[len(b.Runs[run].Messages)-1]
	}
	next, _, err := g.View.NextOpen(b, after)
	if err != nil {
		return err
	}
	if next == nil || !c.task.taking.Load() || g.View.Queue(b.Queue).Paused || g.View.Type(next.Type).Down() {
		g.Append(domain.System, b.Record(&domain.BundleFinished{}))
		return nil
	}
	if giveUp {
		_, err = release(g, b, nil, func(i int) bool { return i == run })
	}
	c.next, c.task.turnAt = turn{seq: next.Seq, position: g.Next() - 1, at: g.Now}, g.Now
	return err
}

// log tells the server log of what went wrong.
func (c *conclusion) log() {
	if c.fact != nil && c.outcome.Verdict == domain.Succeeded && c.health == nil {
		return
	}
	m := c.message
	logger := c.task.logger.With("queue", m.Queue, "type", m.Type, "message", m.ID)
	switch fact := c.fact.(type) {
	case nil:
		logger.Warn("an outcome came after its bundle had ended, and was not recorded", "bundle", c.task.bundle)
	case *domain.MessageRetrying:
		logger.Warn("an attempt failed and will be repeated", "attempt", fact.Number, "retry_at", fact.RetryAt.Std(), "error", c.outcome.ErrorText())
	case *domain.MessageFailed:
		logger.Error("a message failed", "attempt", fact.Number, "blocks_key", fact.Blocks, "error", c.outcome.ErrorText())
	case *domain.MessageAbandoned:
		logger.Warn("an attempt was cut off by the shutdown, and will be repeated")
	}
	switch c.health.(type) {
	case *domain.HandlerDown:
		logger.Warn("a handler is down; its messages wait, and use no attempts", "error", c.outcome.ErrorText())
	case *domain.HandlerRecovered:
		logger.Info("a handler is back")
	}
}
