package eventstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/waybill/waybill/eventstore/sqldb"
)

var errNotPublishable = errors.New("events enter the log only through commands")

// Mention is what a consumer is told of an event. It reads what else it needs.
type Mention struct {
	Position int64
	Type     string
	Queue    string
	Message  int64
	Data     []byte
}

// Consumer is a view that trails the log.
type Consumer struct {
	// Name names its checkpoint.
	Name string
	// Types are the events that it cares about. A page may hold others too.
	Types []string
	// Tables hold the view, and nothing else.
	Tables []string
	// Clear empties the Tables, if there is a faster way than to delete their rows.
	Clear func(sqldb.Tx)
	// Prepare does the reading and computing for a page of events, and returns the writes,
	// which are committed together with the checkpoint. It must not call the network, and
	// must not count on earlier pages being written: a rebuild prepares several at once.
	Prepare func(ctx context.Context, page []Mention) (write func(sqldb.Tx) error, err error)
}

// Checkpoints returns how far each consumer has come.
func Checkpoints(r sqldb.Reader) (map[string]int64, error) {
	positions := map[string]int64{}
	return positions, r.Query(sqldb.Statement{SQL: "SELECT name, position FROM checkpoints", Each: func(row sqldb.Row) error {
		var name string
		var position int64
		err := row.Scan(&name, &position)
		positions[name] = position
		return err
	}})
}

// Trail feeds the consumers from the log, on a Watermill router, until ctx ends.
// Each event takes effect once, however many nodes trail.
func (s *Store) Trail(ctx context.Context, consumers ...Consumer) error {
	logger := watermill.NewSlogLoggerWithLevelMapping(s.logger, map[slog.Level]slog.Level{slog.LevelInfo: slog.LevelDebug, slog.LevelError: slog.LevelDebug})
	router, err := message.NewRouter(message.RouterConfig{}, logger)
	if err != nil {
		return err
	}
	for _, consumer := range consumers {
		err := s.Write(context.WithoutCancel(ctx), func(tx sqldb.Tx) error {
			tx.Exec("INSERT INTO checkpoints (name, position) VALUES ($1, 0) ON CONFLICT DO NOTHING", consumer.Name)
			return nil
		})
		if err != nil {
			return fmt.Errorf("start %s: %w", consumer.Name, err)
		}
		subscriber, err := s.newSubscriber(ctx, consumer.Types, logger)
		if err != nil {
			return err
		}
		pager := &pager{store: s, consumer: consumer}
		router.AddConsumerHandler(consumer.Name, consumer.Name, subscriber, pager.handle)
	}
	return router.Run(ctx)
}

// pager collects a page's events, and commits them when the last one comes.
type pager struct {
	store    *Store
	consumer Consumer
	page     []Mention
	after    int64
}

func (p *pager) handle(msg *message.Message) error {
	number := func(key string) int64 {
		value, _ := strconv.ParseInt(msg.Metadata.Get(key), 10, 64)
		return value
	}
	event := Mention{
		Position: number(positionKey), Type: msg.Metadata.Get(typeKey), Queue: msg.Metadata.Get(queueKey),
		Message: number(messageKey), Data: msg.Payload,
	}
	if after := number(afterKey); after != p.after {
		p.page, p.after = nil, after
	}
	// An event that comes again replaces itself and what followed it.
	for len(p.page) > 0 && p.page[len(p.page)-1].Position >= event.Position {
		p.page = p.page[:len(p.page)-1]
	}
	if p.page = append(p.page, event); event.Position < number(throughKey) {
		return nil
	}
	err := p.commit(msg.Context(), event.Position)
	if err == nil {
		p.page = nil
	} else if !errors.Is(err, sqldb.ErrOutage) && msg.Context().Err() == nil {
		p.store.logger.Error("a trailing view could not take a page of events, and will try again", "view", p.consumer.Name, "error", err)
	}
	return err
}

func (p *pager) commit(ctx context.Context, through int64) (err error) {
	defer recoverInto(&err)
	write, err := p.consumer.Prepare(ctx, p.page)
	if err != nil {
		return err
	}
	return p.store.commitPage(ctx, p.consumer.Name, p.after, through, write)
}
