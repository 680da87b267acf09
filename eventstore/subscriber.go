package eventstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	wmsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

const (
	// noAckDeadline stands for none, which watermill-sql does not accept. A page that met a deadline would start over for ever.
	noAckDeadline = 100 * 365 * domain.Day
	// idlePollInterval bounds the wait for a commit, since nothing signals that a checkpoint was reset.
	idlePollInterval = 2 * time.Second
	// batchDelay lets commits accumulate, so that the projections of a busy log do not double the number of transactions.
	batchDelay = 250 * time.Millisecond
	// overtakenDelay is how long a node leaves a projection to another that was faster, so that they do not all prepare each page.
	overtakenDelay = 2 * time.Second
)

var errNotPublishable = errors.New("events enter the log only through commands")

// newSubscriber returns a watermill-sql subscriber that tails the log. Its topic is a checkpoint's name.
// Each message holds a Page, since a message for each event would cost more than most views do.
func (s *Store) newSubscriber(ctx context.Context, runner *projectionRunner, logger watermill.LoggerAdapter) (*wmsql.Subscriber, error) {
	failures := NewFailureLog(runner.logger, "a trailing view could not read the log, and will try again", "a trailing view reads the log again")
	waker := s.wakers.of(runner.projection.Name)
	backoff := &commitBackoff{ctx: ctx, store: s, failures: failures, overtaken: &runner.overtaken, waker: waker, changed: s.Changed(), woken: waker.next()}
	return wmsql.NewSubscriber(s.Pool(), wmsql.SubscriberConfig{
		SchemaAdapter:  logSchema{backoff, &runner.pageSize},
		AckDeadline:    new(noAckDeadline),
		OffsetsAdapter: checkpointOffsets{},
		BackoffManager: backoff,
	}, logger)
}

// logSchema is the wmsql.SchemaAdapter that presents the log as a topic of pages.
type logSchema struct {
	backoff  *commitBackoff
	pageSize *atomic.Int64
}

func (logSchema) InsertQuery(string, message.Messages) (wmsql.Query, error) {
	return wmsql.Query{}, errNotPublishable
}

func (logSchema) SchemaInitializingQueries(string) []wmsql.Query { return nil }

// SubscribeIsolationLevel can be the weakest: positions are in commit order, so no reader skips one.
func (logSchema) SubscribeIsolationLevel() sql.IsolationLevel { return sql.LevelDefault }

func (l logSchema) SelectQuery(checkpoint, group string, offsets wmsql.OffsetsAdapter) wmsql.Query {
	offset := offsets.NextOffsetQuery(checkpoint, group)
	// The page is measured from the next event, so that it skips purged positions in one step.
	return wmsql.Query{Args: append(offset.Args, l.pageSize.Load()), Query: `
		SELECT after, (SELECT max(position) FROM events WHERE position < next + $2) FROM (
			SELECT start.position AS after, (SELECT min(position) FROM events WHERE position > start.position) AS next FROM (` + offset.Query + `) AS start
		) AS page WHERE next IS NOT NULL`}
}

func (l logSchema) UnmarshalMessage(row wmsql.Scanner) (wmsql.Row, error) {
	var page Page
	if err := row.Scan(&page.After, &page.Through); err != nil {
		return wmsql.Row{}, err
	}
	payload, err := json.Marshal(page)
	if err != nil {
		return wmsql.Row{}, err
	}
	l.backoff.pageWasFull = page.Through-page.After >= l.pageSize.Load()
	msg := message.NewMessage(strconv.FormatInt(page.Through, 10), payload)
	return wmsql.Row{Offset: page.Through, Payload: payload, Msg: msg}, nil
}

// checkpointOffsets is a wmsql.OffsetsAdapter that only reads the checkpoint. commitPage moves it, in the transaction that holds the page's writes.
type checkpointOffsets struct{}

func (checkpointOffsets) NextOffsetQuery(checkpoint, _ string) wmsql.Query {
	return wmsql.Query{Query: "SELECT position FROM checkpoints WHERE name = $1", Args: []any{checkpoint}}
}

func (checkpointOffsets) AckMessageQuery(string, wmsql.Row, string) wmsql.Query {
	return wmsql.Query{Query: "SELECT 1"}
}

func (checkpointOffsets) ConsumedMessageQuery(string, wmsql.Row, string, []byte) wmsql.Query {
	return wmsql.Query{}
}

func (checkpointOffsets) SchemaInitializingQueries(string) []wmsql.Query        { return nil }
func (checkpointOffsets) BeforeSubscribingQueries(string, string) []wmsql.Query { return nil }

// commitBackoff is a wmsql.BackoffManager that waits for a commit, where the default one would poll.
// Only its subscriber's goroutine may use it.
type commitBackoff struct {
	ctx       context.Context
	store     *Store
	failures  *FailureLog
	overtaken *atomic.Bool
	waker     *broadcaster
	// changed and woken are taken before each query, so that no signal is lost while it runs.
	changed, woken <-chan struct{}
	queriedAt      time.Time
	// pageWasFull is set if the last query found a full page, so that more is waiting.
	pageWasFull bool
}

// HandleError is called after every query, not only after errors. It does the waiting itself, and returns any further delay.
func (b *commitBackoff) HandleError(_ watermill.LoggerAdapter, noMessage bool, err error) time.Duration {
	b.failures.Note(b.ctx, sqldb.Classify(err))
	if err != nil {
		return time.Second
	}

	if noMessage {
		waitForSignal(b.ctx, b.changed, time.After(idlePollInterval))
	}
	switch {
	case b.overtaken.Swap(false):
		waitForSignal(b.ctx, b.woken, time.After(overtakenDelay))
	case !b.pageWasFull:
		waitForSignal(b.ctx, b.woken, time.After(batchDelay-time.Since(b.queriedAt)))
	}

	b.changed = b.store.Changed()
	b.woken = b.waker.next()
	b.queriedAt = time.Now()
	b.pageWasFull = false
	return 0
}
