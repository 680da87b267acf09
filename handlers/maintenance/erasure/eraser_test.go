package erasure_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/app/bulk"
	"github.com/waybill/waybill/projections/state"
)

type ids = []domain.MessageID

func (f *fixture) column(query string) []int64 {
	values, err := sqldb.Select(f.Reader(), sqldb.Value[int64], query)
	require.NoError(f.T, err)
	return values
}

func TestEraseTakesUnfinishedMessagesAndLetsTheNextMoveUp(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		f := newFixture(t, location)
		blocking := f.Send("shared", "zzblocking")
		behind := f.Send("shared", "kept")
		f.Fail(blocking, "zzerror")
		queued := f.Send("zzqueued", "")
		pending := f.Send("told", "zzpending")
		next := f.Send("told", "kept")
		f.Notify(pending)
		nextDelivery := f.Notify(next)

		var erased bulk.Erasure
		results, err := f.eraser.Record(t.Context(), request, ids{idOf(blocking), idOf(queued), idOf(pending), idOf(999)}, &erased)
		require.NoError(t, err)
		require.Equal(t, []error{nil, nil, nil, domain.NoSuchMessage(idOf(999))}, results)
		require.NoError(t, f.eraser.Finish(t.Context()))

		require.Equal(t, []int64{behind}, f.column("SELECT head FROM lanes WHERE ready_at <> 0"))
		require.Equal(t, []int64{nextDelivery.Position}, f.column("SELECT position FROM deliveries WHERE behind = 0"))
		require.EqualValues(t, 1, f.State().Endpoint("hook").Counts.Pending)
		changes, err := state.ReadEndpointChanges(f.Reader(), nextDelivery.Position, math.MaxInt64)
		require.NoError(t, err)
		require.True(t, changes.Erased, "so that its sender is woken")
		require.Empty(t, f.holders("zzblocking"))
		require.Empty(t, f.holders("zzqueued"))
		require.NotEmpty(t, f.holders("kept"))
		f.requireSound()
	})
}

func TestEraseWaitsOnlyForTheRunningAttempt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		f := newFixture(t, location)
		done := f.Send("zzdone", "")
		running := f.Send("same", "zzrunning")
		unstarted := f.Send("same", "zzunstarted")
		alone := f.Send("zzalone", "")
		last := f.Send("last", "")
		bundle := f.Claim([]int64{done}, []int64{running, unstarted}, []int64{alone}, []int64{last})
		f.OnMessage(done, &domain.MessageProcessed{})

		var erased bulk.Erasure
		f.eraser.SetPatience(0)
		results, err := f.eraser.Record(t.Context(), request, ids{idOf(done), idOf(running), idOf(unstarted), idOf(alone)}, &erased)
		require.NoError(t, err)
		requireCode(t, results[1], "message_running")
		require.Equal(t, ids{idOf(done), idOf(unstarted), idOf(alone)}, erased.Erased)
		f.eraser.SetPatience(time.Minute)
		require.NoError(t, f.eraser.Finish(t.Context()))
		require.Empty(t, f.holders("zzdone"), "the bundle has given up the key")
		require.Empty(t, f.holders("zzalone"))
		f.requireSound()

		waited := make(chan error)
		go func() {
			_, err := f.eraser.Erase(t.Context(), request, idOf(running))
			waited <- err
		}()
		f.OnMessage(running, &domain.MessageProcessed{})
		require.NoError(t, <-waited)
		f.OnMessage(last, &domain.MessageProcessed{})
		f.OnBundle(bundle, &domain.BundleFinished{})
		f.erase(last)
		require.Empty(t, f.column("SELECT id FROM bundles"), "a bundle goes with its last message")
		f.requireSound()
	})
}

// followUp adds a finished message that another has emitted.
func (f *fixture) followUp(parent int64, word string) int64 {
	m := f.Message(parent)
	origin := m.Child(domain.Emitted)
	origin.Number = origin.Hops
	seq := f.Head().Position + 2
	f.OnMessage(parent, &domain.MessageReplayed{FollowUps: domain.FollowUps{FollowUpIDs: ids{idOf(seq)}}})
	f.SendTo("Q", &domain.MessageQueued{Type: "T", Header: domain.Header{Origin: origin}, Submission: domain.NewSubmission([]byte(word), "text/plain")})
	f.OnMessage(seq, &domain.MessageProcessed{})
	return seq
}

func TestLinkedMessagesAreReportedOrTakenWhereverTheyAre(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.SQLite(t))
	root := f.finished("zzperson")
	archived := f.followUp(root, "zzperson")
	purged := f.followUp(archived, "zzperson")
	live := f.followUp(purged, "zzperson")
	leaf := f.followUp(live, "zzperson")
	f.archiveTogether(archived)
	f.Purge(purged)

	require.Equal(t, bulk.Erasure{Erased: ids{idOf(leaf)}, Linked: ids{}, Related: ids{idOf(live)}}, f.erase(leaf))
	want := bulk.Erasure{Erased: ids{idOf(root)}, Linked: ids{idOf(archived), idOf(live)}, Related: ids{}}
	require.Equal(t, want, f.erase(root))
	head := f.Head().Position
	require.Equal(t, want, f.erase(root), "a repeat has the same answer")

	linked := request
	linked.Linked = true
	linked.DryRun = true
	trial, err := f.eraser.Erase(t.Context(), linked, idOf(root))
	require.NoError(t, err)
	require.Equal(t, head, f.Head().Position, "neither a repeat nor a dry run records anything")
	linked.DryRun = false
	all, err := f.eraser.Erase(t.Context(), linked, idOf(root))
	require.NoError(t, err)
	require.Equal(t, trial, all)
	require.Equal(t, ids{idOf(root), idOf(archived), idOf(purged), idOf(live), idOf(leaf)}, all.Erased)
	require.Empty(t, f.holders("zzperson"))
	f.requireSound()
}

func TestMembersOfAUnitAreReportedAndLeft(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.SQLite(t))
	member := &domain.MessageQueued{Type: "T", Key: "a", Header: domain.Header{Unit: domain.Unit{First: 1, Size: 2}}, Submission: domain.NewSubmission(nil, "")}
	first := f.SendTo("Q", member)
	second := f.SendTo("Q", member)
	require.Equal(t, ids{idOf(second)}, f.erase(first).Related)
	require.NotNil(t, f.Message(second))
}

func TestAnErasureThatCannotFinishSaysWhy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.SQLite(t))
	seq := f.finished("zzperson")
	other := f.finished("other")
	var erased bulk.Erasure
	_, err := f.eraser.Record(t.Context(), request, ids{idOf(seq)}, &erased)
	require.NoError(t, err)
	require.Eventually(t, func() bool { return f.column("SELECT min(position) FROM checkpoints")[0] == f.Head().Position }, time.Minute, time.Millisecond)

	f.eraser.SetPatience(0)
	require.NoError(t, f.Store.Snapshot(t.Context(), func(r sqldb.Reader) error {
		_, err := state.Read(r)
		require.ErrorContains(t, f.eraser.Finish(t.Context()), "a long read")
		return err
	}))
	require.True(t, f.unfinished())

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		f.eraser.Run(ctx)
	}()
	require.Eventually(t, func() bool { return !f.unfinished() }, time.Minute, 10*time.Millisecond, "it goes on by itself")
	stop()
	<-stopped
	require.Empty(t, f.holders("zzperson"))

	f.stopViews()
	_, err = f.eraser.Erase(t.Context(), request, idOf(other))
	requireCode(t, err, "erasure_unfinished")
	require.ErrorContains(t, err, "the view search has not reached")
}
