package eventstore

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/eventstore/sqldb"
)

// SubscriberPrefix begins the name of each checkpoint that belongs to a user's subscriber, and not to a view.
const SubscriberPrefix = "subscriber/"

// Advance moves a checkpoint forward, and makes it if need be.
func Advance(tx sqldb.Tx, name string, position int64) {
	tx.Exec("INSERT INTO checkpoints (name, position) VALUES ($1, $2) "+
		"ON CONFLICT (name) DO UPDATE SET position = excluded.position WHERE checkpoints.position < excluded.position", name, position)
}

// Reset empties the consumer's view, and sets it back to the start of the log. Whoever trails next fills it again.
func (c Consumer) Reset(tx sqldb.Tx) {
	// The checkpoint comes first: its lock waits for a page that is being written.
	tx.Exec("INSERT INTO checkpoints (name, position) VALUES ($1, 0) ON CONFLICT (name) DO UPDATE SET position = 0", c.Name)
	if c.Clear != nil {
		c.Clear(tx)
		return
	}
	for _, table := range c.Tables {
		tx.Exec("DELETE FROM " + table)
	}
}

// preparedAhead is how many pages CatchUp prepares while it writes another.
const preparedAhead = 3

// CatchUp feeds a consumer that has been Reset with the log up to a position. If it is cut short, Trail goes on from there.
func (s *Store) CatchUp(ctx context.Context, c Consumer, through int64, reached func(position int64)) error {
	pages, ctx := errgroup.WithContext(ctx)
	pages.SetLimit(1 + preparedAhead)
	turn := make(chan struct{})
	close(turn)
	for after := int64(0); after < through && ctx.Err() == nil; after += Stretch {
		end, own, next := min(after+Stretch, through), turn, make(chan struct{})
		turn = next
		pages.Go(func() error {
			write, err := s.preparePage(ctx, c, after, end)
			if err != nil {
				return err
			}
			select {
			case <-own:
			case <-ctx.Done():
				return ctx.Err()
			}
			if err := s.commitPage(ctx, c.Name, after, end, write); err != nil {
				return err
			}
			reached(end)
			close(next)
			return nil
		})
	}
	cutShort := ctx.Err()
	if err := cmp.Or(pages.Wait(), cutShort); err != nil {
		return fmt.Errorf("fill %s: %w", c.Name, err)
	}
	return nil
}

func (s *Store) preparePage(ctx context.Context, c Consumer, after, through int64) (write func(sqldb.Tx) error, err error) {
	r := s.Reader(ctx)
	where := sqldb.In(sqldb.NewWhere(r).And("position > ? AND position <= ?", after, through), "type", c.Types)
	page, err := sqldb.Select(r, scanMention, "SELECT position, type, queue, message, data FROM events"+where.String()+"ORDER BY position", where.Args...)
	if err != nil || len(page) == 0 {
		return func(sqldb.Tx) error { return nil }, err
	}
	return c.Prepare(ctx, page)
}

func scanMention(row sqldb.Row) (m Mention, err error) {
	err = row.Scan(&m.Position, &m.Type, &m.Queue, &m.Message, &m.Data)
	return m, err
}

// commitPage writes a page's effects together with its checkpoint.
func (s *Store) commitPage(ctx context.Context, name string, after, through int64, write func(sqldb.Tx) error) error {
	return s.Write(ctx, func(tx sqldb.Tx) error {
		moved, err := sqldb.First(tx, sqldb.Value[int64], "UPDATE checkpoints SET position = $1 WHERE name = $2 AND position = $3 RETURNING 1", through, name, after)
		if err != nil || moved == 0 {
			// Another node was faster, or the view is being rebuilt.
			return err
		}
		return write(tx)
	})
}
