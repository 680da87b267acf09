package eventstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/eventstore/sqldb"
)

// Page is a range of the log: the positions greater than After, up to and including Through.
type Page struct{ After, Through int64 }

// Of selects the page's events of the given types.
func (p Page) Of(r sqldb.Reader, types ...string) *sqldb.Where {
	where := sqldb.NewWhere(r).And("position > ? AND position <= ?", p.After, p.Through)
	return sqldb.In(where, "type", types)
}

// Projection is a view that trails the log.
type Projection struct {
	// Name is also the name of its checkpoint.
	Name string
	// Clear empties the view.
	Clear func(sqldb.Tx)
	// Prepare does the reading and computing for a page of events, and returns the writes,
	// which are committed together with the checkpoint. It must not call the network, and
	// must not count on earlier pages being written: a rebuild prepares several at once.
	Prepare func(r sqldb.Reader, page Page) (write func(sqldb.Tx) error, err error)
}

// Reset empties the projection's view, and sets its checkpoint to the start of the log. CatchUp or RunProjections fills it again.
func (p Projection) Reset(tx sqldb.Tx) {
	// The checkpoint comes first: its lock waits for a page that is being written.
	tx.Exec("INSERT INTO checkpoints (name, position) VALUES ($1, 0) ON CONFLICT (name) DO UPDATE SET position = 0", p.Name)
	p.Clear(tx)
}

// RunProjections keeps the projections up to date, on a Watermill router, until ctx is canceled. Each handles one page
// at a time, and the events of a page that fails are delivered again. Each event takes effect once, however many nodes run the projection.
func (s *Store) RunProjections(ctx context.Context, projections ...Projection) error {
	// Watermill would log every retry of an outage as an error. The runners and subscribers log those that matter.
	levels := map[slog.Level]slog.Level{slog.LevelInfo: slog.LevelDebug, slog.LevelError: slog.LevelDebug}
	logger := watermill.NewSlogLoggerWithLevelMapping(s.logger, levels)
	router, err := message.NewRouter(message.RouterConfig{}, logger)
	if err != nil {
		return err
	}

	for _, p := range projections {
		if err := s.ensureCheckpoint(context.WithoutCancel(ctx), p.Name); err != nil {
			return fmt.Errorf("start %s: %w", p.Name, err)
		}
		runner := s.newProjectionRunner(p)
		subscriber, err := s.newSubscriber(ctx, runner, logger)
		if err != nil {
			return err
		}
		router.AddConsumerHandler(p.Name, p.Name, subscriber, runner.handle)
	}
	return router.Run(ctx)
}

// pagesAhead is how many pages CatchUp prepares while it commits another.
const pagesAhead = 3

// CatchUp fills a projection that has been Reset with the log up to a position, and calls progress after each page.
// If it is interrupted, RunProjections continues from the checkpoint.
func (s *Store) CatchUp(ctx context.Context, p Projection, through int64, progress func(position int64)) error {
	pages, ctx := errgroup.WithContext(ctx)
	pages.SetLimit(1 + pagesAhead)

	// Pages are prepared concurrently, and committed in order: each waits until the one before has closed its channel.
	lastCommitted := make(chan struct{})
	close(lastCommitted)
	for after := int64(0); after < through && ctx.Err() == nil; after += PageSize {
		page := Page{After: after, Through: min(after+PageSize, through)}
		previous := lastCommitted
		committed := make(chan struct{})
		lastCommitted = committed
		pages.Go(func() error {
			if err := s.applyPageAfter(ctx, previous, p, page); err != nil {
				return err
			}
			progress(page.Through)
			close(committed)
			return nil
		})
	}

	// Wait cancels ctx, so this has to be read before.
	interrupted := ctx.Err()
	if err := pages.Wait(); err != nil {
		return fmt.Errorf("fill %s: %w", p.Name, err)
	}
	if interrupted != nil {
		return fmt.Errorf("fill %s: %w", p.Name, interrupted)
	}
	return nil
}

// applyPageAfter prepares a page now, and commits it once previous is closed.
func (s *Store) applyPageAfter(ctx context.Context, previous <-chan struct{}, p Projection, page Page) error {
	write, err := p.Prepare(s.Reader(ctx), page)
	tooLarge := errors.Is(err, ErrPageTooLarge)
	if err != nil && !tooLarge {
		return err
	}
	select {
	case <-previous:
	case <-ctx.Done():
		return ctx.Err()
	}
	if tooLarge {
		return ignoreOvertaken(s.applyHalves(ctx, p, page))
	}
	return ignoreOvertaken(s.commitPage(ctx, p.Name, page, write))
}
