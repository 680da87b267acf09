package maintenance

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections"
)

// Progress is told how far a step has come.
type Progress func(step string, done, total int64)

// Verified says what Verify has found sound.
type Verified struct {
	Head eventstore.Anchor
	// Events are whole; Leaves is the number of those that were purged.
	Events, Leaves int64
}

// Verify checks the log, and the live views against a replay of it, all as of one commit. It changes
// nothing, so it can run beside a server. The replay goes to a temporary file, which is never committed.
func Verify(ctx context.Context, store *eventstore.Store, defs *domain.Definitions, anchors []eventstore.Anchor, progress Progress) (verified Verified, err error) {
	err = withScratch(ctx, func(scratch sqldb.Tx) error {
		return store.Snapshot(ctx, func(r sqldb.Reader) error {
			head, err := eventstore.ReadHead(r)
			if err != nil {
				return err
			}
			var searchErr error
			err = replay(ctx, scratch, func(fold func([]*domain.Event) error) (err error) {
				verified.Head, err = eventstore.Walk(r, anchors, func(events []*domain.Event, through int64) error {
					verified.Events += int64(len(events))
					progress("log", through, head.Position)
					return fold(events)
				})
				if verified.Leaves = verified.Head.Position - verified.Events; err == nil {
					searchErr = projections.CompareSearch(r, defs)
				}
				return err
			})
			if err == nil {
				err = projections.CompareInline(r, scratch)
			}
			return cmp.Or(err, searchErr)
		})
	})
	return verified, err
}

func withScratch(ctx context.Context, use func(sqldb.Tx) error) error {
	dir, err := os.MkdirTemp("", "waybill-verify-")
	if err != nil {
		return fmt.Errorf("make room for the replay: %w; set TMPDIR to a folder with space", err)
	}
	defer os.RemoveAll(dir)
	scratch, err := eventstore.Open(ctx, eventstore.Options{Location: filepath.Join(dir, "replay.db"), Views: projections.Migrations, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer scratch.Close()
	tx, err := scratch.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := projections.DropQueryIndexes(tx); err != nil {
		return err
	}
	return use(tx)
}

// replay fills the inline views in tx. read runs beside it, and hands over the events in their order.
func replay(ctx context.Context, tx sqldb.Tx, read func(fold func([]*domain.Event) error) error) error {
	views, err := projections.NewReplay(tx)
	if err != nil {
		return err
	}
	pages := make(chan []*domain.Event, 2)
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		defer close(pages)
		return read(func(events []*domain.Event) error {
			select {
			case pages <- events:
				return ctx.Err()
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	both.Go(func() error {
		for events := range pages {
			if err := views.Apply(events); err != nil {
				return err
			}
		}
		return views.Flush()
	})
	return both.Wait()
}
