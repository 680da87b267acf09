package projections

import (
	"cmp"
	"context"
	"maps"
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

// searchedEvents are those that change a message's words.
var searchedEvents = []string{
	(*domain.MessageQueued)(nil).EventType(), (*domain.MessageEdited)(nil).EventType(), (*domain.MessageFailed)(nil).EventType(),
	(*domain.MessageCanceled)(nil).EventType(), (*domain.MessageRequeued)(nil).EventType(), (*domain.MessageForced)(nil).EventType(),
}

var purgeEvent = (*domain.QueuePurged)(nil).EventType()

// readAtOnce bounds the bytes of content that are in memory while words are taken from them.
const readAtOnce = 4 << 20

// SearchFeed is the consumer that keeps the search index. A message's words are those of
// its id, type, key, company, detail and present content, and if it is Failed or Canceled of its error.
func SearchFeed(store *eventstore.Store, defs *domain.Definitions) eventstore.Consumer {
	prepare := func(ctx context.Context, page []eventstore.Mention) (func(sqldb.Tx) error, error) {
		var seqs, stale []int64
		for _, event := range page {
			if event.Type == purgeEvent {
				// One that cannot be decoded is for verify to name; it must not stop the index.
				if purge, err := domain.DecodePurge(event.Data); err == nil {
					stale = slices.AppendSeq(stale, purge.Messages.All())
				}
			} else if q := defs.Queue(event.Queue); slices.Contains(searchedEvents, event.Type) && (q == nil || q.Search) {
				if seqs = append(seqs, event.Message); event.Position != event.Message {
					stale = append(stale, event.Message)
				}
			}
		}
		slices.Sort(seqs)
		entries, err := searchEntries(store.Reader(ctx), slices.Compact(seqs))
		return func(tx sqldb.Tx) error {
			search.Remove(tx, stale)
			search.Add(tx, entries)
			return nil
		}, err
	}
	return eventstore.Consumer{
		Name: SearchView, Types: append([]string{purgeEvent}, searchedEvents...), Tables: []string{"search"}, Clear: search.Clear, Prepare: prepare,
	}
}

// SearchCovers reports whether the index has taken in the log up to a position.
func SearchCovers(r sqldb.Reader, position int64) (bool, error) {
	checkpoints, err := eventstore.Checkpoints(r)
	return checkpoints[SearchView] >= position, err
}

func searchEntries(r sqldb.Reader, seqs []int64) (entries []search.Entry, err error) {
	found, err := Messages(r, seqs...)
	if err != nil {
		return nil, err
	}
	return entriesOf(r, slices.SortedFunc(maps.Values(found), func(a, b *domain.Message) int { return cmp.Compare(a.Seq, b.Seq) }))
}

func entriesOf(r sqldb.Reader, messages []*domain.Message) (entries []search.Entry, err error) {
	var batch []*domain.Message
	var ids []domain.BodyID
	size := 0
	for i, m := range messages {
		batch, ids, size = append(batch, m), append(ids, m.Content.Body, lastingError(m)), size+m.Content.Size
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
