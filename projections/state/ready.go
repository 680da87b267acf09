package state

import (
	"slices"

	"github.com/waybill/waybill/domain"
)

// Suspects is the kind that a lane is listed under while its head is a suspect, whatever that message's type.
var Suspects = domain.Kind{}

type readyKey struct {
	queue string
	kind  domain.Kind
}

func (l *lane) sortKey() sortKey { return sortKey{int64(l.readyAt), l.head} }

// addReady lists a lane among those that can be claimed, if it is one.
func (c *laneCache) addReady(l *lane) {
	if l.kind == dependents {
		c.dependents.add(l)
	} else if l.readyAt != 0 && c.ready != nil {
		windowOf(c.ready, readyKey{l.queue, l.kind}).put(l.sortKey(), l)
	}
}

func (c *laneCache) removeReady(l *lane) {
	if l.kind == dependents {
		c.dependents.remove(l)
	} else if l.readyAt != 0 && c.ready != nil {
		windowOf(c.ready, readyKey{l.queue, l.kind}).remove(l.sortKey())
	}
}

// ReadyQuery asks for the lanes of a queue that can be claimed.
type ReadyQuery struct {
	Queue string
	// Kinds are those that a lane's head may have.
	Kinds []domain.Kind
	DueBy domain.Time
	// Skip and Count choose among the lanes, which are in order of how long they have been due.
	Skip, Count int
	// Depth is how many messages of each lane are wanted.
	Depth int
}

var selectReady = selectLanes + ` WHERE ready_at <> 0 AND queue = $1 AND type = $2 AND contract = $3
	AND (ready_at, head) > ($4, $5) ORDER BY ready_at, head LIMIT $6`

// ReadyLanes returns the first messages of each lane asked for. If the lanes are fewer than Count, next
// is when another falls due, or Never. The cost does not grow with the backlog.
func (s *State) ReadyLanes(q ReadyQuery) (lanes [][]*domain.Message, next domain.Time, err error) {
	due, next, err := s.dueLanes(q)
	if err != nil {
		return nil, 0, err
	}
	// With one more than is claimed, the lane's next head is cached when the bundle ends.
	if err := s.loadMembers(due, q.Depth+1); err != nil {
		return nil, 0, err
	}
	for _, l := range due {
		lanes = append(lanes, windowOf(s.lanes.members, l.laneKey).front(q.Depth))
	}
	return lanes, next, nil
}

func (s *State) dueLanes(q ReadyQuery) (due []*lane, next domain.Time, err error) {
	if err := s.findHeads(); err != nil {
		return nil, 0, err
	}
	want := q.Skip + q.Count
	requests := make([]fillRequest[*lane], len(q.Kinds))
	for i, kind := range q.Kinds {
		requests[i] = fillRequest[*lane]{windowOf(s.lanes.ready, readyKey{q.Queue, kind}), want, func(after sortKey, limit int) (string, []any) {
			return selectReady, []any{q.Queue, kind.Type, kind.Contract, after.at, after.seq, limit}
		}}
	}
	if err := fillWindows(s.r, requests, s.lanes.cacheRow); err != nil {
		return nil, 0, err
	}

	next = domain.Never
	for _, request := range requests {
		entries := request.window.contiguous()
		for _, e := range entries[:min(want, len(entries))] {
			if e.row.readyAt > q.DueBy {
				next = min(next, e.row.readyAt)
				break
			}
			due = append(due, e.row)
		}
	}
	slices.SortFunc(due, func(a, b *lane) int { return a.sortKey().compare(b.sortKey()) })
	return due[min(q.Skip, len(due)):min(want, len(due))], next, nil
}
