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

func (w *Writer[V]) tellObserver(g *Group[V], group []*request[V], began time.Time) {
	observer := w.observer.Load()
	if observer == nil || *observer == nil {
		return
	}
	commit := Commit{Took: time.Since(began)}
	for _, r := range group {
		if r.done != nil {
			commit.Commands++
		}
	}
	for row := range g.events.All() {
		if e, err := recordOf(row).Decode(); err == nil {
			commit.Events = append(commit.Events, e)
		}
	}
	(*observer)(commit)
}

// recordOf is the reverse of addTo.
//
//nolint:forcetypeassert // the columns of eventsTable
func recordOf(row []any) *Record {
	return &Record{
		Position: row[0].(int64), Stream: row[1].(string), Version: row[2].(int64), Type: row[3].(string), Schema: int(row[4].(int64)),
		Queue: row[5].(string), Message: row[6].(int64), Actor: domain.Actor(row[7].(string)), Time: domain.Time(row[8].(int64)), Data: row[9].([]byte),
	}
}
