// Package sqldb hides what differs between SQLite and PostgreSQL, so that the code
// above it writes each statement once. Statements use $1 placeholders, and tables
// hold no NULL: zero and the empty string mean none.
//
// It is internal to Waybill.
package sqldb

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// Dialect is a kind of database.
type Dialect int

// The dialects.
const (
	SQLite Dialect = iota
	Postgres
)

// DialectOf tells a PostgreSQL URL from a SQLite path.
func DialectOf(location string) Dialect {
	if strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://") {
		return Postgres
	}
	return SQLite
}

// Row is one row of a result.
type Row interface {
	// Scan copies the row's columns to dest, as in database/sql.
	Scan(dest ...any) error
}

// Statement is a query, and what to do with each row of its result.
type Statement struct {
	SQL  string
	Args []any
	// Each must not run another query.
	Each func(Row) error
}

// Reader runs queries, within the context that it was made for.
type Reader interface {
	// Dialect returns the kind of database.
	Dialect() Dialect
	// Query runs statements in order, in one round trip where the database allows it.
	Query(statements ...Statement) error
}

// backend is the part of a DB that differs between the dialects.
type backend interface {
	// name identifies the database in messages. It holds no password.
	name() string
	// readerPool returns the connections for queries outside a write transaction.
	readerPool() *sql.DB
	// schemaPool returns connections that may change the schema. It requires prepare.
	schemaPool() *sql.DB
	// prepare readies the database for writing.
	prepare(ctx context.Context) error
	// begin starts a write transaction. Unless durable is set, its commit does not wait for the disk.
	begin(ctx context.Context, durable bool) (Tx, error)
	// close releases everything but the readerPool.
	close() error
}

const defaultIdleLockTimeout = 5 * time.Second

// DB is a pool of readers and a way to write. It is safe for concurrent use.
type DB struct {
	dialect Dialect
	process string
	// idleLockTimeout is a time.Duration. It is shared with the PostgreSQL watchdog.
	idleLockTimeout *atomic.Int64
	pool            *sql.DB
	backend         backend
	// standIns is empty unless the database has an older schema than the queries expect.
	standIns standIns
	// interceptor is nil outside tests.
	interceptor Interceptor
}

// Options say how to open a database.
type Options struct {
	// Logger may be nil, which discards the log.
	Logger *slog.Logger
	// ReadOnly says that nothing will be written, so that a PostgreSQL standby will do.
	ReadOnly bool
	// Format is the store format that the process writes. Its transactions on PostgreSQL have it in the setting waybill.format.
	Format int64
}

// Open is OpenWith the zero Options.
func Open(ctx context.Context, location string) (*DB, error) {
	return OpenWith(ctx, location, Options{})
}

// OpenWith connects to a SQLite path or a PostgreSQL URL. It changes nothing in an existing database.
func OpenWith(ctx context.Context, location string, options Options) (*DB, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	dialect := DialectOf(location)
	process := newProcessName()
	idleLockTimeout := new(atomic.Int64)
	idleLockTimeout.Store(int64(defaultIdleLockTimeout))

	var b backend
	var err error
	if dialect == Postgres {
		b, err = openPostgres(ctx, location, process, idleLockTimeout, options)
	} else {
		b, err = openSQLite(ctx, location)
	}
	if err != nil {
		return nil, err
	}
	return &DB{dialect: dialect, process: process, idleLockTimeout: idleLockTimeout, pool: b.readerPool(), backend: b, interceptor: interceptorOf(ctx)}, nil
}

// notInName matches a host name's domain, and characters that a process name must not have.
var notInName = regexp.MustCompile(`\..*|[^A-Za-z0-9_-]`)

func newProcessName() string {
	host, _ := os.Hostname()
	host = notInName.ReplaceAllString(host, "")
	return host[:min(len(host), 24)] + "-" + strings.ToLower(rand.Text()[:6])
}

// ProcessName returns a name that is unique to this DB. PostgreSQL shows it in application_name.
func (db *DB) ProcessName() string { return db.process }

// IdleLockTimeout is how long another Waybill process on PostgreSQL may sit idle on a lock that
// this one waits for, before its session is terminated.
func (db *DB) IdleLockTimeout() time.Duration { return time.Duration(db.idleLockTimeout.Load()) }

// SetIdleLockTimeout changes the IdleLockTimeout.
func (db *DB) SetIdleLockTimeout(d time.Duration) { db.idleLockTimeout.Store(int64(d)) }

// PrepareForWriting must come before Begin. On SQLite it takes the lock that keeps
// a second process from writing, and holds it until Close.
func (db *DB) PrepareForWriting(ctx context.Context) error { return db.backend.prepare(ctx) }

// Dialect returns the kind of database.
func (db *DB) Dialect() Dialect { return db.dialect }

// String names the database. It holds no password.
func (db *DB) String() string { return db.backend.name() }

// Pool returns the readers' connections, for libraries that need them.
func (db *DB) Pool() *sql.DB { return db.pool }

// SchemaPool returns the connections for migrations.
func (db *DB) SchemaPool() *sql.DB { return db.backend.schemaPool() }

// Begin starts a write transaction. On SQLite it waits for the one before to end.
func (db *DB) Begin(ctx context.Context) (Tx, error) { return db.begin(ctx, true) }

func (db *DB) begin(ctx context.Context, durable bool) (Tx, error) {
	tx, err := db.backend.begin(ctx, durable)
	if err != nil || db.interceptor == nil {
		return tx, err
	}
	return db.interceptor.Tx(ctx, tx), nil
}

// Write runs fn in a transaction, and commits unless it fails.
func (db *DB) Write(ctx context.Context, fn func(Tx) error) error { return db.write(ctx, true, fn) }

// WriteUnsynced is Write without the wait for the disk, for work that can be repeated. A power
// cut may undo the whole transaction, but only if it undoes all later ones too.
func (db *DB) WriteUnsynced(ctx context.Context, fn func(Tx) error) error {
	return db.write(ctx, false, fn)
}

func (db *DB) write(ctx context.Context, durable bool, fn func(Tx) error) error {
	tx, err := db.begin(ctx, durable)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Reader returns a reader whose statements each see the latest commit.
func (db *DB) Reader(ctx context.Context) Reader { return db.newReader(ctx, db.pool) }

func (db *DB) newReader(ctx context.Context, source queryer) Reader {
	r := &poolReader{ctx: ctx, dialect: db.dialect, queryer: source, standIns: db.standIns, failover: db.failover()}
	if db.interceptor == nil {
		return r
	}
	return db.interceptor.Reader(ctx, r)
}

// Snapshot runs fn with a reader whose statements all see the same commit.
func (db *DB) Snapshot(ctx context.Context, fn func(Reader) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if db.dialect == Postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	tx, err := db.pool.BeginTx(ctx, options)
	if err != nil {
		err = Classify(err)
		db.failover().noteReadError(ctx, err)
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has written nothing
	return fn(db.newReader(ctx, tx))
}

// Close ends all connections.
func (db *DB) Close() error {
	readersErr := db.pool.Close()
	if err := db.backend.close(); err != nil {
		return err
	}
	if db.dialect == Postgres {
		// Closing fails only on a connection that was broken already, which loses nothing.
		return nil
	}
	return readersErr
}
