package projections

import (
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// FailureGroup is the Failed messages whose errors differ only in their numbers.
type FailureGroup struct {
	Group string
	Count int64
	// Latest is the Seq of the newest message.
	Latest          int64
	FirstAt, LastAt domain.Time
}

// ListFailures groups the Failed messages that pass a filter, the largest group first.
func (s *State) ListFailures(f MessageFilter) ([]FailureGroup, error) {
	where, from := sqldb.NewWhere(s.r), "messages"
	if err := f.narrow(s.r, where); err != nil {
		return nil, err
	}
	if !f.Search.IsZero() {
		from, _ = f.Search.Join(s.r.Dialect(), where)
	}
	// With the queues named, the state's index leads straight to the Failed ones.
	var queues []string
	for name, queue := range s.Queues() {
		if queue.Counts.Failed > 0 && (f.Queues == nil || slices.Contains(f.Queues, name)) {
			queues = append(queues, name)
		}
	}
	sqldb.In(where.And("state = 'Failed'"), "queue", queues)
	return sqldb.Select(s.r, func(row sqldb.Row) (g FailureGroup, err error) {
		err = row.Scan(&g.Group, &g.Count, &g.Latest, (*int64)(&g.FirstAt), (*int64)(&g.LastAt))
		return g, err
	}, "SELECT error_group, count(*), max(seq), min(updated_at), max(updated_at) FROM "+from+where.String()+
		"GROUP BY error_group ORDER BY 2 DESC, 3 DESC", where.Args...)
}
