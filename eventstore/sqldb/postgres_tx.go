package sqldb

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// writerSettings last for one transaction, so no state lives in a connection.
// Every statement of a writer has an index, but a plan that was cached while a table
// was small would go on scanning it. An acknowledged commit must be on disk, whatever
// the server's default.
const writerSettings = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true),
	set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true),
	set_config('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), true)`

func (b *postgresBackend) begin(ctx context.Context) (Tx, error) {
	conn, err := b.writers.Acquire(ctx)
	if err != nil {
		return nil, classify(err)
	}
	tx := &postgresTx{ctx: ctx, pool: b.writers, conn: conn}
	tx.Exec("BEGIN ISOLATION LEVEL READ COMMITTED")
	tx.Exec(writerSettings)
	return tx, nil
}

// postgresTx holds writes back, and sends them in one pipeline with the next query or the commit.
type postgresTx struct {
	ctx   context.Context
	pool  *pgxpool.Pool
	conn  *pgxpool.Conn
	batch pgx.Batch
	err   error
}

func (tx *postgresTx) Dialect() Dialect { return Postgres }

func (tx *postgresTx) Query(statements ...Statement) error {
	if tx.err != nil || len(statements) == 0 {
		return tx.err
	}
	var ownErr error
	for _, s := range statements {
		tx.batch.Queue(s.SQL, s.Args...).Query(func(rows pgx.Rows) error {
			for ownErr == nil && rows.Next() {
				ownErr = s.Each(rows)
			}
			return ownErr
		})
	}
	if tx.send(); ownErr != nil {
		tx.err = ownErr
	}
	return tx.err
}

func (tx *postgresTx) send() {
	tx.err = classify(tx.conn.SendBatch(tx.ctx, &tx.batch).Close())
	tx.batch = pgx.Batch{}
	if tx.conn.Conn().IsClosed() && tx.ctx.Err() == nil {
		// What broke this connection has likely broken the idle ones too.
		tx.pool.Reset()
	}
}

func (tx *postgresTx) Exec(query string, args ...any) { tx.batch.Queue(query, args...) }

func (tx *postgresTx) bulk(query string, rows *Rows) {
	if len(rows.values) > 0 {
		tx.Exec(query, rows.arrays()...)
	}
}

func (tx *postgresTx) Insert(rows *Rows)  { tx.bulk(rows.table.insert[Postgres], rows) }
func (tx *postgresTx) Replace(rows *Rows) { tx.bulk(rows.table.replace[Postgres], rows) }
func (tx *postgresTx) Delete(keys *Rows)  { tx.bulk(keys.table.remove[Postgres], keys) }

func (tx *postgresTx) Commit() error {
	if tx.err == nil {
		tx.Exec("COMMIT")
		tx.send()
	}
	tx.Rollback()
	return tx.err
}

func (tx *postgresTx) Rollback() {
	if tx.conn == nil {
		return
	}
	if conn := tx.conn.Conn(); !conn.IsClosed() && conn.PgConn().TxStatus() != 'I' {
		// If this fails, the pool closes the connection, which also rolls back.
		_, _ = conn.Exec(tx.ctx, "ROLLBACK")
	}
	tx.conn.Release()
	tx.conn = nil
}
