package eventstore

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

const (
	// retryDelay is the wait after a failure, before the writer or SubmitWithRetry tries again.
	retryDelay = 500 * time.Millisecond
	// withdrawInterval is how often the caller of a stalled writer tries to withdraw its request.
	withdrawInterval = 100 * time.Millisecond
)

// ErrClosed is returned for a command that is submitted after Close.
var ErrClosed = domain.Errorf(domain.Unavailable, "shutting_down", "the server is shutting down; nothing was changed, so try again shortly")

// Writer is a node's only write path. Callers on any goroutine queue commands. One goroutine, the
// writer goroutine, takes all that are waiting as a batch, and commits the batch in one transaction
// that holds the log's lock. Positions are therefore in commit order, and have no gaps.
//
// Only the writer goroutine uses the view, and calls commands, the hooks, the Reactor and the Observer.
// The path of a command is Submit, run, commitBatch, tryCommit, commitGroup.
type Writer[V View] struct {
	store   *Store
	options WriterOptions[V]
	outage  *outageTracker
	stall   *stallMonitor
	peers   *peerWatcher

	// requests is the queue. Only the writer goroutine receives from it.
	requests chan *request[V]
	// wake makes the writer goroutine run the batch hook although no command is queued.
	wake chan struct{}

	// ctx is canceled when Close begins. It does not cancel commits.
	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	// closeMu guards closed. Senders to requests hold it for reading, so Close never closes that channel during a send.
	closeMu sync.RWMutex
	closed  bool

	// hookMu guards hook and commitHook.
	hookMu     sync.Mutex
	hook       Command[V]
	commitHook func(*Committed[V])

	// Only the writer goroutine may use view and viewHead. viewHead is the head up to which
	// the view is current. It is nil if that is not known: at the start, and after a failed transaction.
	view     V
	viewHead *Head
	optimism optimism
	linger   linger
}

// WriterOptions are a writer's optional collaborators. All are called only on the writer goroutine.
type WriterOptions[V View] struct {
	Reactor Reactor[V]
	// Observer is called after each commit that appended something. It must not block.
	Observer func(Commit)
	// OnRestore appends the event for a restore that the writer has noticed, before anything else is appended to the restored log.
	OnRestore func(g *Group[V], cause domain.RestoreCause)
}

// NewWriter starts the writer of a store. The caller must Close it.
func NewWriter[V View](store *Store, view V, options WriterOptions[V]) *Writer[V] {
	ctx, cancel := context.WithCancel(context.Background())
	wake := make(chan struct{}, 1)
	outage := &outageTracker{logger: store.logger}
	w := &Writer[V]{
		store:    store,
		options:  options,
		outage:   outage,
		stall:    newStallMonitor(outage),
		peers:    newPeerWatcher(store, wake),
		requests: make(chan *request[V], maxBatchCommands),
		wake:     wake,
		ctx:      ctx,
		cancel:   cancel,
		view:     view,
	}

	w.goroutines.Go(w.run)
	if store.Dialect() == sqldb.Postgres {
		w.goroutines.Go(func() { w.peers.run(ctx) })
	}
	return w
}

// Submit returns once the command's events are on disk, or with the command's error. ctx cancels only
// the wait for room in the queue, so that the caller always learns the result. If the database hangs,
// the result is ErrUnavailable or ErrCommitUnknown, and the command's Finish is called later.
func (w *Writer[V]) Submit(ctx context.Context, command Command[V]) error {
	r := newRequest(command)
	if err := w.enqueue(ctx, r); err != nil {
		return err
	}
	return traceResult(ctx, w.awaitResult(r))
}

// Do submits a command that is a single function.
func (w *Writer[V]) Do(ctx context.Context, decide func(g *Group[V]) error) error {
	return w.Submit(ctx, CommandFunc[V](decide))
}

// SubmitWithRetry submits a command that records something which has already happened. It tries once even if
// ctx is canceled, and retries through an outage for as long as ctx lasts. The command takes effect at most once.
func (w *Writer[V]) SubmitWithRetry(ctx context.Context, command Command[V]) error {
	for {
		err := w.submitThroughStall(ctx, command)
		if !errors.Is(err, ErrUnavailable) {
			return traceResult(ctx, err)
		}
		if !Sleep(ctx, retryDelay) {
			return err
		}
	}
}

// submitThroughStall is like Submit, but does not withdraw the command during a stall until ctx is canceled.
func (w *Writer[V]) submitThroughStall(ctx context.Context, command Command[V]) error {
	r := newRequest(command)
	if err := w.enqueue(context.WithoutCancel(ctx), r); err != nil {
		return err
	}
	select {
	case err := <-r.result:
		return err
	case <-ctx.Done():
		return w.awaitResult(r)
	}
}

// enqueue queues a request, unless the writer is closed or stalled.
func (w *Writer[V]) enqueue(ctx context.Context, r *request[V]) error {
	w.closeMu.RLock()
	defer w.closeMu.RUnlock()
	if w.closed {
		return ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	// A stall is checked first, since a select picks at random among the cases that are ready.
	stalled := w.stall.stalled()
	select {
	case <-stalled:
		return ErrUnavailable
	default:
	}

	select {
	case w.requests <- r:
		return nil
	case <-stalled:
		return ErrUnavailable
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaitResult waits for the result of a queued request. If the writer stalls, it withdraws the request instead.
func (w *Writer[V]) awaitResult(r *request[V]) error {
	for {
		select {
		case err := <-r.result:
			return err
		case <-w.stall.stalled():
		}

		if len(r.result) > 0 {
			return <-r.result
		}
		if err := r.withdraw(); err != nil {
			return err
		}

		// The command is being decided, so it cannot be withdrawn yet.
		select {
		case err := <-r.result:
			return err
		case <-time.After(withdrawInterval):
		}
	}
}

// SetBatchHook sets the command that is decided last in every batch. nil removes it.
func (w *Writer[V]) SetBatchHook(hook Command[V]) {
	w.hookMu.Lock()
	w.hook = hook
	w.hookMu.Unlock()
	w.Wake()
}

func (w *Writer[V]) batchHook() Command[V] {
	w.hookMu.Lock()
	defer w.hookMu.Unlock()
	return w.hook
}

// Wake makes the writer run the batch hook soon, even if no command is submitted.
func (w *Writer[V]) Wake() { signal(w.wake) }

// Unavailable reports whether the latest attempt to write found the database unavailable.
func (w *Writer[V]) Unavailable() bool { return w.outage.active() }

// Close commits the commands that are queued, and waits for the writer's goroutines. It may be called more than once.
func (w *Writer[V]) Close() {
	w.cancel()

	w.closeMu.Lock()
	if !w.closed {
		w.closed = true
		close(w.requests)
	}
	w.closeMu.Unlock()

	w.goroutines.Wait()
}

// run is the writer goroutine. It returns when the queue is closed and empty.
func (w *Writer[V]) run() {
	// After a failure, retry runs the batch hook again, and finds out whether an outage is over.
	var retry <-chan time.Time
	for {
		b, ok := w.nextBatch(retry)
		if !ok {
			return
		}
		retry = nil

		idle := len(b.requests) == 0 && w.batchHook() == nil && !w.Unavailable()
		if idle {
			continue
		}

		healthy := w.commitBatch(b)
		if !healthy {
			retry = time.After(retryDelay)
		}
	}
}
