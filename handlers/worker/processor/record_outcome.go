package processor

import (
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/commands"
	"github.com/waybill/waybill/handlers/worker/stages"
	"github.com/waybill/waybill/projections/state"
)

// recordOutcome is the command that records the outcome of an attempt, and starts the bundle's next
// message or ends the bundle. It is idempotent, so it may be submitted again after a commit whose
// result is unknown.
type recordOutcome struct {
	// The task goroutine sets these fields before it submits the command.
	task     *task
	start    attemptStart
	messages []*domain.Message
	results  []stages.Result
	// content is that of the first message, or nil.
	content []byte
	// likelyNext is the Seq of the message to prefetch, or zero.
	likelyNext int64

	// The writer goroutine sets these fields. The task goroutine may read them once the command has succeeded.
	// event is that of the first message. It is nil if the outcome came too late to count, or if the attempt goes on elsewhere.
	event            domain.AttemptEvent
	late             bool
	healthChanges    []domain.Change
	recordedPosition int64
	// next is zero if the bundle has ended.
	next      attemptStart
	successor *task
}

// Size implements eventstore.Sizer.
func (c *recordOutcome) Size() int { return sizeOfResults(c.results) }

func sizeOfResults(results []stages.Result) (size int) {
	for i := range results {
		size += results[i].Outcome.Size()
		for _, followUp := range results[i].FollowUps {
			size += followUp.Size()
		}
		for _, recipient := range results[i].Recipients {
			size += recipient.Outcome.Size()
		}
	}
	return size
}

// Prefetch implements eventstore.Command.
func (c *recordOutcome) Prefetch(view *state.State) {
	view.PrefetchBundle(c.task.claim.Bundle)
	if c.likelyNext != 0 {
		view.PrefetchMessage(c.likelyNext)
	}
	prefetchResults(view, c.results)
}

func prefetchResults(view *state.State, results []stages.Result) {
	for i := range results {
		view.PrefetchMessage(results[i].Message.Seq)
		for _, followUp := range results[i].FollowUps {
			commands.Prefetch(view, followUp)
		}
	}
}

// Decide implements eventstore.Command.
func (c *recordOutcome) Decide(g *state.Group) error {
	c.event = nil
	c.late = true
	c.healthChanges = nil
	c.next = attemptStart{}
	c.successor = nil

	b, err := g.View.Bundle(c.task.claim.Bundle)
	if err != nil {
		return err
	}
	if !b.IsRunning() {
		return nil
	}
	if c.content != nil {
		g.LendBody(c.messages[0].Content.Body, c.content)
	}
	if err := c.recordIfAwaited(g, b); err != nil {
		return err
	}
	return c.advanceBundle(g, b)
}

// Finish implements eventstore.Finisher.
func (c *recordOutcome) Finish(err error) {
	if err == nil && c.successor != nil {
		c.task.pool.launch(c.successor)
	}
}

// recordIfAwaited appends the outcome, unless the bundle no longer waits for it.
func (c *recordOutcome) recordIfAwaited(g *state.Group, b *domain.Bundle) error {
	m, err := g.View.MessageAt(c.results[0].Message.Seq)
	if err != nil {
		return err
	}
	verdict := c.results[0].Outcome.Verdict
	overtaken := !b.Awaits(m) && verdict.Answered() && c.task.defs.Type(c.messages[0].Type).CallbackDeadline > 0 && c.results[0].Recipients == nil
	c.late = !b.Awaits(m) && !overtaken
	switch {
	case overtaken:
		// The callback has come first, but the call still shows that the handler is up.
		c.observeCalls(g, c.results, domain.Retry{})
		return nil
	case !b.Awaits(m):
		return nil
	case c.results[0].Recipients != nil:
		return c.recordRecipients(g, m)
	case verdict == domain.Accepted || verdict == domain.Offered:
		return c.recordElsewhere(g)
	}
	return c.recordResults(g)
}

// recordResults appends the outcome of a transform or a handler for each message.
func (c *recordOutcome) recordResults(g *state.Group) error {
	attempt := attemptResults{defs: c.task.defs, bundle: c.task.claim.Bundle, actor: domain.System, messages: c.messages, results: c.results}
	appended, err := attempt.record(g)
	if err != nil {
		return err
	}
	c.event = appended.event
	c.recordedPosition = appended.position
	c.observeCalls(g, appended.results, appended.policy.Retry)
	return nil
}

// recordElsewhere appends that the messages are out with a service, or wait for a pull worker.
func (c *recordOutcome) recordElsewhere(g *state.Group) error {
	handoff := c.task.defs.CallbackHandoff(c.messages[0], c.task.claim.Bundle, c.task.fence, g.Now)
	for i := range c.results {
		result := &c.results[i]
		m, err := g.View.MessageAt(result.Message.Seq)
		if err != nil {
			return err
		}
		var event domain.EventData = &domain.MessageOffered{}
		if result.Outcome.Verdict == domain.Accepted {
			event = result.Outcome.HandedOff(handoff)
		}
		c.recordedPosition = g.NextPosition()
		g.Append(domain.System, m.Record(event))
	}
	c.observeCalls(g, c.results, domain.Retry{})
	return nil
}

// observeCalls appends what the results say about the health of their handlers.
func (c *recordOutcome) observeCalls(g *state.Group, results []stages.Result, retry domain.Retry) {
	for i := range results {
		if results[i].Shared {
			continue
		}
		m := results[i].Message
		outcome := results[i].Outcome
		outcome.OnlyCall = c.task.defs.Type(m.Type).HasOneHandler()
		if outcome.Verdict.Answered() {
			outcome.Verdict = domain.Succeeded
		}
		// A unit's first member keeps the record for all.
		call := domain.Observation{Outcome: &outcome, Message: m, Tried: results[0].Message.RetryState, Retry: retry}
		c.recordHealth(g, g.View.Type(m.Type), call)
	}
}

// advanceBundle starts the bundle's next message, or ends the bundle.
func (c *recordOutcome) advanceBundle(g *state.Group, b *domain.Bundle) error {
	asClaimed := c.messages[len(c.messages)-1]
	m, err := g.View.MessageAt(asClaimed.Seq)
	if err != nil {
		return err
	}
	after, dropRun := b.ResumeAfter(asClaimed, m)
	next, _, err := g.View.NextAwaited(b, after)
	if err != nil {
		return err
	}

	// After a reload the rest of the bundle is claimed anew, so that it runs by the new config.
	stopping := !c.task.pool.acceptsWork() || c.task.defs != c.task.pool.definitions.Load()
	if !g.View.Queue(b.Queue).ContinuesBundle(next, g.View.Type, stopping) {
		g.Append(domain.System, b.Record(&domain.BundleFinished{}))
		return c.claimNextStage(g)
	}

	if dropRun != domain.NoRun {
		_, err := releaseRuns(g, b, nil, func(run int) bool { return run == dropRun })
		if err != nil {
			return err
		}
	}
	skipped := startAttempt(g, c.task.defs, &c.task.claim, next)
	c.next = attemptStart{seq: next.Seq, position: g.NextPosition() - 1, at: g.Now, skipped: skipped}
	c.task.claim.MessageStartedAt = g.Now
	return nil
}
