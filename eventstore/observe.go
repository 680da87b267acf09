package eventstore

import (
	"time"

	"github.com/waybill/waybill/domain"
)

// Commit is a group that has been committed.
type Commit struct {
	Commands int
	Events   []*domain.Event
	// Took includes the wait for the log's lock.
	Took time.Duration
}

// Observe sets the function that hears of each commit that appended something. It is called
// on the writer's goroutine, so it must not block. With nil nobody hears.
func (w *Writer[V]) Observe(observer func(Commit)) { w.observer.Store(&observer) }

// currentObserver returns nil if nobody hears.
func (w *Writer[V]) currentObserver() func(Commit) {
	if observer := w.observer.Load(); observer != nil {
		return *observer
	}
	return nil
}

func (g *Group[V]) summary(group []*request[V], began time.Time) Commit {
	commit := Commit{Events: g.kept, Took: time.Since(began)}
	for _, r := range group {
		if r.done != nil {
			commit.Commands++
		}
	}
	return commit
}
