package sqldb

import (
	"context"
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
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if n > 0 {
		s.all.heard.Store(true)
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
		s := &socket{conn, all}
		all.mu.Lock()
		defer all.mu.Unlock()
		all.open[s] = struct{}{}
		return s, nil
	}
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
