package eventstore

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

const (
	// groupTimeout ends a group whose database has stopped answering.
	groupTimeout = time.Minute
	// inquiryTimeout is how long the writer tries to learn whether a commit took effect.
	inquiryTimeout = 2 * time.Second
)

// The refusals that stand for a database outage.
var (
	ErrUnavailable = domain.Refuse(domain.Unavailable, "store_unavailable",
		"the store is not available; nothing was changed, so try again shortly")
	ErrCommitUnknown = domain.Refuse(domain.Unavailable, "outcome_unknown",
		"the store went away during the commit, which may or may not have taken effect; look it up, or repeat it with the same idempotency key")
)

// commitGroup commits a group and answers its callers. It reports whether all went well,
// refusals aside.
func (w *Writer[V]) commitGroup(group []*request[V]) bool {
	err := w.attempt(group)
	if errors.Is(err, sqldb.ErrOutage) && !w.Away() {
		// Often only the connection was bad.
		err = w.attempt(group)
	}
	outage := errors.Is(err, sqldb.ErrOutage) || errors.Is(err, ErrCommitUnknown)
	w.noteOutage(outage, err)
	switch {
	case err == nil:
		for _, r := range group {
			r.finish(r.refusal)
		}
		return true
	case errors.Is(err, sqldb.ErrOutage):
		err = ErrUnavailable
	case !outage && len(group) > 1:
		// One command spoiled the group. Apart, it fails alone.
		allWell := true
		for i := range group {
			allWell = w.commitGroup(group[i:i+1]) && allWell
		}
		return allWell
	case domain.AsRefusal(err) == nil:
		w.store.logger.Error("a command could not be committed", "error", err)
	}
	for _, r := range group {
		r.finish(err)
	}
	return false
}

func (w *Writer[V]) noteOutage(outage bool, err error) {
	switch was := w.away.Swap(outage); {
	case outage && !was:
		w.store.logger.Error("the store cannot be written; commands are refused until it can", "error", err)
	case !outage && was:
		w.store.logger.Info("the store can be written again")
	}
}

// attempt runs a group in one transaction.
func (w *Writer[V]) attempt(group []*request[V]) (err error) {
	defer recoverInto(&err)
	began := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
	defer cancel()
	tx, head, err := w.store.lockLog(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()

	stale := w.known == nil || !bytes.Equal(w.known, head.Hash)
	w.known = nil
	g := &Group[V]{View: w.view, Tx: tx, Now: head.Now, head: head, events: eventsTable.Rows(), bodies: bodiesTable.Rows()}
	if err := g.decideAll(group, stale); err != nil {
		return err
	}
	if g.head.Position > head.Position {
		if err := g.flush(); err != nil {
			return err
		}
		if err := tx.Commit(); err != nil {
			if err := w.store.inquire(g.head, err); err != nil {
				return err
			}
		}
		w.tellObserver(g, group, began)
	}
	w.known = notNil(g.head.Hash)
	w.store.announce(g.head.Position)
	return nil
}

func (g *Group[V]) decideAll(group []*request[V], stale bool) (err error) {
	if err := g.View.Begin(g.Tx, stale); err != nil {
		return err
	}
	for _, r := range group {
		r.command.Need(g.View)
	}
	if err := g.View.Load(); err != nil {
		return err
	}
	for _, r := range group {
		if r.refusal, err = g.decide(r.command); err != nil {
			return err
		}
	}
	return nil
}

// lockLog begins a transaction that has the log to itself.
func (s *Store) lockLog(ctx context.Context) (sqldb.Tx, Head, error) {
	tx, err := s.Begin(ctx)
	if err != nil {
		return nil, Head{}, err
	}
	head, err := readHead(tx, s.Dialect().ForUpdate())
	if err != nil {
		tx.Rollback()
		return nil, Head{}, err
	}
	return tx, head, nil
}

// inquire finds out whether a commit that gave an error took effect all the same.
// Taking the lock again waits for that transaction to end one way or the other.
// It returns nil if it did, cause if it did not, and else ErrCommitUnknown.
func (s *Store) inquire(written Head, cause error) error {
	if !errors.Is(cause, sqldb.ErrOutage) {
		return cause
	}
	ctx, cancel := context.WithTimeout(context.Background(), inquiryTimeout)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(inquiryTimeout / 20) {
		tx, _, err := s.lockLog(ctx)
		if err != nil {
			continue
		}
		hash, err := sqldb.First(tx, sqldb.Value[[]byte], "SELECT hash FROM events WHERE position = $1", written.Position)
		tx.Rollback()
		switch {
		case err != nil:
		case bytes.Equal(hash, written.Hash):
			return nil
		default:
			return cause
		}
	}
	return ErrCommitUnknown
}
