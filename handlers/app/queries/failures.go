package queries

import (
	"context"
	"maps"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
)

// Failure is a group of Failed messages whose errors differ only in their numbers.
type Failure struct {
	// Error is the newest message's. It, or the shorter Group, selects them all as the error filter.
	Error         string           `json:"error"`
	Group         string           `json:"group"`
	Count         int64            `json:"count"`
	FirstAt       domain.Time      `json:"first_at"`
	LastAt        domain.Time      `json:"last_at"`
	LatestMessage domain.MessageID `json:"latest_message"`
	// Actions are the bulk actions that the caller has the right to, for at least one of the messages.
	Actions []domain.Action `json:"actions"`
}

// Failures groups the Failed messages that pass a filter by their error, the largest group first.
func (q *Queries) Failures(ctx context.Context, caller *domain.Caller, f MessageFilter, page Page) (List[Failure], error) {
	if f.searches() {
		if _, err := q.awaitIndex(ctx); err != nil {
			return List[Failure]{}, err
		}
	}
	return inSnapshot(ctx, q, func(s *snapshot) (list List[Failure], err error) {
		filter, err := s.resolveMessageFilter(caller, f)
		if err != nil {
			return list, err
		}
		groups, err := lists.Failures(s.view, filter)
		if err != nil {
			return list, err
		}

		operable, err := s.operableFailures(caller, filter, groups)
		if err != nil {
			return list, err
		}

		paged := PageOf(groups, page)
		list.Next = paged.Next
		list.Items, err = s.showFailures(paged.Items, operable)
		return list, err
	})
}

// operableFailures says which of a filter's groups have a message in a queue that the caller may operate.
func (s *snapshot) operableFailures(caller *domain.Caller, filter lists.MessageFilter, groups []lists.FailureGroup) (_ map[string]bool, err error) {
	queues := filter.Queues
	if queues == nil {
		queues = slices.Collect(maps.Keys(s.view.Queues()))
	}
	filter.Queues = slices.DeleteFunc(slices.Clone(queues), func(queue string) bool { return !caller.May(domain.Operate, queue) })
	switch {
	case len(filter.Queues) == 0:
		groups = nil
	case len(filter.Queues) < len(queues):
		groups, err = lists.Failures(s.view, filter)
	}
	operable := map[string]bool{}
	for _, group := range groups {
		operable[group.Group] = true
	}
	return operable, err
}

func (s *snapshot) showFailures(groups []lists.FailureGroup, operable map[string]bool) ([]Failure, error) {
	seqs := make([]int64, len(groups))
	for i, group := range groups {
		seqs[i] = group.Latest
	}
	latest, err := state.ReadMessages(s.reader, seqs...)
	if err != nil {
		return nil, err
	}
	var ids []domain.BodyID
	for _, m := range latest {
		ids = append(ids, m.Error)
	}
	texts, err := eventstore.ReadBodies(s.reader, ids...)
	if err != nil {
		return nil, err
	}
	failures := make([]Failure, len(groups))
	for i, g := range groups {
		m := latest[g.Latest]
		failures[i] = Failure{Error: string(texts[m.Error]), Group: g.Group, Count: g.Count, FirstAt: g.FirstAt, LastAt: g.LastAt, LatestMessage: m.ID}
		failures[i].Actions = []domain.Action{}
		if operable[g.Group] {
			failures[i].Actions = []domain.Action{domain.QueueAction, domain.CancelAction}
		}
	}
	return failures, nil
}
