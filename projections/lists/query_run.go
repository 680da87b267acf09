package lists

import (
	"slices"
	"strings"

	"github.com/waybill/waybill/eventstore/sqldb"
)

// seqsPerQuery bounds the list of messages that one query filters.
const seqsPerQuery = 1000

// where returns the whole filter, in a form for which the database can use no index, so that it keeps to the plan.
func (p *queryPlan) where() *sqldb.Where {
	where := sqldb.NewWhere(p.r)
	if p.filter.Trashed {
		where.And("trashed_at <> 0")
	} else {
		where.And("trashed_at = 0")
	}
	oneOf(where, "queue", p.filter.Queues)
	oneOf(where, "type", p.filter.Types)
	oneOf(where, "state", p.filter.States)
	oneOf(where, "stage", p.filter.Stages)
	return p.addUnbucketed(where)
}

// whereInBucket is like where, but leaves out what holds for every message of the plan's buckets.
func (p *queryPlan) whereInBucket() *sqldb.Where {
	if p.filter.Trashed {
		return p.where()
	}
	return p.addUnbucketed(sqldb.NewWhere(p.r))
}

// addUnbucketed adds the conditions that a message's bucket does not decide.
func (p *queryPlan) addUnbucketed(where *sqldb.Where) *sqldb.Where {
	for _, c := range p.indexed {
		alternatives := make([]string, len(c))
		for i, e := range c {
			alternatives[i] = e.column + " || '' = " + where.Arg(e.value)
		}
		where.And("(" + strings.Join(alternatives, " OR ") + ")")
	}
	if p.filter.UpdatedSince != 0 {
		where.And("updated_at >= ?", int64(p.filter.UpdatedSince))
	}
	switch {
	case p.filter.idleSince == 0:
	case p.filter.Trashed:
		where.And("trashed_at <= ?", int64(p.filter.idleSince))
	default:
		where.And("updated_at <= ?", int64(p.filter.idleSince))
	}
	return where
}

// oneOf requires a column to have one of some values, unless those are nil.
func oneOf[T ~string](where *sqldb.Where, column string, values []T) {
	if values == nil {
		return
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	sqldb.In(where, column, texts)
}

// among returns those of some messages that pass, in the order of a span.
func (p *queryPlan) among(seqs []int64, order sqldb.Span) ([]int64, error) {
	if len(seqs) == 0 {
		return nil, nil
	}
	where := sqldb.In(p.where(), "seq", seqs)
	return p.selectSeqs(where, order.Order("seq"))
}

func (p *queryPlan) selectSeqs(where *sqldb.Where, end string) ([]int64, error) {
	return sqldb.Select(p.r, sqldb.Value[int64], "SELECT seq FROM messages"+where.String()+end, where.Args...)
}

// first returns the first messages of a span that pass.
func (p *queryPlan) first(span sqldb.Span, limit int) ([]int64, error) {
	switch {
	case span.Empty() || p.bucketRows == 0:
		return nil, nil
	case p.changed != nil:
		return p.firstByLog(span, limit)
	case p.index != nil:
		return p.firstByIndex(span, limit)
	case p.allBuckets:
		where := p.where()
		end := span.Narrow(where, "seq", limit)
		return p.selectSeqs(where, end)
	}
	return p.firstByBuckets(span, limit)
}

// firstByIndex merges the first messages of each equality of the plan's index. A message may meet several.
func (p *queryPlan) firstByIndex(span sqldb.Span, limit int) ([]int64, error) {
	var found []int64
	for _, e := range *p.index {
		where := p.where().And(e.column + " <> ''")
		end := sqldb.IndexRange(where, e.column, e.value, "seq", span, limit)
		seqs, err := p.selectSeqs(where, end)
		if err != nil {
			return nil, err
		}
		found = append(found, seqs...)
	}
	span.Sort(found)
	found = slices.Compact(found)
	return found[:min(len(found), limit)], nil
}

func (p *queryPlan) firstByLog(span sqldb.Span, limit int) ([]int64, error) {
	changed, err := sqldb.Select(p.r, sqldb.Value[int64],
		"SELECT DISTINCT message + 0 FROM events WHERE position BETWEEN $1 AND $2 AND message + 0 BETWEEN $3 AND $4",
		p.changed.First, p.changed.Last, max(span.First, 1), span.Last)
	if err != nil {
		return nil, err
	}
	span.Sort(changed)

	var found []int64
	for chunk := range slices.Chunk(changed, seqsPerQuery) {
		passing, err := p.among(chunk, span)
		if err != nil {
			return nil, err
		}
		found = append(found, passing...)
		if len(found) >= limit {
			return found[:limit], nil
		}
	}
	return found, nil
}

// firstByBuckets merges the first messages of each bucket, since the index is ordered by Seq only within one.
func (p *queryPlan) firstByBuckets(span sqldb.Span, limit int) ([]int64, error) {
	var found []int64
	for buckets := range slices.Chunk(p.buckets, maxUnionBranches) {
		// The branches share the conditions, and one list of arguments.
		shared := p.whereInBucket()
		branches := make([]string, len(buckets))
		for i, bucket := range buckets {
			where := *shared
			end := sqldb.IndexRange(&where, "shelf", bucket, "seq", span, limit)
			branches[i] = "SELECT seq FROM (SELECT seq FROM messages" + where.String() + end + ") AS branch"
			shared.Args = where.Args
		}
		query := strings.Join(branches, " UNION ALL ") + " " + span.Order("seq") + " LIMIT " + shared.Arg(limit)
		seqs, err := sqldb.Select(p.r, sqldb.Value[int64], query, shared.Args...)
		if err != nil {
			return nil, err
		}
		found = append(found, seqs...)
	}
	span.Sort(found)
	return found[:min(len(found), limit)], nil
}
