package eventstore

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

const (
	// A group is closed at so many commands or bytes, which bounds its memory and its latency.
	groupCommands = 4096
	groupBytes    = 4 << 20
	// pollInterval is how soon a node notices another's commit.
	pollInterval = 200 * time.Millisecond
	// troubleDelay is the wait before the rider is tried again after a failure.
	troubleDelay = 500 * time.Millisecond
)

// ErrClosed refuses a command that comes after the writer has stopped.
var ErrClosed = domain.Refuse(domain.Unavailable, "shutting_down", "the server is shutting down; nothing was changed, so try again shortly")

// Writer is a node's one write path. It gathers the commands that are waiting, and
// commits them together. Positions are so in commit order and have no gaps.
type Writer[V View] struct {
	store    *Store
	view     V
	requests chan *request[V]
	nudged   chan struct{}
	stop     context.CancelFunc
	running  sync.WaitGroup

	// gate keeps Close from passing a Submit that has not queued its request yet.
	gate   sync.RWMutex
	closed bool

	riderMu sync.Mutex
	rider   Command[V]

	// known is the hash up to which the view is current, or nil.
	known []byte
	// away is set while the database is not available.
	away atomic.Bool

	observer atomic.Pointer[func(Commit)]
}

type request[V View] struct {
	command Command[V]
	refusal error
	// done is nil for the rider.
	done chan error
}

func (r *request[V]) finish(err error) {
	if finisher, ok := r.command.(Finisher); ok {
		finisher.Finish(err)
	}
	if r.done != nil {
		r.done <- err
	}
}

// NewWriter starts the writer of a store.
func NewWriter[V View](store *Store, view V) *Writer[V] {
	ctx, stop := context.WithCancel(context.Background())
	w := &Writer[V]{store: store, view: view, stop: stop, requests: make(chan *request[V], groupCommands), nudged: make(chan struct{}, 1)}
	w.running.Go(w.run)
	if store.Dialect() == sqldb.Postgres {
		w.running.Go(func() { w.watchOtherNodes(ctx) })
	}
	return w
}

// Submit returns once the command's events are on disk, or with its refusal.
// ctx can end only the wait for a place in line, so that the caller always learns the result.
func (w *Writer[V]) Submit(ctx context.Context, command Command[V]) error {
	r := &request[V]{command: command, done: make(chan error, 1)}
	if err := w.enqueue(ctx, r); err != nil {
		return err
	}
	return <-r.done
}

// Persist submits a command that reports something which has happened, so it tries once
// even if ctx has ended, and again for as long as the store is away and ctx lasts. The
// command must be safe to repeat.
func (w *Writer[V]) Persist(ctx context.Context, command Command[V]) error {
	for {
		err := w.Submit(context.WithoutCancel(ctx), command)
		if !errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrCommitUnknown) || !Sleep(ctx, troubleDelay) {
			return err
		}
	}
}

// Do submits a command that is a single function.
func (w *Writer[V]) Do(ctx context.Context, decide func(g *Group[V]) error) error {
	return w.Submit(ctx, Decision[V](decide))
}

func (w *Writer[V]) enqueue(ctx context.Context, r *request[V]) error {
	w.gate.RLock()
	defer w.gate.RUnlock()
	if w.closed {
		return ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case w.requests <- r:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Ride sets the command that is decided at the end of every group, or with nil takes it off.
func (w *Writer[V]) Ride(rider Command[V]) {
	w.riderMu.Lock()
	w.rider = rider
	w.riderMu.Unlock()
	w.Nudge()
}

// Away reports whether the latest attempt to write found the database unavailable.
func (w *Writer[V]) Away() bool { return w.away.Load() }

// Nudge has the rider decided soon, even if no command comes.
func (w *Writer[V]) Nudge() {
	select {
	case w.nudged <- struct{}{}:
	default:
	}
}

// Close commits what was submitted, and stops.
func (w *Writer[V]) Close() {
	w.gate.Lock()
	if !w.closed {
		w.closed = true
		close(w.requests)
	}
	w.gate.Unlock()
	w.stop()
	w.running.Wait()
}

func (w *Writer[V]) run() {
	var again <-chan time.Time
	for {
		var group []*request[V]
		select {
		case first, open := <-w.requests:
			if !open {
				return
			}
			group = w.gather(first)
		case <-w.nudged:
		case <-again:
		}
		w.riderMu.Lock()
		if w.rider != nil {
			group = append(group, &request[V]{command: w.rider})
		}
		w.riderMu.Unlock()
		if again = nil; len(group) > 0 && !w.commitGroup(group) {
			again = time.After(troubleDelay)
		}
	}
}

// gather takes the commands that are waiting now. There is no timer: under load, a
// group forms while the one before it is being committed.
func (w *Writer[V]) gather(first *request[V]) []*request[V] {
	select {
	case <-w.nudged:
	default:
	}
	group, size := []*request[V]{first}, sizeOf(first.command)
	for len(group) < groupCommands && size < groupBytes && len(w.requests) > 0 {
		next := <-w.requests
		group, size = append(group, next), size+sizeOf(next.command)
	}
	return group
}

func sizeOf[V View](command Command[V]) int {
	if sized, ok := command.(Sized); ok {
		return sized.Size()
	}
	return 0
}

func (w *Writer[V]) watchOtherNodes(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		position, err := sqldb.First(w.store.Reader(ctx), sqldb.Value[int64], "SELECT position FROM log_head")
		if err == nil && w.store.announce(position) {
			w.Nudge()
		}
	}
}
