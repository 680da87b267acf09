package cluster

import (
	"context"

	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// ClaimAssignments takes those of the named assignments that no live node has, and returns those that this node then has.
// An assignment is work that only one node may do at a time. It stays with its node for as long as that node's lease lasts.
func (n *Node) ClaimAssignments(ctx context.Context, names []string) ([]string, error) {
	if n.standalone || len(names) == 0 {
		return names, nil
	}
	ctx, cancel := context.WithTimeout(ctx, n.store.WriteTimeout())
	defer cancel()

	if err := n.claimVacant(ctx, names); err != nil {
		return nil, err
	}
	return n.HeldAssignments(n.store.Reader(ctx), names)
}

// claimVacant reads first, so that the usual case, in which nothing is vacant, costs no write.
func (n *Node) claimVacant(ctx context.Context, names []string) error {
	// A node that has left is gone for certain. One that is silent may be so because of a database outage.
	liveNodes := "(SELECT name FROM nodes)"
	if n.MayDeclareDead() {
		liveNodes = "(SELECT name FROM nodes WHERE " + eventstore.LeaseHolds(n.store.Dialect()) + ")"
	}

	vacant, err := sqldb.Select(n.store.Reader(ctx), sqldb.Value[string],
		"SELECT unnest($1::text[]) EXCEPT SELECT name FROM duties WHERE node IN "+liveNodes+" ORDER BY 1", names)
	if err != nil {
		return err
	}
	if len(vacant) == 0 {
		return nil
	}
	return n.store.Write(ctx, func(tx sqldb.Tx) error {
		tx.Exec("INSERT INTO duties (name, node) SELECT unnest($1::text[]), $2 "+
			"ON CONFLICT (name) DO UPDATE SET node = excluded.node WHERE duties.node NOT IN "+liveNodes, vacant, n.Name)
		return nil
	})
}

// HeldAssignments returns those of the assignments that this node claimed which are still its own.
func (n *Node) HeldAssignments(r sqldb.Reader, names []string) ([]string, error) {
	if n.standalone {
		return names, nil
	}
	where := sqldb.In(sqldb.NewWhere(r).And("node = ?", n.Name), "name", names)
	return sqldb.Select(r, sqldb.Value[string], "SELECT name FROM duties"+where.String(), where.Args...)
}

// AssumeAssignments reports whether the caller may take all of the assignments for this node's without asking. assume is
// Group.Assume. The names must be distinct.
func (n *Node) AssumeAssignments(assume func(query string, args ...any) bool, names []string) bool {
	query := "SELECT count(*) = $1 FROM duties WHERE node = $2 AND name = ANY(" + sqldb.HideLength("$3::text[]") + "::text[])"
	return n.standalone || assume(query, len(names), n.Name, names)
}

// HasAssignment is HeldAssignments for one.
func (n *Node) HasAssignment(r sqldb.Reader, name string) (bool, error) {
	held, err := n.HeldAssignments(r, []string{name})
	return len(held) > 0, err
}
