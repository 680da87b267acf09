package eventstore_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/storetest"
)

func TestACommitWhoseAnswerIsLostIsFoundAndNotRepeated(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	f := open(t, proxy.URL)
	lost := proxy.LoseCommit("precious", false)
	require.NoError(t, f.write("precious"))
	require.True(t, closed(lost)())
	require.Equal(t, []string{"precious"}, f.reasons())
}

func TestPersistWaitsOutACommitInDoubtWhileOthersAreSentAway(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	f := open(t, proxy.URL)
	lost, persisted := proxy.LoseCommit("precious", true), make(chan error, 1)
	go func() { persisted <- f.writer.Persist(t.Context(), eventstore.Decision[*tally](noting("precious"))) }()
	eventually(t, "the answer is lost", closed(lost))
	require.ErrorIs(t, f.write("sent away"), eventstore.ErrUnavailable)
	require.Empty(t, persisted)

	proxy.Mend()
	require.NoError(t, <-persisted)
	eventually(t, "it is back", func() bool { return !f.writer.Away() })
	require.NoError(t, f.write("after"))
	require.Equal(t, []string{"precious", "after"}, f.reasons())
}

func TestAWriterClosesWhileACommitIsInDoubt(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	f := open(t, proxy.URL)
	proxy.LoseCommit("precious", true)
	ended, end := context.WithCancel(t.Context())
	end()
	require.ErrorIs(t, f.writer.Persist(ended, eventstore.Decision[*tally](noting("precious"))), eventstore.ErrCommitUnknown)
	done := make(chan struct{})
	go func() {
		f.writer.Close()
		close(done)
	}()
	eventually(t, "it has closed", closed(done))
	proxy.Drop()
}

func TestDroppedConnectionsCostNoCommand(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	f := open(t, proxy.URL)
	for range 5 {
		require.NoError(t, f.write("a"))
		proxy.Drop()
	}
	require.NoError(t, f.write("a"))
	require.Len(t, open(t, proxy.URL).log(), 6)
}
