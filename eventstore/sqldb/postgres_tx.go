package sqldb

import (
	"bytes"
	"context"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// writerSettings last for one transaction, so no state lives in a connection.
// Every statement of a writer has an index, but a plan that was cached while a table
// was small would go on scanning it. An acknowledged commit must be on disk, whatever
// the server's default. The format is for the triggers that keep older versions from writing.
const writerSettings = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true),
	set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true),
	set_config('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), true),
	set_config('waybill.format', '%d', true)`

// maxBufferedRows is how many rows a transaction keeps for its commit if the database is not near. Sending them
// early costs a round trip, which for a distant database outweighs the gain.
const maxBufferedRows = 1024

func (b *postgresBackend) begin(ctx context.Context, durable bool) (Tx, error) {
	conn, err := b.writers.Acquire(ctx)
	if err != nil {
		return nil, Classify(err)
	}
	tx := &postgresTx{ctx: ctx, pool: b.writers, failover: b.failover, latency: &b.latency, conn: conn, batch: &pgx.Batch{}}
	if !b.latency.near(time.Now()) {
		tx.bufferRoom = maxBufferedRows
	}
	tx.Exec("BEGIN ISOLATION LEVEL READ COMMITTED")
	tx.Exec(b.settings)
	if !durable {
		tx.Exec("SET LOCAL synchronous_commit = off")
	}
	return tx, nil
}

// postgresTx buffers writes in batch, and sends them in one pipeline with the next query or the commit.
// async sends a large write early once bufferRoom is used up. From then until async.wait returns, only its goroutines may use conn and err.
type postgresTx struct {
	async    asyncWriter
	ctx      context.Context
	pool     *pgxpool.Pool
	failover *failoverTracker
	latency  *latency
	conn     *pgxpool.Conn
	batch    *pgx.Batch
	err      error
	// bufferRoom is how many more rows are buffered even if they come in a large write.
	bufferRoom int
}

func (tx *postgresTx) Dialect() Dialect { return Postgres }

func (tx *postgresTx) Query(statements ...Statement) error {
	if len(statements) == 0 {
		return nil
	}
	tx.async.wait()
	if tx.err != nil {
		return tx.err
	}

	// An error of the caller's own must not be classified as an outage.
	var eachErr error
	for _, s := range statements {
		tx.batch.Queue(s.SQL, s.Args...).Query(func(rows pgx.Rows) error {
			for eachErr == nil && rows.Next() {
				eachErr = s.Each(rows)
			}
			return eachErr
		})
	}
	tx.send(tx.takeBatch())
	if eachErr != nil {
		tx.err = eachErr
	}
	return tx.err
}

func (tx *postgresTx) takeBatch() *pgx.Batch {
	batch := tx.batch
	tx.batch = &pgx.Batch{}
	return batch
}

func (tx *postgresTx) send(batch *pgx.Batch) {
	if tx.err == nil && batch.Len() > 0 {
		began := time.Now()
		err := tx.conn.SendBatch(tx.ctx, batch).Close()
		if err == nil {
			tx.latency.noteRoundTrip(began, time.Now())
		}
		tx.setErr(err)
	}
}

func (tx *postgresTx) copyFrom(rows *Rows) {
	const header = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	const trailer = "\xff\xff"
	if tx.err != nil {
		return
	}

	data := io.MultiReader(strings.NewReader(header), bytes.NewReader(*rows.data), strings.NewReader(trailer))
	_, err := tx.conn.Conn().PgConn().CopyFrom(tx.ctx, data, rows.op.copySQL)
	tx.setErr(err)
	// After an error the driver may still be reading the buffer.
	if err == nil {
		rows.release()
	}
}

func (tx *postgresTx) setErr(err error) {
	tx.err = Classify(err)
	if tx.conn.Conn().IsClosed() && tx.ctx.Err() == nil {
		// What broke this connection has likely broken the idle ones too.
		tx.failover.noteBroken()
		tx.pool.Reset()
	}
	if isReadOnly(err) {
		// A session may stay read-only for good, while a new one reaches the primary.
		tx.failover.noteReadOnly()
		tx.pool.Reset()
	}
}

func (tx *postgresTx) Exec(query string, args ...any) { tx.batch.Queue(query, args...) }

func (tx *postgresTx) Write(sets ...*Rows) {
	for _, set := range sets {
		rows := set.take()
		tx.bufferRoom -= rows.count
		sendNow := rows.count >= minAsyncRows && tx.bufferRoom < 0
		switch {
		case sendNow && rows.op.copySQL != "":
			before := tx.takeBatch()
			tx.async.dispatch(func() {
				tx.send(before)
				tx.copyFrom(rows)
			})
		case rows.count > 0:
			tx.Exec(rows.op.postgresSQL, rows.arrays()...)
			rows.release()
			if sendNow {
				batch := tx.takeBatch()
				tx.async.dispatch(func() { tx.send(batch) })
			}
		}
	}
}

func (tx *postgresTx) Commit() error {
	tx.async.wait()
	tx.Exec("COMMIT")
	tx.send(tx.takeBatch())
	tx.Rollback() // after a successful COMMIT, this only releases the connection
	if tx.err == nil {
		tx.failover.noteCommit()
	}
	return tx.err
}

func (tx *postgresTx) Rollback() {
	tx.async.wait()
	if tx.conn == nil {
		return
	}
	conn := tx.conn.Conn()
	inTransaction := !conn.IsClosed() && conn.PgConn().TxStatus() != 'I'
	if inTransaction {
		// If this fails, the pool closes the connection, which also rolls back.
		_, _ = conn.Exec(tx.ctx, "ROLLBACK")
	}
	tx.conn.Release()
	tx.conn = nil
}
