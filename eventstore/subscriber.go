package eventstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"strconv"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	wmsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/message"
)

const (
	// pageSize is the most positions that a consumer commits at once.
	pageSize = 2048
	// idlePoll bounds the wait for a commit signal, which says nothing of a checkpoint that was reset.
	idlePoll = 2 * time.Second
	// gatherDelay lets a few commits pass, so that a consumer does not double the number of fsyncs.
	gatherDelay = 50 * time.Millisecond
)

// span is the payload of a message from the log: a page, from a checkpoint on. A message for
// each event would cost more than most views do.
type span struct{ After, Through int64 }

// newSubscriber returns a watermill-sql subscriber that tails the log. Its topic is a checkpoint's name.
func (s *Store) newSubscriber(ctx context.Context, logger watermill.LoggerAdapter) (*wmsql.Subscriber, error) {
	return wmsql.NewSubscriber(s.Pool(), wmsql.SubscriberConfig{
		SchemaAdapter:  logSchema{},
		OffsetsAdapter: checkpointOffsets{},
		BackoffManager: &commitBackoff{ctx: ctx, store: s, changed: s.Changed()},
	}, logger)
}

type logSchema struct{}

func (logSchema) InsertQuery(string, message.Messages) (wmsql.Query, error) {
	return wmsql.Query{}, errNotPublishable
}

func (logSchema) SchemaInitializingQueries(string) []wmsql.Query { return nil }

// SubscribeIsolationLevel can be the weakest: positions are in commit order, so no reader skips one.
func (logSchema) SubscribeIsolationLevel() sql.IsolationLevel { return sql.LevelDefault }

func (logSchema) SelectQuery(checkpoint, group string, offsets wmsql.OffsetsAdapter) wmsql.Query {
	offset := offsets.NextOffsetQuery(checkpoint, group)
	return wmsql.Query{Args: offset.Args, Query: `
		WITH start AS (SELECT (` + offset.Query + `) AS after)
		SELECT (SELECT after FROM start), max(position) FROM (
			SELECT position FROM events WHERE position > (SELECT after FROM start) ORDER BY position LIMIT ` + strconv.Itoa(pageSize) + `) AS page
		HAVING count(*) > 0`}
}

func (logSchema) UnmarshalMessage(row wmsql.Scanner) (r wmsql.Row, err error) {
	var page span
	if err = row.Scan(&page.After, &page.Through); err == nil {
		r.Payload, err = json.Marshal(page)
	}
	r.Offset, r.Msg = page.Through, message.NewMessage(strconv.FormatInt(page.Through, 10), r.Payload)
	return r, err
}

// checkpointOffsets only reads the checkpoint. The consumer moves it, in the write that holds its effects.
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

// commitBackoff waits for a commit where the stock manager would poll.
type commitBackoff struct {
	ctx   context.Context
	store *Store
	// changed was taken before the query that has just ended.
	changed <-chan struct{}
	queried time.Time
}

func (b *commitBackoff) HandleError(logger watermill.LoggerAdapter, noMessage bool, err error) time.Duration {
	if err != nil {
		logger.Debug("the log could not be read", watermill.LogFields{"error": err})
		return time.Second
	}
	if noMessage {
		select {
		case <-b.changed:
		case <-time.After(idlePoll):
		case <-b.ctx.Done():
		}
	}
	Sleep(b.ctx, gatherDelay-time.Since(b.queried))
	b.changed, b.queried = b.store.Changed(), time.Now()
	return 0
}
