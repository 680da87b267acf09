package notify

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/memory"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/projections/state"
	"github.com/waybill/waybill/projections/viewtest"
)

var toHook = domain.Notification{Endpoints: []string{"hook"}}

// keepRecent returns a log whose commits go to the recent sources.
func keepRecent(t *testing.T, location string) (*viewtest.Log, *recentSources) {
	t.Helper()
	log := viewtest.Open(t, location)
	recent := &recentSources{}
	log.Writer.SetCommitHook(recent.add)
	return log, recent
}

// conclude commits some events of a message as a task does, which lends the content. It returns the delivery of the first.
func conclude(t *testing.T, log *viewtest.Log, seq int64, events ...domain.EventData) (d domain.Delivery) {
	t.Helper()
	require.NoError(t, log.Writer.Do(t.Context(), func(g *state.Group) error {
		m, err := g.View.MessageAt(seq)
		if err != nil {
			return err
		}
		body, err := g.ReadBody(m.Content.Body)
		g.LendBody(m.Content.Body, body)
		d = domain.Delivery{ID: domain.DeliveryID{Position: g.NextPosition(), Endpoint: "hook"}, Message: seq, RequestedAt: g.Now}
		for _, data := range events {
			g.Append(domain.System, m.Record(data))
		}
		return err
	}))
	return d
}

func failure(text string) *domain.MessageFailed {
	attempt := domain.Attempt{Number: 1, Infolog: domain.NewBody([]byte("posting")), Error: domain.NewBody([]byte(text))}
	return &domain.MessageFailed{Attempt: attempt, Notification: toHook}
}

func TestARecentSourceGivesThePayloadThatTheStoreGives(t *testing.T) {
	hub := newFixture(t, storetest.SQLite(t)).hub
	storetest.Each(t, func(t *testing.T, location string) {
		log, recent := keepRecent(t, location)
		for text, data := range map[string]domain.EventData{
			"größe":    failure("out of stock"),
			"":         &domain.MessageCanceled{OperatorReason: domain.OperatorReason{Reason: "sent twice"}, Notification: toHook},
			"\xff\x00": &domain.MessageProcessed{Attempt: domain.Attempt{Number: 1}, Notification: toHook},
		} {
			d := conclude(t, log, log.Send("key"+data.EventType(), text), data)
			for _, maxContent := range []int{0, 6, 7, 1 << 20} {
				stored, err := readSource(log.Reader(), &d, maxContent)
				require.NoError(t, err)
				want, err := hub.cloudEvent(stored)
				require.NoError(t, err)

				kept := recent.get(&d, maxContent)
				require.NotNil(t, kept)
				got, err := hub.cloudEvent(kept)
				require.NoError(t, err)
				assert.Equal(t, want, got)
			}
		}
	})
}

func TestASourceIsReadUnlessTheWriterHadAllOfIt(t *testing.T) {
	log, recent := keepRecent(t, storetest.SQLite(t))
	large := strings.Repeat("x", memory.Uncounted)

	kept := conclude(t, log, log.Send("a", "small"), failure("no"))
	require.NotNil(t, recent.get(&kept, 100))
	ofSubscriber := kept
	ofSubscriber.ID.Endpoint = "partner~hook"
	atReusedPosition := kept
	atReusedPosition.RequestedAt++

	notLent := domain.Delivery{ID: log.Notify(log.Send("b", "small")), RequestedAt: log.Head().Time}
	for name, d := range map[string]domain.Delivery{
		"a subscriber's":             ofSubscriber,
		"after a failover":           atReusedPosition,
		"no content":                 notLent,
		"large content":              conclude(t, log, log.Send("c", large), failure("no")),
		"a large error":              conclude(t, log, log.Send("d", "small"), failure(large)),
		"changed in the same commit": conclude(t, log, log.Send("e", "small"), failure("no"), &domain.MessageRequeued{}),
	} {
		assert.Nil(t, recent.get(&d, 1<<20), name)
	}

	recent.clear()
	assert.Nil(t, recent.get(&kept, 100))
}

func TestRecentSourcesKeepTheNewestWithinTheirBytes(t *testing.T) {
	log, recent := keepRecent(t, storetest.SQLite(t))
	const size = memory.Uncounted - 100
	seq := log.Send("a", strings.Repeat("x", size))
	var last domain.Delivery
	for number := range 2 * maxRecentBytes / size {
		last = conclude(t, log, seq, &domain.MessageRetrying{Attempt: domain.Attempt{Number: number + 1}, Notification: toHook})
	}

	assert.NotNil(t, recent.get(&last, size))
	held := size * (len(recent.newer) + len(recent.older))
	assert.LessOrEqual(t, held, maxRecentBytes)
	assert.Greater(t, held, maxRecentBytes/3)
}
