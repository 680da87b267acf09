package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	readOnlyTransaction = "25006"
	generationKey       = "generation"
)

func isReadOnly(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == readOnlyTransaction
}

// skipStandbys makes a URL with several hosts connect to one that takes writes, unless it has target_session_attrs of its own.
func skipStandbys(config *pgconn.Config) {
	severalHosts := slices.ContainsFunc(config.Fallbacks, func(other *pgconn.FallbackConfig) bool {
		return other.Host != config.Host || other.Port != config.Port
	})
	if severalHosts && config.ValidateConnect == nil {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
}

// failoverTracker notices when writes work again after the database was read-only. The sessions from before then
// are stale: they may be on a standby, where they would read old data for good. So are those
// from before a connection broke, each of which would fail one query. It is safe for concurrent use.
type failoverTracker struct {
	readOnly atomic.Bool
	// generation counts the times that all sessions have become stale.
	generation atomic.Int64
}

func (f *failoverTracker) noteReadOnly() { f.readOnly.Store(true) }

func (f *failoverTracker) noteCommit() {
	if f.readOnly.CompareAndSwap(true, false) {
		f.generation.Add(1)
	}
}

func (f *failoverTracker) noteBroken() { f.generation.Add(1) }

// noteReadError looks at the classified error of a reader. f is nil for SQLite.
func (f *failoverTracker) noteReadError(ctx context.Context, err error) {
	if f != nil && ctx.Err() == nil && brokeConnection(err) {
		f.noteBroken()
	}
}

// brokeConnection is false for a connection that was refused, since the open ones may then be all that the server allows.
func brokeConnection(err error) bool {
	if _, refused := errors.AsType[*pgconn.ConnectError](err); refused {
		return false
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.SeverityUnlocalized == "FATAL"
	}
	return errors.Is(err, ErrOutage)
}

// markSession records the generation of a new session.
func (f *failoverTracker) markSession(_ context.Context, session *pgconn.PgConn) error {
	session.CustomData()[generationKey] = f.generation.Load()
	return nil
}

func (f *failoverTracker) stale(conn *pgx.Conn) bool {
	return conn.PgConn().CustomData()[generationKey] != f.generation.Load()
}

// rejectStale makes database/sql replace a stale session before it is used.
func (f *failoverTracker) rejectStale(_ context.Context, conn *pgx.Conn) error {
	if f.stale(conn) {
		return driver.ErrBadConn
	}
	return nil
}

// failover is nil for SQLite.
func (db *DB) failover() *failoverTracker {
	if b, ok := db.backend.(*postgresBackend); ok {
		return b.failover
	}
	return nil
}

// RefusesWrites reports whether the latest write found the database read-only.
func (db *DB) RefusesWrites() bool {
	f := db.failover()
	return f != nil && f.readOnly.Load()
}
