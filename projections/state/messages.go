package state

import (
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

type idempotencyKey struct{ queue, key string }

// messageCache holds messages. Both maps point to the same values, and hold nil for what is known not to exist.
// A cached message is never older than its row in the table, and is in its lane's window if it has a lane.
type messageCache struct {
	rows  map[int64]*domain.Message
	byKey map[idempotencyKey]*domain.Message
	// toLoad are the Seqs that the next load reads, and keysToLoad the idempotency keys, by queue.
	toLoad     []int64
	keysToLoad map[string][]string
	// dirty has the messages that are not written yet. The value is true for an insert.
	dirty map[int64]bool
	// fromFiles counts the messages of an inbox's files that have been cached since evictFileBacklog last dropped any.
	fromFiles int
}

func newMessageCache() messageCache {
	return messageCache{
		rows: map[int64]*domain.Message{}, byKey: map[idempotencyKey]*domain.Message{},
		keysToLoad: map[string][]string{}, dirty: map[int64]bool{},
	}
}

func (c *messageCache) size() int { return max(len(c.rows), len(c.byKey)) }

// PrefetchMessage has a message, and its lane, read with the next Load.
func (s *State) PrefetchMessage(seq int64) {
	if _, cached := s.messages.rows[seq]; !cached {
		s.messages.toLoad = append(s.messages.toLoad, seq)
	}
}

// PrefetchIdempotencyKey has the message with an idempotency key read with the next Load.
func (s *State) PrefetchIdempotencyKey(queue, key string) {
	if _, cached := s.messages.byKey[idempotencyKey{queue, key}]; !cached {
		s.messages.keysToLoad[queue] = append(s.messages.keysToLoad[queue], key)
	}
}

// MessageAt returns the message that was accepted at a position, or nil.
func (s *State) MessageAt(seq int64) (*domain.Message, error) {
	if m, cached := s.messages.rows[seq]; cached || seq == 0 {
		return m, nil
	}
	s.PrefetchMessage(seq)
	if err := s.loadMessages(); err != nil {
		return nil, err
	}
	return s.messages.rows[seq], nil
}

// CachedMessage is MessageAt without a query. It also returns nil for a message that is not cached.
func (s *State) CachedMessage(seq int64) *domain.Message { return s.messages.rows[seq] }

// Message returns a message that the caller may read. One in a queue that the caller cannot see is reported as not found.
func (s *State) Message(id domain.MessageID, caller *domain.Caller) (*domain.Message, error) {
	m, err := s.MessageAt(id.Seq())
	switch {
	case err != nil:
		return nil, err
	case m == nil || m.ID != id || !caller.CanSee(m.Queue):
		return nil, domain.NoSuchMessage(id)
	}
	return m, caller.Require(domain.Read, m.Queue)
}

// MessageWithKey returns the message of a queue that has an idempotency key, or nil.
func (s *State) MessageWithKey(queue, key string) (*domain.Message, error) {
	s.PrefetchIdempotencyKey(queue, key)
	if err := s.loadMessages(); err != nil {
		return nil, err
	}
	return s.messages.byKey[idempotencyKey{queue, key}], nil
}

func (s *State) loadMessages() error {
	c := &s.messages
	var statements []sqldb.Statement
	add := func(query string, where *sqldb.Where) {
		statements = append(statements, sqldb.Statement{SQL: query, Args: where.Args, Each: func(row sqldb.Row) error {
			m, err := s.cacheMessageRow(row)
			if err != nil {
				return err
			}
			if m.Lane != "" {
				s.PrefetchLane(m.Queue, m.Lane)
			}
			return nil
		}})
	}
	if len(c.toLoad) > 0 {
		where := sqldb.In(sqldb.NewWhere(s.r), "seq", c.toLoad)
		add(SelectMessages+where.String(), where)
	}
	for queue, keys := range c.keysToLoad {
		where := sqldb.NewWhere(s.r).And("idempotency_key <> '' AND queue = ?", queue)
		add(sqldb.Lookup(SelectMessages, where, "idempotency_key", keys), where)
	}
	if err := s.r.Query(statements...); err != nil {
		return err
	}
	for _, seq := range c.toLoad {
		markAbsent(c.rows, seq)
	}
	for queue, keys := range c.keysToLoad {
		for _, key := range keys {
			markAbsent(c.byKey, idempotencyKey{queue, key})
		}
	}
	c.toLoad = nil
	clear(c.keysToLoad)
	return nil
}

// markAbsent caches that a row does not exist, unless the query for it has cached the row.
func markAbsent[K comparable, T any](rows map[K]*T, key K) {
	if _, cached := rows[key]; !cached {
		rows[key] = nil
	}
}

// cacheMessageRow caches a stored message, unless the cache has it and so may have changed it. It returns the message as stored.
func (s *State) cacheMessageRow(row sqldb.Row) (*domain.Message, error) {
	m, err := ScanMessage(row)
	if err != nil {
		return nil, err
	}
	if s.messages.rows[m.Seq] == nil {
		s.cacheMessage(m)
		s.lanes.addMember(m)
	}
	return m, nil
}

func (s *State) cacheMessage(m *domain.Message) {
	s.messages.rows[m.Seq] = m
	if m.Inbox != nil && m.Inbox.File != "" {
		s.messages.fromFiles++
	}
	if m.IdempotencyKey != "" {
		s.messages.byKey[idempotencyKey{m.Queue, m.IdempotencyKey}] = m
	}
}

// messageOf returns the message that an event applies to.
func (s *State) messageOf(e *domain.Event, isNew bool) (*domain.Message, error) {
	if isNew {
		return &domain.Message{}, nil
	}
	m, err := s.MessageAt(e.Message)
	if err != nil {
		return nil, err
	}
	if m == nil {
		return nil, errors.New("its message does not exist")
	}
	return m, nil
}

func (s *State) applyToMessage(e *domain.Event, data domain.MessageEvent) error {
	_, isNew := data.(*domain.MessageQueued)
	m, err := s.messageOf(e, isNew)
	if err != nil {
		return err
	}

	oldLane := m.Lane
	s.Queue(e.Queue).Count(m, -1)
	m.Apply(e, data)
	queue := s.states.queues.changePart(e.Queue, m.Type)
	queue.Count(m, +1)
	// Putting a message back in its window would move all those behind it, which for a whole unit is quadratic.
	if m.Lane != oldLane {
		s.lanes.removeMember(m, oldLane)
		s.lanes.addMember(m)
	}
	if isNew {
		s.cacheMessage(m)
		s.descendants.add(m)
		queue.Added++
		queue.Inflow.Add(e.Time)
	}
	markDirty(s.messages.dirty, m.Seq, isNew)
	s.trackDependents(m)
	return s.updateHead(m, oldLane)
}

func (s *State) flushMessages() error {
	c := &s.messages
	rows := newChanges(messagesTable)
	for _, seq := range slices.Sorted(maps.Keys(c.dirty)) {
		if err := addMessage(rows.of(c.dirty[seq]), c.rows[seq]); err != nil {
			return err
		}
	}
	s.tx.Write(rows.updated, rows.inserted)
	clear(c.dirty)
	return nil
}

// UnflushedMessages yields the messages that the open group has changed, and that a query may not see yet.
func (s *State) UnflushedMessages() iter.Seq[*domain.Message] {
	return func(yield func(*domain.Message) bool) {
		for seq := range s.messages.dirty {
			if !yield(s.messages.rows[seq]) {
				return
			}
		}
	}
}
