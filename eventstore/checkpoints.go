package eventstore

import (
	"context"
	"errors"

	"github.com/waybill/waybill/eventstore/sqldb"
)

// SubscriberPrefix begins the name of each checkpoint that belongs to a user's subscriber, and not to a view.
const SubscriberPrefix = "subscriber/"

// Checkpoints returns the position that each projection and subscriber has reached, by name.
func Checkpoints(r sqldb.Reader) (map[string]int64, error) {
	positions := map[string]int64{}
	err := r.Query(sqldb.Statement{SQL: "SELECT name, position FROM checkpoints", Each: func(row sqldb.Row) error {
		var name string
		var position int64
		if err := row.Scan(&name, &position); err != nil {
			return err
		}
		positions[name] = position
		return nil
	}})
	return positions, err
}

// AdvanceCheckpoint moves a checkpoint forward, never back, and creates it if it is missing.
func AdvanceCheckpoint(tx sqldb.Tx, name string, position int64) {
	tx.Exec("INSERT INTO checkpoints (name, position) VALUES ($1, $2) "+
		"ON CONFLICT (name) DO UPDATE SET position = excluded.position WHERE checkpoints.position < excluded.position", name, position)
}

// ensureCheckpoint creates a checkpoint at the start of the log, unless it exists.
func (s *Store) ensureCheckpoint(ctx context.Context, name string) error {
	return s.Write(ctx, func(tx sqldb.Tx) error {
		tx.Exec("INSERT INTO checkpoints (name, position) VALUES ($1, 0) ON CONFLICT DO NOTHING", name)
		return nil
	})
}

// errOvertaken says that a checkpoint was not at the start of a page: another node was faster, or the view is being rebuilt.
var errOvertaken = errors.New("the checkpoint has moved")

func ignoreOvertaken(err error) error {
	if errors.Is(err, errOvertaken) {
		return nil
	}
	return err
}

// commitPage commits a page's writes together with its checkpoint. If a power cut undoes both, the page is delivered again.
func (s *Store) commitPage(ctx context.Context, name string, page Page, write func(sqldb.Tx) error) error {
	return s.WriteUnsynced(ctx, func(tx sqldb.Tx) error {
		moved, err := sqldb.First(tx, sqldb.Value[int64], "UPDATE checkpoints SET position = $1 WHERE name = $2 AND position = $3 RETURNING 1",
			page.Through, name, page.After)
		if err != nil {
			return err
		}
		if moved == 0 {
			return errOvertaken
		}
		return write(tx)
	})
}
