package processor

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/cluster"
	"github.com/waybill/waybill/handlers/config"
	"github.com/waybill/waybill/handlers/worker/stages"
	"github.com/waybill/waybill/notify/tracing"
	"github.com/waybill/waybill/projections/state"
)

// taskPool makes a node's tasks, starts their goroutines, and knows which of them are still running.
type taskPool struct {
	store       *eventstore.Store
	writer      *state.Writer
	node        *cluster.Node
	definitions *config.Current
	tracer      tracing.Tracer
	logger      *slog.Logger
	stoppingCtx context.Context
	hardStopCtx context.Context

	opened atomic.Bool

	memoryGate *memoryGate
	workers    pullWaiters
	claimKey   claimKey
	publicURL  func() string

	// mu guards live and draining, and is held while a goroutine is added to goroutines.
	mu   sync.Mutex
	live map[domain.BundleID]*task
	// draining is set once no more tasks may start. A commit that hung may still bring a claim after that.
	draining   bool
	goroutines sync.WaitGroup
}

func newTaskPool(o Options) *taskPool {
	return &taskPool{
		store: o.Store, writer: o.Writer, node: o.Node, definitions: o.Definitions, tracer: o.Tracer, logger: o.Logger,
		stoppingCtx: o.Stopping, hardStopCtx: o.HardStop,
		memoryGate: newMemoryGate(o.Stopping, o.Writer.Wake), live: map[domain.BundleID]*task{},
		claimKey: claimKey{store: o.Store}, publicURL: o.PublicURL,
	}
}

func (p *taskPool) open() { p.opened.Store(true) }

// acceptsWork reports whether the node has started and is not stopping.
func (p *taskPool) acceptsWork() bool { return p.opened.Load() && p.stoppingCtx.Err() == nil }

// claim appends the claim of some runs, and returns the task to launch once that is committed.
// Only the writer goroutine may call it.
func (p *taskPool) claim(g *state.Group, defs *config.Definitions, number int, runs [][]*domain.Message) *task {
	first := runs[0][0]
	bundle := domain.Bundle{ID: domain.BundleID(g.NextPosition()), Queue: first.Queue}
	messages := copyMessages(runs)
	t := &task{
		pool: p, store: p.store, writer: p.writer, node: p.node, logger: p.logger, hardStopCtx: p.hardStopCtx,
		defs: defs, runner: p.runner(defs), fence: g.View.Log().FenceOf(bundle.ID), messages: messages, done: make(chan struct{}),
		hasEndpoints: len(defs.Endpoints) > 0 || len(g.View.Endpoints()) > 0,

		claim:  domain.NewTaskClaim(bundle.ID, number, runs, g.Now),
		reader: contentReader{store: p.store, contents: contentsInGroup(g, messages)},
	}
	g.Append(domain.System, bundle.Record(domain.Claim(p.node.Name, number, runs)))
	return t
}

func (p *taskPool) runner(defs *config.Definitions) *stages.Runner {
	return &stages.Runner{Definitions: defs, Source: p.store.Source(), Tracer: p.tracer}
}

// copyMessages detaches the messages from the view, which only the writer goroutine may use.
func copyMessages(runs [][]*domain.Message) []domain.Message {
	count := 0
	for _, run := range runs {
		count += len(run)
	}
	messages := make([]domain.Message, 0, count)
	for _, run := range runs {
		for _, m := range run {
			messages = append(messages, *m)
		}
	}
	return messages
}

// launch starts the goroutine of a task whose claim is committed. Only the writer goroutine may call it.
func (p *taskPool) launch(t *task) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.draining {
		t.err = errNotRunning
		close(t.done)
		return
	}

	ctx, cancel := context.WithCancel(p.hardStopCtx)
	t.cancel = cancel
	t.admitted = p.memoryGate.take(t.messages[0].Seq)
	p.live[t.claim.Bundle] = t
	p.goroutines.Go(func() {
		defer cancel()
		t.err = t.run(ctx)
		p.remove(t)
		close(t.done)
	})
}

// inBackground runs a function that drain waits for, unless that has begun.
func (p *taskPool) inBackground(run func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.draining {
		p.goroutines.Go(run)
	}
}

func (p *taskPool) remove(t *task) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.live, t.claim.Bundle)
}

func (p *taskPool) hasTask(bundle domain.BundleID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.live[bundle] != nil
}

func (p *taskPool) liveTasks() []*task {
	p.mu.Lock()
	defer p.mu.Unlock()
	tasks := make([]*task, 0, len(p.live))
	for _, t := range p.live {
		tasks = append(tasks, t)
	}
	return tasks
}

// drain lets no more tasks start, and waits for those that are running.
func (p *taskPool) drain() {
	p.mu.Lock()
	p.draining = true
	p.mu.Unlock()
	p.memoryGate.close()
	p.goroutines.Wait()
}
