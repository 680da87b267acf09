package eventstore_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/eventstore/storetest"
)

func TestHint_WakesNodeWithoutPolling(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	f := open(t, location)
	other, err := eventstore.Open(t.Context(), eventstore.Options{Location: location, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer other.Close()
	other.SetPollInterval(time.Hour)
	defer eventstore.NewWriter(other, &spyView{}, eventstore.WriterOptions[*spyView]{}).Close()
	conn := connect(t, location)
	eventually(t, "it listens", func() bool { return countSessions(t, conn, other, "query LIKE 'LISTEN%' AND state = 'idle'") == 1 })

	changed := other.Changed()
	require.NoError(t, f.write("news"))
	eventually(t, "it is woken", closed(changed))
}

func TestHint_IsCoalescedAndCoversLastCommit(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	f := open(t, location)
	conn := connect(t, location)
	_, err := conn.Exec(t.Context(), `LISTEN "waybill `+f.ID+`"`)
	require.NoError(t, err)
	began := time.Now()
	for range 200 {
		require.NoError(t, f.write("news"))
	}
	ctx, cancel := context.WithTimeout(t.Context(), waitLimit)
	defer cancel()
	hints := 0
	for last := ""; last != "200"; hints++ {
		hint, err := conn.WaitForNotification(ctx)
		require.NoError(t, err)
		last = hint.Payload
	}
	require.LessOrEqual(t, hints, 1+int(time.Since(began)/eventstore.HintInterval))
}

func TestWatchdog_FreesLockOfFrozenNode(t *testing.T) {
	t.Parallel()
	for name, lock := range map[string]string{
		"the log":      "SELECT 1 FROM log_head FOR UPDATE",
		"a checkpoint": "UPDATE checkpoints SET position = position + 1 RETURNING 1",
		"a table":      "LOCK TABLE checkpoints",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			location := storetest.Postgres(t)
			frozen := open(t, location)
			other := open(t, location)
			other.SetIdleLockTimeout(300 * time.Millisecond)
			_, err := connect(t, location).Exec(t.Context(), "INSERT INTO checkpoints VALUES ('view', 0)")
			require.NoError(t, err)
			take := func(tx sqldb.Tx) error {
				_, err := sqldb.Select(tx, sqldb.Value[int64], lock)
				return err
			}
			tx, err := frozen.Begin(t.Context())
			require.NoError(t, err)
			defer tx.Rollback()
			require.NoError(t, take(tx))

			ctx, cancel := context.WithTimeout(t.Context(), waitLimit)
			defer cancel()
			require.NoError(t, other.Write(ctx, take))
			require.ErrorIs(t, tx.Commit(), sqldb.ErrOutage, "what it did under the lock is void")
		})
	}
}

func TestWatchdog_SparesLockOfBusyNode(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	busy := open(t, location)
	other := open(t, location)
	other.SetIdleLockTimeout(time.Second)
	written := make(chan error, 1)
	require.NoError(t, busy.writer.Do(t.Context(), func(g *group) error {
		go func() { written <- other.write("second") }()
		appendPause(g, "first")
		_, err := sqldb.Select(g.Tx, sqldb.Value[int64], "SELECT 1 FROM pg_sleep(2)")
		return err
	}))
	require.NoError(t, <-written)
	require.Equal(t, []string{"first", "second"}, busy.reasons())
}

func TestWatchdog_SparesForeignLockWhileCommandsFail(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	f := open(t, location)
	foreign := connect(t, location)
	f.SetIdleLockTimeout(100 * time.Millisecond)
	_, err := foreign.Exec(t.Context(), "BEGIN; SELECT 1 FROM log_head FOR UPDATE")
	require.NoError(t, err)
	require.ErrorIs(t, f.write("refused"), eventstore.ErrUnavailable)
	require.True(t, f.writer.Unavailable())

	_, err = foreign.Exec(t.Context(), "COMMIT")
	require.NoError(t, err)
	eventually(t, "it is back", func() bool { return !f.writer.Unavailable() })
	require.NoError(t, f.write("taken"))
	require.Equal(t, []string{"taken"}, f.reasons())
}

func TestPolling_NoticesCommitOfAnotherProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		location := storetest.SQLite(t)
		f := open(t, location)
		other, err := eventstore.Open(t.Context(), eventstore.Options{Location: location, ReadOnly: true})
		require.NoError(t, err)
		defer other.Close()

		ctx, cancel := context.WithCancel(t.Context())
		var watcher sync.WaitGroup
		defer watcher.Wait()
		defer cancel()
		wake := make(chan struct{}, 1)
		watcher.Go(func() { other.WatchPeers(ctx, wake) })

		changed := other.Changed()
		time.Sleep(time.Second)
		require.Empty(t, wake, "nothing has changed yet")

		require.NoError(t, f.write("news"))
		<-wake
		require.True(t, closed(changed)())
	})
}

func TestPeerChanges(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		f := open(t, location)
		peer := eventstore.NewWriter(f.Store, &spyView{}, eventstore.WriterOptions[*spyView]{})
		defer peer.Close()
		missedAfter := func(peerCommand func(*group) error) eventstore.PeerChanges {
			require.NoError(t, peer.Do(t.Context(), peerCommand))
			require.NoError(t, f.write("own"))
			return f.view.missed
		}
		nothing := func(*group) error { return nil }
		anything := eventstore.PeerChanges{Anything: true}

		require.Equal(t, anything, missedAfter(nothing), "a new view knows nothing")
		require.Zero(t, missedAfter(nothing))

		want := eventstore.PeerChanges{
			After: 2, Through: 3, Streams: map[string]bool{"message/7": true}, Queues: map[string]bool{}, Messages: map[int64]bool{7: true},
		}
		missed := missedAfter(queueing(7, "content"))
		want.Records = f.log()[2:3]
		require.Equal(t, want, missed)

		first := f.log()[:1]
		require.True(t, missedAfter(purging(first)).Anything, "after a purge")

		require.Equal(t, anything, missedAfter(pausing(make([]string, eventstore.MaxPeerEvents+1)...)), "after many events")

		require.Error(t, f.writer.Do(t.Context(), func(*group) error { return errors.New("rolled back") }))
		require.Equal(t, anything, missedAfter(nothing), "after a rollback")
	})
}
