package notify

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/projections/viewtest"
)

func TestARoundOfTheDispatcherReadsOnlyTheNewEventsEndpoints(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		log := viewtest.Open(t, location)
		log.OnMessage(log.Send("a", ""), &domain.MessageProcessed{Notification: domain.Notification{Endpoints: []string{"x", "y", "z"}}})
		d := &dispatcher{}
		changed := func() (names map[string]int64, rows int) {
			t.Helper()
			r := &viewtest.CountingReader{Reader: log.Reader()}
			changes, known, err := d.changesUntil(r, log.Head().Head)
			require.NoError(t, err)
			require.Equal(t, !d.seenAt.IsZero(), known)
			d.seen = log.Head()
			d.seenAt = time.Now()
			return changes.Latest, r.Rows
		}
		changed()

		_, rows := changed()
		require.Zero(t, rows)
		delivery := log.Notify(log.Send("a", ""))
		names, rows := changed()
		require.Equal(t, map[string]int64{"hook": log.Head().Position}, names)
		require.Equal(t, 2, rows, "the last head and the delivery")
		log.OnDelivery(delivery, &domain.DeliveryExpired{})
		names, _ = changed()
		require.Equal(t, map[string]int64{"hook": log.Head().Position}, names)

		d.seen.Hash = []byte("from before a restore")
		_, known, err := d.changesUntil(log.Reader(), log.Head().Head)
		require.NoError(t, err)
		require.False(t, known)
	})
}

func TestASleepingSenderFollowsAClockThatJumpsAhead(t *testing.T) {
	eachStore(t, func(t *testing.T, f *fixture) {
		f.create("e", newReceiver(t, statuses(500)), retryInAnHour)
		f.fail("A")
		f.await("e", func(s *domain.EndpointState) bool { return s.FailingSince != 0 })

		log := &viewtest.Log{T: t, Store: f.hub.store, Writer: f.hub.writer}
		log.AdvanceClock(2 * time.Hour)
		f.awaitCounts("e", domain.DeliveryCounts{Delivered: 1})
	})
}

func TestTheDispatcherPausesLongerAfterASlowRoundButNotForLong(t *testing.T) {
	require.Equal(t, minDispatchPause, pauseAfterRound(0))
	require.Equal(t, 16*time.Millisecond, pauseAfterRound(2*time.Millisecond))
	require.Equal(t, maxDispatchPause, pauseAfterRound(time.Minute))
}
