package eventstore

import (
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// Records returns the first events that meet the conditions, oldest first.
func Records(r sqldb.Reader, where *sqldb.Where, limit int) ([]*Record, error) {
	query := "SELECT " + eventsTable.Columns + " FROM events" + where.String() + "ORDER BY position LIMIT " + where.Arg(limit)
	return sqldb.Select(r, scanRecord, query, where.Args...)
}

// RecordsBetween returns the events from one position and before another.
func RecordsBetween(r sqldb.Reader, from, to int64) ([]*Record, error) {
	return Records(r, sqldb.NewWhere(r).And("position >= ? AND position < ?", from, to), int(to-from))
}

// RecordsAt returns the events at some positions.
func RecordsAt(r sqldb.Reader, positions ...int64) (map[int64]*Record, error) {
	records, err := Records(r, sqldb.In(sqldb.NewWhere(r), "position", positions), len(positions))
	found := make(map[int64]*Record, len(records))
	for _, record := range records {
		found[record.Position] = record
	}
	return found, err
}

// OfMessages selects the events that belong to some messages.
func OfMessages(r sqldb.Reader, seqs ...int64) *sqldb.Where {
	return sqldb.In(sqldb.NewWhere(r).And("message <> 0"), "message", seqs)
}

// PositionBefore returns the last position whose event is older than t. Times never
// fall along the log, so it needs no index.
func PositionBefore(r sqldb.Reader, t domain.Time) (int64, error) {
	head, err := ReadHead(r)
	low, high := int64(0), head.Position
	for err == nil && low < high {
		middle := (low + high + 1) / 2
		position, at := head.Position+1, domain.Never
		err = r.Query(sqldb.Into("SELECT position, time FROM events WHERE position >= $1 ORDER BY position LIMIT 1", []any{middle}, &position, &at))
		if at < t {
			low = position
		} else {
			high = middle - 1
		}
	}
	return low, err
}
