package eventstore_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/eventstore/storetest"
)

// withView runs a view, whose pages each call prepare, over a log of 40 events. The test's time is simulated.
func withView(t *testing.T, prepare func(eventstore.Page) error, test func(*testing.T, *fixture, logLines)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		lines := make(logLines, 100)
		store, err := eventstore.Open(t.Context(), eventstore.Options{Location: storetest.SQLite(t), Logger: lines.logger()})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, store.Close()) })
		f := &fixture{Store: store, t: t, writer: eventstore.NewWriter(store, &spyView{}, eventstore.WriterOptions[*spyView]{})}
		t.Cleanup(f.writer.Close)
		require.NoError(t, f.write(make([]string, 40)...))

		f.runProjection(eventstore.Projection{Name: "view", Prepare: func(_ sqldb.Reader, page eventstore.Page) (func(sqldb.Tx) error, error) {
			return func(sqldb.Tx) error { return nil }, prepare(page)
		}})
		test(t, f, lines)
	})
}

func (f *fixture) checkpointAfter(wait time.Duration) int64 {
	f.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	checkpoints, err := eventstore.Checkpoints(f.Reader(f.t.Context()))
	require.NoError(f.t, err)
	return checkpoints["view"]
}

func TestRunProjections_FinishesSlowPage(t *testing.T) {
	var pages atomic.Int64
	slow := func(eventstore.Page) error {
		pages.Add(1)
		time.Sleep(time.Hour)
		return nil
	}
	withView(t, slow, func(t *testing.T, f *fixture, lines logLines) {
		require.Contains(t, lines.await(t, "is slow"), "view=view after=0 through=40")
		require.EqualValues(t, 40, f.checkpointAfter(time.Hour))
		require.EqualValues(t, 1, pages.Load())
	})
}

func TestRunProjections_AdvancesUnderStatementTimeout(t *testing.T) {
	timesOut := func(page eventstore.Page) error {
		if page.Through-page.After > 3 {
			return fmt.Errorf("%w: statement timeout", sqldb.ErrOutage)
		}
		return nil
	}
	withView(t, timesOut, func(t *testing.T, f *fixture, _ logLines) {
		require.EqualValues(t, 40, f.checkpointAfter(time.Minute))
	})
}

func TestRunProjections_StopsRightBeforeEventThatFails(t *testing.T) {
	var fixed atomic.Bool
	failsAt23 := func(page eventstore.Page) error {
		if page.After < 23 && page.Through >= 23 && !fixed.Load() {
			return errors.New("cannot take it")
		}
		return nil
	}
	withView(t, failsAt23, func(t *testing.T, f *fixture, lines logLines) {
		require.EqualValues(t, 22, f.checkpointAfter(90*time.Second))
		require.Len(t, lines, 2)
		require.Contains(t, <-lines, "cannot take it")
		require.Contains(t, <-lines, "view=view after=22 through=23")

		fixed.Store(true)
		require.EqualValues(t, 40, f.checkpointAfter(10*time.Second))
		require.Contains(t, <-lines, "advances again")
	})
}

func TestRunProjections_LogsThatTheLogCannotBeRead(t *testing.T) {
	withView(t, func(eventstore.Page) error { return nil }, func(t *testing.T, f *fixture, lines logLines) {
		require.EqualValues(t, 40, f.checkpointAfter(time.Second))
		f.exec("ALTER TABLE events RENAME TO hidden")
		require.Contains(t, lines.await(t, "could not read the log"), "no such table: events")
		f.exec("ALTER TABLE hidden RENAME TO events")
		lines.await(t, "reads the log again")
	})
}

func TestRunProjections_LeavesViewToFasterNodeForAWhileUnlessSomeoneWaits(t *testing.T) {
	var store atomic.Pointer[eventstore.Store]
	overtaken := func(page eventstore.Page) error {
		s := store.Swap(nil)
		if s == nil {
			return nil
		}
		return s.Write(context.Background(), func(tx sqldb.Tx) error {
			tx.Exec("UPDATE checkpoints SET position = $1", page.After+1)
			return nil
		})
	}
	withView(t, overtaken, func(t *testing.T, f *fixture, lines logLines) {
		require.EqualValues(t, 40, f.checkpointAfter(time.Second))
		store.Store(f.Store)
		require.NoError(t, f.write("a", "b"))
		require.EqualValues(t, 41, f.checkpointAfter(1500*time.Millisecond))
		require.EqualValues(t, 42, f.checkpointAfter(time.Second))

		store.Store(f.Store)
		require.NoError(t, f.write("c", "d"))
		require.EqualValues(t, 43, f.checkpointAfter(time.Second))
		f.WakeProjections()
		require.EqualValues(t, 44, f.checkpointAfter(0))
		require.Empty(t, lines)
	})
}
