package sqldb

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"
)

var errSilent = errors.New("it has stopped answering")

// sockets are a process's connections to the database. Cutting them all fails whatever
// waits for a database that hangs, be it in this package or in a library.
type sockets struct {
	// heard is set by each sign of life.
	heard atomic.Bool

	mu   sync.Mutex
	open map[*socket]struct{}
	down bool
}

type socket struct {
	net.Conn
	all *sockets
	// backend is the id of the server's process, or zero if that is not known.
	backend atomic.Int64
	// unanswered is zero unless a write was the last thing to happen. It then counts the watchdog's intervals.
	unanswered atomic.Int32
}

func (s *socket) Write(p []byte) (int, error) {
	s.unanswered.Store(1)
	return s.Conn.Write(p)
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if n > 0 {
		s.all.heard.Store(true)
		s.unanswered.Store(0)
	}
	return n, err
}

func (s *socket) Close() error {
	s.all.mu.Lock()
	delete(s.all.open, s)
	s.all.mu.Unlock()
	return s.Conn.Close()
}

// through returns a dialer whose connections belong to the set.
func (all *sockets) through(dial pgconn.DialFunc) pgconn.DialFunc {
	all.open = map[*socket]struct{}{}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		all.mu.Lock()
		down := all.down
		all.mu.Unlock()
		if down {
			return nil, errSilent
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		s := &socket{Conn: conn, all: all}
		all.mu.Lock()
		defer all.mu.Unlock()
		all.open[s] = struct{}{}
		return s, nil
	}
}

// noteBackend lets the watchdog ask the server about a connection.
func noteBackend(_ context.Context, conn *pgconn.PgConn) error {
	wire := conn.Conn()
	if secured, is := wire.(*tls.Conn); is {
		wire = secured.NetConn()
	}
	if s, is := wire.(*socket); is {
		s.backend.Store(int64(conn.PID()))
	}
	return nil
}

// overdue counts an interval, and returns by their backends the connections that have long had no answer.
func (all *sockets) overdue() map[int64]*socket {
	all.mu.Lock()
	defer all.mu.Unlock()
	late := map[int64]*socket{}
	for s := range all.open {
		if n := s.unanswered.Load(); n > 0 && s.unanswered.CompareAndSwap(n, n+1) && n > silentIntervals && s.backend.Load() != 0 {
			late[s.backend.Load()] = s
		}
	}
	return late
}

// cut closes all connections, and refuses new ones until revive.
func (all *sockets) cut() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.down = true
	for s := range all.open {
		_ = s.Conn.Close()
	}
	clear(all.open)
}

func (all *sockets) revive() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.down = false
	all.heard.Store(true)
}
