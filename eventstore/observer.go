package eventstore

import (
	"time"

	"github.com/waybill/waybill/domain"
)

// Commit describes a committed group to the writer's Observer.
type Commit struct {
	// Commands does not count the batch hook.
	Commands int
	Events   []*domain.Event
	// Took includes the wait for the log's lock.
	Took time.Duration
}

// observe reports a committed group to the Observer, if there is one.
func (w *Writer[V]) observe(g *Group[V], requests []*request[V], startedAt time.Time) {
	if w.options.Observer == nil {
		return
	}
	commit := Commit{Events: g.events, Took: time.Since(startedAt)}
	for _, r := range requests {
		if r.hasCaller() {
			commit.Commands++
		}
	}
	w.options.Observer(commit)
}
