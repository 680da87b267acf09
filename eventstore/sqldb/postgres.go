package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	postgresReaders = 8
	// The log's writer, a trailing view, a lease renewal, and one to spare.
	postgresWriters = 4
)

type postgresBackend struct {
	readers *sql.DB
	// writers is a pool of its own, so that slow queries never hold up a commit.
	writers *pgxpool.Pool
}

func openPostgres(location string) (*DB, error) {
	config, err := pgxpool.ParseConfig(location)
	if err != nil {
		// The driver's error would repeat the URL, password and all.
		return nil, errors.New("the store's URL cannot be read; write it as postgres://user:password@host:5432/database, with special characters percent-encoded")
	}
	conn := config.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = 3 * time.Second
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "waybill"
	}
	config.MaxConns = postgresWriters
	writers, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	readers := stdlib.OpenDB(*conn)
	readers.SetMaxOpenConns(postgresReaders)
	readers.SetMaxIdleConns(postgresReaders)
	name := fmt.Sprintf("postgres://%s:%d/%s", conn.Host, conn.Port, conn.Database)
	return &DB{dialect: Postgres, name: name, pool: readers, backend: &postgresBackend{readers, writers}}, nil
}

func (*postgresBackend) prepare(context.Context) error { return nil }

func (b *postgresBackend) schemaPool() *sql.DB { return b.readers }

func (b *postgresBackend) close() error {
	b.writers.Close()
	return nil
}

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
	tx := &postgresTx{ctx: ctx, conn: conn}
	tx.Exec("BEGIN ISOLATION LEVEL READ COMMITTED")
	tx.Exec(writerSettings)
	return tx, nil
}

// postgresTx holds writes back, and sends them in one pipeline with the next query or the commit.
type postgresTx struct {
	ctx   context.Context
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
