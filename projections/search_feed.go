package projections

import (
	"cmp"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/search"
	"github.com/waybill/waybill/schemas/content"
)

// SearchView is the name of the search index among the projections.
const SearchView = "search"

// InlineViews names the views that State keeps. They are never behind the log.
var InlineViews = []string{"messages", "bundles", "deliveries", "queues"}

// rewordingEvents are those that change a message's words.
var rewordingEvents = []string{
	(*domain.MessageEdited)(nil).EventType(), (*domain.MessageFailed)(nil).EventType(),
	(*domain.MessageCanceled)(nil).EventType(), (*domain.MessageRequeued)(nil).EventType(), (*domain.MessageForced)(nil).EventType(),
}

var purgeEvent = (*domain.QueuePurged)(nil).EventType()

// readAtOnce bounds the bytes of content that are in memory while words are taken from them.
const readAtOnce = 4 << 20

// searchFeed is the consumer that keeps the search index. A message's words are those of
// its id, type, key, company, detail and present content, and if it is Failed or Canceled of its error.
func searchFeed(defs *domain.Definitions) eventstore.Consumer {
	var unsearched []string
	for _, queue := range defs.Queues {
		if !queue.Search {
			unsearched = append(unsearched, queue.Name)
		}
	}
	entries := func(r sqldb.Reader, where *sqldb.Where) ([]search.Entry, error) {
		sqldb.NotIn(where, "queue", unsearched)
		messages, err := sqldb.Select(r, scanWorded, selectWorded+where.String()+"ORDER BY seq", where.Args...)
		if err != nil {
			return nil, err
		}
		return entriesOf(r, messages)
	}
	prepare := func(r sqldb.Reader, page eventstore.Page) (func(sqldb.Tx) error, error) {
		changed, revisions, err := earlierMessages(r, page)
		if err != nil {
			return nil, err
		}
		if len(changed) > 0 {
			reworded, err := entries(r, sqldb.In(sqldb.NewWhere(r), "seq", changed))
			if err != nil {
				return nil, err
			}
			revisions = append(revisions, reworded...)
		}
		slices.SortFunc(revisions, func(a, b search.Entry) int { return cmp.Compare(a.Message, b.Message) })
		fresh, err := entries(r, sqldb.NewWhere(r).And("seq > ? AND seq <= ?", page.After, page.Through))
		additions := search.Additions(fresh)
		return func(tx sqldb.Tx) error {
			err := search.Revise(tx, revisions)
			tx.Write(additions)
			return err
		}, err
	}
	return eventstore.Consumer{Name: SearchView, Tables: []string{"search"}, Clear: search.Clear, Prepare: prepare}
}

// earlierMessages returns the messages from before a page whose words it changes, and an empty entry for each that it purges.
func earlierMessages(r sqldb.Reader, page eventstore.Page) (changed []int64, purged []search.Entry, err error) {
	where := page.Of(r, append([]string{purgeEvent}, rewordingEvents...)...).And("message + 0 <= ?", page.After)
	err = r.Query(sqldb.Statement{SQL: "SELECT type, message, data FROM events" + where.String(), Args: where.Args, Each: func(row sqldb.Row) error {
		var eventType string
		var message int64
		var data []byte
		if err := row.Scan(&eventType, &message, &data); err != nil {
			return err
		}
		if eventType != purgeEvent {
			changed = append(changed, message)
		} else if purge, err := domain.DecodePurge(data); err == nil {
			// One that cannot be decoded is for verify to name; it must not stop the index.
			for seq := range purge.Messages.All() {
				purged = append(purged, search.Entry{Message: seq})
			}
		}
		return nil
	}})
	return changed, purged, err
}

const selectWorded = "SELECT seq, id, type, key, state, error_body, details FROM messages"

// scanWorded reads as much of a message as its words come from.
func scanWorded(row sqldb.Row) (*domain.Message, error) {
	m := &domain.Message{}
	var details []byte
	err := row.Scan(&m.Seq, (*string)(&m.ID), &m.Type, &m.Key, (*string)(&m.State), (*int64)(&m.Error), &details)
	decodeDetails(details, m)
	return m, err
}

// SearchCovers reports whether the index has taken in the log up to a position.
func SearchCovers(r sqldb.Reader, position int64) (bool, error) {
	checkpoints, err := eventstore.Checkpoints(r)
	return checkpoints[SearchView] >= position, err
}

func entriesOf(r sqldb.Reader, messages []*domain.Message) (entries []search.Entry, err error) {
	var batch []*domain.Message
	var ids []domain.BodyID
	size := 0
	for i, m := range messages {
		batch, ids, size = append(batch, m), append(ids, m.Content.Body), size+m.Content.Size
		if id := lastingError(m); id != 0 {
			ids = append(ids, id)
		}
		if size < readAtOnce && i < len(messages)-1 {
			continue
		}
		bodies, err := eventstore.Bodies(r, ids...)
		if err != nil {
			return nil, err
		}
		for _, m := range batch {
			words := search.Words(string(m.ID), m.Type, m.Key, m.Company(), m.Detail, string(bodies[lastingError(m)]), content.PlainText(bodies[m.Content.Body], m.Content.Type))
			entries = append(entries, search.Entry{Message: m.Seq, Words: words})
		}
		batch, ids, size = nil, nil, 0
	}
	return entries, nil
}

// lastingError leaves out the error of an attempt that will be repeated, or the words would depend on when the index looked.
func lastingError(m *domain.Message) domain.BodyID {
	if m.State == domain.Failed || m.State == domain.Canceled {
		return m.Error
	}
	return 0
}
