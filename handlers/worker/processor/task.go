package processor

import (
	"bytes"
	"context"
	"log/slog"

	"github.com/waybill/waybill/eventstore/memory"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/cluster"
	"github.com/waybill/waybill/handlers/config"
	"github.com/waybill/waybill/handlers/worker/stages"
	"github.com/waybill/waybill/projections/state"
)

// task works through one bundle, a message at a time. The commit of each outcome says which message is next.
type task struct {
	// These fields never change, so any goroutine may read them.
	pool        *taskPool
	store       *eventstore.Store
	writer      *state.Writer
	node        *cluster.Node
	logger      *slog.Logger
	hardStopCtx context.Context
	// defs is the snapshot as of the claim. All of the bundle's attempts use it, as runner does, so a reload ends the bundle.
	defs   *config.Definitions
	runner *stages.Runner
	fence  domain.Fence
	// hasEndpoints is set if there were any at the claim.
	hasEndpoints bool
	// messages are copies as of the claim. They cannot go stale: any later event takes a message out of the bundle.
	messages []domain.Message
	// done is closed when the task has ended.
	done chan struct{}

	// claim never changes but for its MessageStartedAt, which only the writer goroutine may use.
	claim domain.TaskClaim

	// Only the writer goroutine may use these fields.
	cancel context.CancelFunc
	// forcedWaiting holds the Seq of each member of a forced unit that is transmitted after this task's message.
	// A forced attempt is one that an operator asked for; see force.go.
	forcedWaiting []int64

	// The writer goroutine owns these fields until the launch, and the task goroutine from then on.
	reader contentReader
	// admitted is the memory that was acquired with the claim, or nil.
	admitted *memory.Holder

	// The task goroutine writes these fields. Others may read them once done is closed.
	// recordedPosition is the position of the latest outcome, and err why one was not recorded.
	recordedPosition int64
	err              error
	// successor runs the next stage of a forced message.
	successor *task
}

// attemptStart is the commit that let a message start: the claim, or the outcome of the message before it.
type attemptStart struct {
	seq      int64
	position int64
	at       domain.Time
	// skipped names the addresses that are down, and that the attempt does not call.
	skipped []string
}

// run is the body of the task goroutine. After an error the bundle is left running, for the reaper to abandon.
func (t *task) run(ctx context.Context) error {
	defer t.admitted.Release()
	if !t.ownsBundle(ctx) {
		return errNotRunning
	}
	defer t.reader.release()
	t.reader.takeSharedRead(t.messages)

	remaining := t.messages
	start := attemptStart{position: int64(t.claim.Bundle), at: t.claim.ClaimedAt, skipped: t.claim.Skipped}
	for {
		remaining[0].SkipRecipients(start.skipped)
		next, err := t.attempt(ctx, remaining, start)
		if err != nil {
			return err
		}
		for len(remaining) > 0 && remaining[0].Seq != next.seq {
			remaining = remaining[1:]
		}
		if len(remaining) == 0 || !t.ownsBundle(ctx) {
			return nil
		}
		start = next
	}
}

// attempt runs the first of the remaining messages, or their unit, and records the outcome.
// It returns the start of the next attempt, which is zero if the bundle has ended.
func (t *task) attempt(ctx context.Context, remaining []domain.Message, start attemptStart) (attemptStart, error) {
	messages := domain.NextAttempt(remaining)
	held, err := t.acquireMemory(ctx, messages)
	if err != nil {
		return attemptStart{}, err
	}
	defer held.Release()
	bodies, err := t.reader.read(ctx, remaining, len(messages))
	if err != nil {
		logError(t.logger, "content could not be read, so its message will be tried again", err)
		return attemptStart{}, err
	}

	work := &stages.Work{Messages: messages, Bodies: bodies, Fence: t.fence, Now: start.at, Memory: held}
	if err := t.addCallback(ctx, work); err != nil {
		logError(t.logger, "the key for claims could not be read, so a message will be tried again", err)
		return attemptStart{}, err
	}
	content := t.contentToLend(work)
	results := t.runner.Run(ctx, work)

	command := &recordOutcome{task: t, start: start, messages: messages, content: content, results: results}
	if len(remaining) > len(messages) {
		command.likelyNext = remaining[len(messages)].Seq
	}
	if err := t.writer.SubmitWithRetry(t.hardStopCtx, command); err != nil {
		logError(t.logger, "an outcome could not be recorded, so its message will run again", err)
		return attemptStart{}, err
	}
	t.recordedPosition = command.recordedPosition
	t.successor = command.successor
	command.log()
	return command.next, nil
}

// contentToLend returns the content of a single small message, for its webhooks. It is a copy, since a handler may change its own.
func (t *task) contentToLend(work *stages.Work) []byte {
	content := work.Messages[0].Content
	if !t.hasEndpoints || len(work.Messages) > 1 || content.Size > memory.Uncounted {
		return nil
	}
	return bytes.Clone(work.Bodies[content.Body])
}

// addCallback gives an attempt its claim, if its handler may call back.
func (t *task) addCallback(ctx context.Context, work *stages.Work) error {
	first := work.Messages[0]
	if t.defs.Type(first.Type).CallbackDeadline == 0 || t.defs.AttemptStage(work.Messages) != domain.ProcessStage {
		return nil
	}
	key, err := t.pool.claimKey.forIssuing(ctx)
	if err != nil {
		return err
	}
	work.Claim = key.Claim(domain.ClaimRef{Message: first.ID, Fence: t.fence})
	work.Callback = t.pool.publicURL() + "/api/v1/claims/" + work.Claim
	return nil
}

// acquireMemory returns the memory for an attempt. Only a forced attempt has to wait here: all others
// need none, or were claimed with theirs.
func (t *task) acquireMemory(ctx context.Context, messages []*domain.Message) (*memory.Holder, error) {
	if held := t.admitted; held != nil {
		t.admitted = nil
		return held, nil
	}
	held := t.defs.Memory.NewHolder()
	return held, held.Acquire(ctx, stages.Footprint(t.defs, messages...)...)
}
