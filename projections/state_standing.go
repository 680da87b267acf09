package projections

import (
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// laneFor returns the lane that a message is in, or that it would return to.
func (s *State) laneFor(m *domain.Message) domain.Lane {
	if m.Lane != "" {
		return m.Lane
	}
	return domain.LaneOf(s.Queue(m.Queue).Ordering, m.Key, m.Seq)
}

// Standing says where a message stands in its lane. It also returns the bundle that
// holds the lane, if any.
func (s *State) Standing(m *domain.Message) (standing domain.Standing, holder *domain.Bundle, err error) {
	l, err := s.lane(m.Queue, s.laneFor(m))
	if err != nil {
		return standing, nil, err
	}
	if err := s.extendLines([]*lane{l}, 1); err != nil {
		return standing, nil, err
	}
	if line := windowOf(s.lanes.lines, l.laneKey).known(); len(line) > 0 {
		standing.Head = line[0].row
	}
	if l.bundle == 0 {
		return standing, nil, nil
	}
	if holder, err = s.Bundle(l.bundle); err != nil || holder == nil {
		return standing, nil, err
	}
	running, run, err := s.NextOpen(holder, 0)
	if running != nil && holder.Runs[run].Lane == l.name {
		standing.Running = running
	}
	return standing, holder, err
}

// OvertakenBy returns a later message of m's lane that is already Processed, if there is one.
func (s *State) OvertakenBy(m *domain.Message) (domain.MessageID, error) {
	name, ordering := s.laneFor(m), s.Queue(m.Queue).Ordering
	if !name.Shared() {
		return "", nil
	}
	where := sqldb.NewWhere(s.r).And("seq > ?", m.Seq)
	if ordering == domain.FIFO {
		where.And("queue = ? AND state = 'Processed'", m.Queue)
	} else {
		// The empty strings keep SQLite on the key's index.
		where.And("key <> '' AND key = ? AND queue || '' = ? AND state || '' = 'Processed'", m.Key, m.Queue)
	}
	id, err := sqldb.First(s.r, sqldb.Value[string], "SELECT id FROM messages"+where.String()+"ORDER BY seq LIMIT 1", where.Args...)
	if id != "" || err != nil {
		return domain.MessageID(id), err
	}
	for seq := range s.messages.dirty {
		later := s.messages.rows[seq]
		if seq > m.Seq && later.State == domain.Processed && later.Queue == m.Queue && domain.LaneOf(ordering, later.Key, seq) == name {
			return later.ID, nil
		}
	}
	return "", nil
}

// Waiting says why a Queued message waits.
func (s *State) Waiting(m *domain.Message, defs *domain.Definitions, now domain.Time) (domain.Waiting, error) {
	standing, _, err := s.Standing(m)
	return m.Explain(standing, s.Queue(m.Queue), s.Type(m.Type), defs.Handles(m.Queue, m.Kind()), now), err
}
