package eventstore

import (
	"context"
	"errors"
	"fmt"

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

// CatchUp feeds a consumer that has been Reset with the log up to a position. It prepares each
// page while the one before is written. If it is cut short, Trail goes on from there.
func (s *Store) CatchUp(ctx context.Context, c Consumer, through int64, reached func(position int64)) error {
	r, written := s.Reader(ctx), make(chan error, 1)
	written <- nil
	for after := int64(0); after < through; after += Stretch {
		end := min(after+Stretch, through)
		where := sqldb.In(sqldb.NewWhere(r).And("position > ? AND position <= ?", after, end), "type", c.Types)
		page, err := sqldb.Select(r, scanMention, "SELECT position, type, queue, message, data FROM events"+where.String()+"ORDER BY position", where.Args...)
		write := func(sqldb.Tx) error { return nil }
		if err == nil && len(page) > 0 {
			write, err = c.Prepare(ctx, page)
		}
		if earlier := <-written; err != nil || earlier != nil {
			return fmt.Errorf("fill %s: %w", c.Name, errors.Join(earlier, err))
		}
		go func() {
			err := s.commitPage(ctx, c.Name, after, end, write)
			if err == nil {
				reached(end)
			}
			written <- err
		}()
	}
	return <-written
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
