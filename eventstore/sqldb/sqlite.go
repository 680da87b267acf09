package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
)

// SQLite's own clock stops at milliseconds.
const sqliteClock = "waybill_clock"

func init() {
	sqlite.MustRegisterScalarFunction(sqliteClock, 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		return time.Now().UnixMicro(), nil
	})
}

const sqliteReaders = 8

var (
	sqliteReadPragmas  = []string{"busy_timeout(10000)", "query_only(1)", "cache_size(-4096)"}
	sqliteWritePragmas = []string{
		"busy_timeout(10000)", "journal_mode(WAL)",
		// A commit must survive a power cut; on macOS only fullfsync reaches the disk.
		"synchronous(FULL)", "fullfsync(1)",
		"cache_size(-32768)", "temp_store(MEMORY)", "wal_autocheckpoint(8192)", "journal_size_limit(67108864)",
		// What is purged must not linger in free pages.
		"secure_delete(1)",
	}
)

type sqliteBackend struct {
	path string
	lock *flock.Flock
	pool *sql.DB
	// turn holds a token while a transaction is open on conn.
	turn     chan struct{}
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func (db *DB) openSQLite(ctx context.Context, location string) error {
	if strings.Contains(location, "://") {
		return errors.New("the store must be a path to a SQLite file, or a URL that begins with postgres://")
	}
	path, err := sqliteFile(location)
	if err != nil {
		return fmt.Errorf("open the store: %w", err)
	}
	readers, err := sql.Open("sqlite", sqliteDSN(path, sqliteReadPragmas))
	if err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	readers.SetMaxOpenConns(sqliteReaders)
	readers.SetMaxIdleConns(sqliteReaders)
	if err := readers.PingContext(ctx); err != nil {
		_ = readers.Close()
		return fmt.Errorf("open %s: %w", path, classify(err))
	}
	db.dialect, db.name, db.pool, db.backend = SQLite, path, readers, &sqliteBackend{path: path, turn: make(chan struct{}, 1)}
	return nil
}

// sqliteFile makes the file if it is missing, for its owner alone since it holds
// secrets, and returns the one path that all links to it share.
func sqliteFile(location string) (string, error) {
	// Closing any descriptor of a file drops the process's locks on it, so one that exists is not opened.
	if file, err := os.OpenFile(location, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return "", err
	}
	path, err := filepath.EvalSymlinks(location)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func sqliteDSN(path string, pragmas []string) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: url.Values{"_pragma": pragmas}.Encode()}).String()
}

func (b *sqliteBackend) prepare(ctx context.Context) error {
	b.lock = flock.New(b.path + ".lock")
	locked, err := b.lock.TryLock()
	if err != nil {
		return fmt.Errorf("lock %s: %w", b.path, err)
	}
	if !locked {
		return fmt.Errorf("%s is in use by another process; stop that one, or use PostgreSQL to run several nodes", b.path)
	}
	if b.pool, err = sql.Open("sqlite", sqliteDSN(b.path, sqliteWritePragmas)); err != nil {
		return fmt.Errorf("open %s: %w", b.path, err)
	}
	return b.connect(ctx)
}

func (b *sqliteBackend) connect(ctx context.Context) (err error) {
	b.prepared = map[string]*sql.Stmt{}
	b.conn, err = b.pool.Conn(ctx)
	return classify(err)
}

func (b *sqliteBackend) disconnect() {
	for _, stmt := range b.prepared {
		_ = stmt.Close()
	}
	if b.conn != nil {
		_ = b.conn.Close()
	}
	b.conn, b.prepared = nil, nil
}

func (b *sqliteBackend) schemaPool() *sql.DB { return b.pool }

func (b *sqliteBackend) close() (err error) {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	if b.pool != nil {
		b.disconnect()
		err = b.pool.Close()
	}
	if b.lock != nil {
		err = errors.Join(err, b.lock.Close())
	}
	return err
}

func (b *sqliteBackend) begin(ctx context.Context) (Tx, error) {
	select {
	case b.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, classify(ctx.Err())
	}
	tx := &sqliteTx{backend: b}
	if b.conn == nil {
		tx.err = b.connect(ctx)
	}
	if tx.Exec("BEGIN IMMEDIATE"); tx.err != nil {
		tx.Rollback()
		return nil, tx.err
	}
	return tx, nil
}

// sqliteTx takes no context: its statements are short, and watching one costs a goroutine each.
type sqliteTx struct {
	backend *sqliteBackend
	err     error
	ended   bool
}

func (tx *sqliteTx) Dialect() Dialect { return SQLite }

func (tx *sqliteTx) statement(query string) *sql.Stmt {
	if tx.err != nil {
		return nil
	}
	stmt := tx.backend.prepared[query]
	if stmt == nil {
		var err error
		if stmt, err = tx.backend.conn.PrepareContext(context.Background(), query); err != nil { //nolint:sqlclosecheck // kept until disconnect
			tx.err = classify(err)
			return nil
		}
		tx.backend.prepared[query] = stmt
	}
	return stmt
}

func (tx *sqliteTx) Query(statements ...Statement) error {
	for _, s := range statements {
		stmt := tx.statement(s.SQL) //nolint:sqlclosecheck // kept until disconnect
		if stmt == nil {
			break
		}
		rows, err := stmt.QueryContext(context.Background(), s.Args...)
		if tx.err = classify(err); err == nil {
			tx.err = drain(rows, s.Each)
		}
	}
	return tx.err
}

func (tx *sqliteTx) Exec(query string, args ...any) {
	if stmt := tx.statement(query); stmt != nil { //nolint:sqlclosecheck // kept until disconnect
		_, err := stmt.ExecContext(context.Background(), args...)
		tx.err = classify(err)
	}
}

func (tx *sqliteTx) each(query string, rows *Rows) {
	for row := range slices.Chunk(rows.values, rows.width) {
		tx.Exec(query, row...)
	}
}

func (tx *sqliteTx) Insert(rows *Rows)  { tx.each(rows.table.insert[SQLite], rows) }
func (tx *sqliteTx) Replace(rows *Rows) { tx.each(rows.table.replace[SQLite], rows) }
func (tx *sqliteTx) Delete(keys *Rows)  { tx.each(keys.table.remove[SQLite], keys) }

func (tx *sqliteTx) Commit() error {
	if tx.Exec("COMMIT"); tx.err != nil {
		tx.Rollback()
		return tx.err
	}
	tx.end()
	return nil
}

func (tx *sqliteTx) Rollback() {
	if tx.ended {
		return
	}
	if conn := tx.backend.conn; conn != nil {
		if _, err := conn.ExecContext(context.Background(), "ROLLBACK"); err != nil {
			// The connection's state is not known, so the next transaction gets a new one.
			tx.backend.disconnect()
		}
	}
	tx.end()
}

func (tx *sqliteTx) end() {
	tx.ended = true
	<-tx.backend.turn
}
