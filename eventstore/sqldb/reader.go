package sqldb

import (
	"context"
	"database/sql"
)

// queryer is a *sql.DB or a *sql.Tx.
type queryer interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// poolReader is the Reader outside write transactions.
type poolReader struct {
	ctx      context.Context
	dialect  Dialect
	queryer  queryer
	standIns standIns
	failover *failoverTracker
}

func (r *poolReader) Dialect() Dialect { return r.dialect }

func (r *poolReader) Query(statements ...Statement) error {
	for _, s := range statements {
		rows, err := r.queryer.QueryContext(r.ctx, r.standIns.addTo(s.SQL), s.Args...)
		if err != nil {
			err = Classify(err)
			r.failover.noteReadError(r.ctx, err)
			return err
		}
		if err := forEachRow(rows, s.Each); err != nil {
			return err
		}
	}
	return nil
}

// forEachRow calls each for every row, and closes rows.
func forEachRow(rows *sql.Rows, each func(Row) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			// If the query was interrupted, that is why the scan failed.
			if rowsErr := rows.Err(); rowsErr != nil {
				return Classify(rowsErr)
			}
			return err
		}
	}
	return Classify(rows.Err())
}
