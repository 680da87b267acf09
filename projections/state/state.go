// Package state keeps the inline views: the tables that decisions read, updated in the transaction that appends.
//
// It is internal to Waybill.
package state

import (
	"fmt"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
)

type (
	// Writer is the write path with these views.
	Writer = eventstore.Writer[*State]
	// WriterOptions are the options of the Writer.
	WriterOptions = eventstore.WriterOptions[*State]
	// Group is a transaction of the Writer.
	Group = eventstore.Group[*State]
	// Committed is what the Writer's commit hook is given.
	Committed = eventstore.Committed[*State]
)

// State is the inline views, as a write-back cache over their tables: the rows that have been read, with the later events applied
// to them. It reads what it lacks, and keeps its rows from one group to the next unless another node may have changed them.
//
// It is not safe for concurrent use. Only the writer goroutine may use the writer's State, and one from Read belongs to
// its caller. The values that it returns are the cached ones: they change as events are applied, and must not be modified.
type State struct {
	r sqldb.Reader
	// tx is nil in a State from Read.
	tx sqldb.Tx
	// groups counts the groups since the cache was last reset.
	groups            int
	sizeAfterEviction int
	// whole is set while the cache has every lane, unfinished message, running bundle and Pending delivery. See follow.go.
	whole bool
	// wholeCredit rises with each group that follows another node's and lacks a whole cache. It outlasts a reset.
	wholeCredit int64

	messages   messageCache
	lanes      laneCache
	bundles    bundleCache
	deliveries deliveryCache
	// changedEndpoints are those that the last flush has written.
	changedEndpoints []string

	descendants descendantCache
	// states is nil until it is loaded. It then holds all rows of its table, except in a Query.
	states *stateCache
}

// New returns the view for a writer.
func New() *State {
	s := &State{wholeCredit: firstWholeCredit}
	s.resetCache()
	return s
}

// Read returns a State for queries only. r should be a snapshot, so that the answers agree with each other.
// It reads the states of all queues, types and endpoints at once; what runs often should use Query.
func Read(r sqldb.Reader) (*State, error) {
	s := New()
	s.r = r
	if err := s.loadStates(); err != nil {
		return nil, err
	}
	return s, nil
}

// Query calls query with a State like that of Read, which reads only the states that it is asked for. One that
// cannot be read looks blank to query, and Query then returns that error, so query must have no other effect.
func Query(r sqldb.Reader, query func(*State) error) error {
	return queryFrom(&stateSource{r: r}, query)
}

// QueryMessages is Query for looking at single messages, at a cost that does not grow with the types of their queues.
// What Queue returns may lack Backlog and Categories, and what Endpoint returns may lack the activations.
func QueryMessages(r sqldb.Reader, query func(*State) error) error {
	return queryFrom(&stateSource{r: r, withoutParts: true}, query)
}

func queryFrom(source *stateSource, query func(*State) error) error {
	s := New()
	s.r = source.r
	s.states = newStateCache()
	for _, set := range s.states.sets() {
		set.readFrom(source)
	}
	err := query(s)
	if source.err != nil {
		return source.err
	}
	return err
}

// Reader returns the snapshot or transaction that the state reads from.
func (s *State) Reader() sqldb.Reader { return s.r }

// Begin implements eventstore.View.
func (s *State) Begin(tx sqldb.Tx, changed eventstore.PeerChanges) error {
	othersWrote := len(changed.Streams) > 0
	if !changed.Anything && (s.whole || !othersWrote) {
		s.evictFinished()
	}
	if othersWrote && !changed.Anything && s.whole {
		changed = s.follow(changed)
	}
	switch {
	case changed.Anything:
		s.resetCache()
		s.states = nil
	case len(changed.Streams) > 0:
		s.keepOnlyRunning(changed)
	}
	s.r = tx
	s.tx = tx
	s.groups++

	if s.states != nil && len(changed.Streams) > 0 {
		if err := s.reloadStates(changed); err != nil {
			return err
		}
	}
	if err := s.loadStates(); err != nil || !othersWrote {
		return err
	}
	return s.loadWhole()
}

// Load implements eventstore.View.
func (s *State) Load() error {
	for _, load := range []func() error{s.loadBundles, s.loadDeliveries, s.loadMessages, s.loadLanes} {
		if err := load(); err != nil {
			return err
		}
	}
	return nil
}

// Apply implements eventstore.View. It is the only way in which a view changes, live or in a rebuild.
func (s *State) Apply(e *domain.Event) error {
	if err := s.apply(e); err != nil {
		return fmt.Errorf("apply %s at position %d: %w", e.Data.EventType(), e.Position, err)
	}
	return nil
}

func (s *State) apply(e *domain.Event) error {
	s.states.touched.addEvent(e)
	if err := s.applyToStream(e); err != nil {
		return err
	}
	if notifiable, ok := e.Data.(domain.Notifiable); ok {
		return s.createDeliveries(e, notifiable.Audience())
	}
	return nil
}

// applyToStream updates the row that the event's stream stands for.
func (s *State) applyToStream(e *domain.Event) error {
	switch data := e.Data.(type) {
	case domain.MessageEvent:
		return s.applyToMessage(e, data)
	case domain.BundleEvent:
		return s.applyToBundle(e, data)
	case domain.DeliveryEvent:
		return s.applyToDelivery(e, data)
	case *domain.QueuePurged:
		return s.applyPurge(e, data)
	case domain.ErasureEvent:
		return s.applyToErasures(e, data)
	case domain.LogEvent:
		s.states.log.change(logName).Apply(e, data)
	case domain.QueueEvent:
		s.states.queues.change(e.Queue).Apply(e, data)
	case domain.OutageEvent:
		s.applyToService(e, data)
	case domain.TypeEvent:
		s.states.types.change(StreamName(e)).Apply(e, data)
	case domain.SubscriberEvent:
		s.applyToSubscriber(e, data)
	case domain.EndpointEvent:
		s.applyToEndpoint(e, data)
	case domain.InboxEvent:
		s.states.inboxes.change(StreamName(e)).Apply(e, data)
	case domain.OutboxEvent:
		s.states.outboxes.change(StreamName(e)).Apply(e, data)
	}
	return nil
}

// WriteAhead implements eventstore.View. Messages are most of the writing, and seldom change twice in a group.
func (s *State) WriteAhead() error { return s.flushMessages() }

// Flush implements eventstore.View.
func (s *State) Flush() error {
	// The first two steps read the tables, so they come before any write.
	steps := []func() error{s.findHeads, s.markBehind, s.flushMessages, s.flushLanes, s.flushDescendants, s.flushBundles, s.flushDeliveries, s.flushStates}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
