package eventstore

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// Node is one process that works on a store. On PostgreSQL it holds a lease, by the
// database's clock. A SQLite store has one process, so there any other node is dead.
type Node struct {
	Name  string
	store *Store
	lease time.Duration

	startedAt domain.Time

	mu      sync.Mutex
	profile Profile
	// steadySince is when the present unbroken chain of renewals began.
	steadySince time.Time
	renewedAt   time.Time
}

// NewNode names this process. The name is new at each start, so that nothing is
// mistaken for the work of its earlier life.
func (s *Store) NewNode(lease time.Duration) *Node {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(domain.Printable(host, 24), ".")
	n := &Node{Name: host + "-" + strings.ToLower(rand.Text()[:6]), store: s, lease: lease, startedAt: domain.TimeOf(time.Now())}
	s.self.Store(n)
	return n
}

func (n *Node) alone() bool { return n.store.Dialect() == sqldb.SQLite }

// Lease returns how long a silent node is taken to be alive.
func (n *Node) Lease() time.Duration { return n.lease }

// Join takes the node's lease, and renews it until the returned function is called.
func (n *Node) Join(ctx context.Context, profile Profile) (leave func(), err error) {
	n.mu.Lock()
	n.profile = profile
	n.mu.Unlock()
	if n.alone() {
		return func() {}, nil
	}
	if err := n.renew(ctx); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() {
		Every(ctx, n.lease/5, func() { _ = n.renew(ctx) }) // the writer reports outages
	})
	return func() {
		stop()
		renewing.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		// If this fails, the lease lapses by itself.
		_ = n.store.Write(ctx, func(tx sqldb.Tx) error {
			tx.Exec("DELETE FROM nodes WHERE name = $1 OR expires_at < "+tx.Dialect().Clock()+" - $2", n.Name, domain.Day.Microseconds())
			return nil
		})
	}, nil
}

// renew goes around the writer, so that a long line of commands cannot cost the lease.
func (n *Node) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, max(n.lease/2, time.Second))
	defer cancel()
	began := time.Now()
	profile, _ := json.Marshal(n.profile) //nolint:errchkjson // strings always encode
	err := n.store.Write(ctx, func(tx sqldb.Tx) error {
		clock := tx.Dialect().Clock()
		tx.Exec("INSERT INTO nodes (name, started_at, renewed_at, expires_at, profile) VALUES ($1, "+clock+", "+clock+", "+clock+" + $2, $3) "+
			"ON CONFLICT (name) DO UPDATE SET renewed_at = excluded.renewed_at, expires_at = excluded.expires_at", n.Name, n.lease.Microseconds(), profile)
		return nil
	})
	n.mu.Lock()
	defer n.mu.Unlock()
	if err != nil {
		n.steadySince = time.Time{}
		return err
	}
	if n.steadySince.IsZero() || time.Since(n.renewedAt) > n.lease {
		n.steadySince = time.Now()
	}
	n.renewedAt = began
	return nil
}

// Leased reports whether the node's own lease still holds.
func (n *Node) Leased() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.alone() || time.Since(n.renewedAt) < n.lease
}

// MayJudge reports whether the node may take others for dead. It must itself have
// reached the database for a whole lease: after an outage, nobody had a chance to renew.
func (n *Node) MayJudge() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.alone() || !n.steadySince.IsZero() && time.Since(n.steadySince) >= n.lease && time.Since(n.renewedAt) < n.lease
}

// Living returns the names of the nodes whose lease holds, this one included.
func (n *Node) Living(r sqldb.Reader) ([]string, error) {
	if n.alone() {
		return []string{n.Name}, nil
	}
	names, err := sqldb.Select(r, sqldb.Value[string], "SELECT name FROM nodes WHERE expires_at > "+r.Dialect().Clock())
	return append(names, n.Name), err
}

// TakeDuties takes those of the duties that no living node has, and returns all that this node has.
func (n *Node) TakeDuties(ctx context.Context, duties []string) ([]string, error) {
	if n.alone() || len(duties) == 0 {
		return duties, nil
	}
	living := "(SELECT name FROM nodes WHERE expires_at > " + n.store.Dialect().Clock() + ")"
	r := n.store.Reader(ctx)
	vacant, err := sqldb.Select(r, sqldb.Value[string],
		"SELECT unnest($1::text[]) EXCEPT SELECT name FROM duties WHERE node IN "+living+" ORDER BY 1", duties)
	if err == nil && len(vacant) > 0 {
		err = n.store.Write(ctx, func(tx sqldb.Tx) error {
			tx.Exec("INSERT INTO duties (name, node) SELECT unnest($1::text[]), $2 "+
				"ON CONFLICT (name) DO UPDATE SET node = excluded.node WHERE duties.node NOT IN "+living, vacant, n.Name)
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return sqldb.Select(r, sqldb.Value[string], "SELECT name FROM duties WHERE node = $1 AND name = ANY($2)", n.Name, duties)
}
