package eventstore

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	wmsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/waybill/waybill/eventstore/sqldb"
)

const (
	// pageSize is the most positions that a consumer commits at once.
	pageSize = 2048
	// idlePoll bounds the wait for a commit signal, which says nothing of a checkpoint that was reset.
	idlePoll = 2 * time.Second
	// gatherDelay lets a few commits pass, so that a consumer does not double the number of fsyncs.
	gatherDelay = 50 * time.Millisecond
)

// The metadata of a message from the log. Its payload is the event's data.
const (
	positionKey = "position"
	typeKey     = "type"
	queueKey    = "queue"
	messageKey  = "message"
	// afterKey is the checkpoint that the page was read from, and throughKey the page's last position.
	afterKey   = "page_after"
	throughKey = "page_through"
)

// newSubscriber returns a watermill-sql subscriber that tails the log. Its topic is a
// checkpoint's name. It delivers the events of the given types, and the last of each page.
func (s *Store) newSubscriber(ctx context.Context, types []string, logger watermill.LoggerAdapter) (*wmsql.Subscriber, error) {
	return wmsql.NewSubscriber(s.Pool(), wmsql.SubscriberConfig{
		SchemaAdapter:  logSchema{reader: s.Reader(ctx), types: types},
		OffsetsAdapter: checkpointOffsets{},
		BackoffManager: &commitBackoff{ctx: ctx, store: s, changed: s.Changed()},
	}, logger)
}

type logSchema struct {
	reader sqldb.Reader
	types  []string
}

func (logSchema) InsertQuery(string, message.Messages) (wmsql.Query, error) {
	return wmsql.Query{}, errNotPublishable
}

func (logSchema) SchemaInitializingQueries(string) []wmsql.Query { return nil }

// SubscribeIsolationLevel can be the weakest: positions are in commit order, so no reader skips one.
func (logSchema) SubscribeIsolationLevel() sql.IsolationLevel { return sql.LevelDefault }

func (l logSchema) SelectQuery(checkpoint, group string, offsets wmsql.OffsetsAdapter) wmsql.Query {
	offset := offsets.NextOffsetQuery(checkpoint, group)
	where := sqldb.NewWhere(l.reader)
	where.Args = offset.Args
	wanted := "position = (SELECT through FROM page)"
	for _, eventType := range l.types {
		wanted += " OR type = " + where.Arg(eventType)
	}
	return wmsql.Query{Args: where.Args, Query: `
		WITH start AS (SELECT (` + offset.Query + `) AS after),
		page AS (SELECT max(position) AS through FROM (
			SELECT position FROM events WHERE position > (SELECT after FROM start) ORDER BY position LIMIT ` + strconv.Itoa(pageSize) + `) AS next)
		SELECT position, type, queue, message, data, (SELECT after FROM start), (SELECT through FROM page) FROM events
		WHERE position > (SELECT after FROM start) AND position <= (SELECT through FROM page) AND (` + wanted + `)
		ORDER BY position`}
}

func (logSchema) UnmarshalMessage(row wmsql.Scanner) (wmsql.Row, error) {
	var r wmsql.Row
	var eventType, queue, seq, after, through string
	if err := row.Scan(&r.Offset, &eventType, &queue, &seq, &r.Payload, &after, &through); err != nil {
		return r, err
	}
	position := strconv.FormatInt(r.Offset, 10)
	r.Msg = message.NewMessage(position, r.Payload)
	r.Msg.Metadata = message.Metadata{positionKey: position, typeKey: eventType, queueKey: queue, messageKey: seq, afterKey: after, throughKey: through}
	return r, nil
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
