package eventstore

import (
	"bytes"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// writeAheadEvents is how many events are sent to the database at a time while the rest of their group is still being decided.
const writeAheadEvents = 128

// Group is the transaction that the commands of one batch share. It holds the log's lock, or takes that
// with its first round trip (see optimism.go). Only the writer goroutine may use it, and a command only during Decide.
type Group[V View] struct {
	View V
	// Tx is for the few things that are kept beside the log. Queries on it may
	// or may not see the group's own events and bodies.
	Tx sqldb.Tx
	// Now is the clock's time for all of the group's decisions. It is also that of its events, unless the log is ahead of it.
	Now domain.Time
	// Restored is set if the group began by recording a restore.
	Restored domain.RestoreCause

	reactor   Reactor[V]
	onRestore func(*Group[V], domain.RestoreCause)
	opening   opening
	// assumed is set once the group has relied on something that Tx has yet to check. Without mayAssume it never does.
	mayAssume, assumed bool
	// head includes the group's own events.
	head Head
	// leaves are those of the group's events.
	leaves []Leaf
	// err is the first error of an Append. Later ones do nothing, and the group is rolled back.
	err error

	// encoded is the buffer for the data of one event after another.
	encoded bytes.Buffer
	// eventRows and bodyRows have not been handed to Tx yet.
	eventRows, bodyRows *sqldb.Rows
	// bodies are those of all of the group's events, and bodyBytes is their total size.
	bodies    map[domain.BodyID][]byte
	bodyBytes int
	// notified and lentBodies are collected for the commit hook.
	notified   []HashedEvent
	lentBodies map[domain.BodyID][]byte
	// events are collected for the Observer, if keepEvents is set.
	events     []*domain.Event
	keepEvents bool
	// onWriteAhead is called with the number of events each time that some are handed to Tx early. It may be nil.
	onWriteAhead func(events int)
}

func newGroup[V View](view V, tx sqldb.Tx, opened opening, options WriterOptions[V]) *Group[V] {
	head := opened.head
	return &Group[V]{
		View:       view,
		Tx:         tx,
		Now:        head.Now,
		reactor:    options.Reactor,
		onRestore:  options.OnRestore,
		opening:    opened,
		assumed:    opened.optimistic,
		head:       Head{Position: head.Position, Hash: head.Hash, Time: head.EventTime()},
		eventRows:  eventsTable.Inserts(),
		bodyRows:   bodiesTable.Inserts(),
		bodies:     map[domain.BodyID][]byte{},
		lentBodies: map[domain.BodyID][]byte{},
		keepEvents: options.Observer != nil,
	}
}

// NextPosition returns the position that the next event will have.
func (g *Group[V]) NextPosition() int64 { return g.head.Position + 1 }

// Append is the one way to add an event to the log. The event gets its webhook deliveries and its
// follow-ups, both those given and the automatic ones, and is applied to the view. If that fails, so does the group.
func (g *Group[V]) Append(actor domain.Actor, change domain.Change, followUps ...*domain.PreparedMessage) {
	if g.err != nil {
		return
	}

	var reactions []domain.Change
	if g.reactor != nil {
		reactions, g.err = g.reactor.React(g, &change, followUps)
		if g.err != nil {
			return
		}
	}

	g.err = g.appendEvent(actor, change)
	for _, reaction := range reactions {
		g.Append(actor, reaction)
	}
}

// appendEvent chains one event to the log, and applies it to the view.
func (g *Group[V]) appendEvent(actor domain.Actor, change domain.Change) error {
	e := &domain.Event{Change: change, Position: g.NextPosition(), Time: g.head.Time, Actor: actor}
	if g.Now < e.Time {
		e.ClockTime = g.Now
	}
	data, err := encodeData(&g.encoded, e)
	if err != nil {
		return err
	}
	record := Record{
		Position: e.Position, Stream: e.Stream, Version: e.Version, Type: e.Data.EventType(), Schema: domain.EventSchemaVersion,
		Queue: e.Queue, Message: e.Message, Actor: actor, Time: e.Time, Data: data,
	}
	leaf := record.Leaf()
	record.Hash = Chain(g.head.Hash, leaf)
	g.leaves = append(g.leaves, leaf)

	record.addTo(g.eventRows)
	if withBodies, ok := e.Data.(domain.HasBodies); ok {
		g.addBodies(e.Position, withBodies)
	}
	g.head.Position = e.Position
	g.head.Hash = record.Hash
	if g.keepEvents {
		g.events = append(g.events, e)
	}
	if notifiable, ok := e.Data.(domain.Notifiable); ok && len(notifiable.Audience().Endpoints) > 0 {
		g.notified = append(g.notified, HashedEvent{e, record.Hash})
	}

	if err := g.View.Apply(e); err != nil {
		return err
	}
	if g.eventRows.Len() == writeAheadEvents {
		if g.onWriteAhead != nil {
			g.onWriteAhead(writeAheadEvents)
		}
		g.Tx.Write(g.eventRows, g.bodyRows)
		return g.View.WriteAhead()
	}
	return nil
}

// decideAll brings the view from viewHead up to date, and decides the requests in order.
func (g *Group[V]) decideAll(requests []*request[V], viewHead *Head) error {
	missed := peerChangesSince(viewHead, g.head, g.opening.missed)
	if err := g.View.Begin(g.Tx, missed); err != nil {
		return err
	}

	for _, r := range requests {
		r.command.Prefetch(g.View)
	}
	if err := g.View.Load(); err != nil {
		return err
	}
	if err := g.recordRestore(); err != nil {
		return err
	}

	for _, r := range requests {
		if err := g.decide(r); err != nil {
			return err
		}
	}
	return nil
}

// decide runs one command. A domain error from a command that appended nothing concerns that
// command alone, and is kept as its rejection. Any other error is returned, and rolls the group back.
func (g *Group[V]) decide(r *request[V]) error {
	r.rejection = nil
	start := g.head.Position
	err := r.command.Decide(g)
	if g.err != nil {
		return g.err
	}

	rejected := domain.AsError(err) != nil && g.head.Position == start
	if rejected {
		r.rejection = err
		return nil
	}
	return err
}

// flush writes the remaining rows, the new head and the view's changes.
func (g *Group[V]) flush() error {
	g.Tx.Write(g.eventRows, g.bodyRows)
	g.Tx.Exec("UPDATE log_head SET position = $1, hash = $2, time = $3, era = "+g.Tx.Dialect().Era()+ofLatestHead,
		g.head.Position, g.head.Hash, int64(g.head.Time))
	return g.View.Flush()
}
