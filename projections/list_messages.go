package projections

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/search"
)

// MessageFilter narrows the message list. What is nil or zero does not narrow.
type MessageFilter struct {
	Queues  []string
	Types   []string
	States  []domain.State
	Stages  []domain.Stage
	Key     string
	Company string
	// Error is an error's group, or its text.
	Error string
	// Since is inclusive and Until is not; both are about the time of acceptance.
	Since, Until domain.Time
	UpdatedSince domain.Time
	// Trashed shows the trash, and nothing else.
	Trashed bool
	Search  search.Query
}

// Page is a stretch of a list that is ordered by position.
type Page struct {
	// After is the last position of the page before, or zero.
	After     int64
	Limit     int
	Ascending bool
	// Through is the last position to look at, or zero for no bound.
	Through int64
}

// narrow adds the page's start to the conditions, and returns the end of the query.
func (p Page) narrow(where *sqldb.Where, column string) string {
	comparison, order := " < ?", " DESC"
	if p.Ascending {
		comparison, order = " > ?", ""
	}
	if p.After != 0 {
		where.And(column+comparison, p.After)
	}
	p.bound(where, column)
	return "ORDER BY " + column + order + " LIMIT " + where.Arg(p.Limit)
}

func (p Page) bound(where *sqldb.Where, column string) {
	if p.Through != 0 {
		where.And(column+map[bool]string{true: " <= ?", false: " >= ?"}[p.Ascending], p.Through)
	}
}

// mostBranches keeps a query below SQLite's limit on compound selects.
const mostBranches = 200

// ListMessages returns a page of the messages that pass a filter.
func (s *State) ListMessages(f MessageFilter, page Page) ([]*domain.Message, error) {
	where := sqldb.NewWhere(s.r)
	if err := f.narrow(s.r, where); err != nil {
		return nil, err
	}
	if !f.Search.IsZero() {
		from, seq := f.Search.Join(s.r.Dialect(), where)
		f.narrowByState(where, "")
		end := page.narrow(where, seq)
		return sqldb.Select(s.r, scanMessage, "SELECT "+messagesTable.Columns+" FROM "+from+where.String()+end, where.Args...)
	}
	end := page.narrow(where, "seq")
	branches, split := s.branches(f)
	if !split {
		// The empty string keeps SQLite from the state's index, where a better one applies.
		f.narrowByState(where, " || ''")
		return sqldb.Select(s.r, scanMessage, selectMessages+where.String()+end, where.Args...)
	}
	if len(branches) == 0 {
		return nil, nil
	}
	selects := make([]string, len(branches))
	for i, b := range branches {
		selects[i] = "SELECT seq FROM (SELECT seq FROM messages" + where.String() +
			"AND queue = " + where.Arg(b.queue) + " AND state = " + where.Arg(string(b.state)) + " " + end + ") AS branch"
	}
	return sqldb.Select(s.r, scanMessage, selectMessages+" WHERE seq IN ("+strings.Join(selects, " UNION ALL ")+" "+end+") "+end, where.Args...)
}

type branch struct {
	queue string
	state domain.State
}

// branches splits a filter into the stretches of the state's index that hold any
// message, since each of those is in order. It returns false if another index is better.
func (s *State) branches(f MessageFilter) (branches []branch, split bool) {
	if f.Key != "" || f.Error != "" || f.Trashed || f.Queues == nil && f.States == nil {
		return nil, false
	}
	for _, name := range slices.Sorted(maps.Keys(s.Queues())) {
		counts := s.Queue(name).Counts
		for state, count := range map[domain.State]int64{
			domain.Queued: counts.Queued, domain.Processed: counts.Processed, domain.Failed: counts.Failed, domain.Canceled: counts.Canceled,
		} {
			if count > 0 && (f.Queues == nil || slices.Contains(f.Queues, name)) && (f.States == nil || slices.Contains(f.States, state)) {
				branches = append(branches, branch{name, state})
			}
		}
	}
	return branches, len(branches) <= mostBranches
}

func (f *MessageFilter) narrowByState(where *sqldb.Where, suffix string) {
	if f.Queues != nil {
		sqldb.In(where, "queue"+suffix, f.Queues)
	}
	if f.States != nil {
		sqldb.In(where, "state"+suffix, texts(f.States))
	}
}

var errorGroup = regexp.MustCompile(`^[0-9a-f]{16}$`)

// narrow adds all conditions but those on the queue, the state and the words.
func (f *MessageFilter) narrow(r sqldb.Reader, where *sqldb.Where) error {
	where.And(map[bool]string{true: "trashed_at <> 0", false: "trashed_at = 0"}[f.Trashed])
	if f.Types != nil {
		sqldb.In(where, "type", f.Types)
	}
	if f.Stages != nil {
		sqldb.In(where, "stage", texts(f.Stages))
	}
	if f.Key != "" {
		where.And("key <> '' AND key = ?", domain.NormalizeKey(f.Key))
	}
	if f.Company != "" {
		where.And("company <> '' AND company = ?", foldCompany(f.Company))
	}
	if group := f.Error; group != "" {
		if !errorGroup.MatchString(group) {
			group = domain.ErrorGroupOf(group)
		}
		where.And("error_group <> '' AND error_group = ?", group)
	}
	if f.UpdatedSince != 0 {
		where.And("updated_at >= ?", int64(f.UpdatedSince))
	}
	return narrowByTime(r, where, "seq", f.Since, f.Until)
}

// narrowByTime turns a span of time into one of positions.
func narrowByTime(r sqldb.Reader, where *sqldb.Where, column string, since, until domain.Time) error {
	for _, bound := range []struct {
		at         domain.Time
		comparison string
	}{{since, " > ?"}, {until, " <= ?"}} {
		if bound.at == 0 {
			continue
		}
		position, err := eventstore.PositionBefore(r, bound.at)
		if err != nil {
			return err
		}
		where.And(column+bound.comparison, position)
	}
	return nil
}

func texts[T ~string](values []T) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = string(value)
	}
	return list
}
