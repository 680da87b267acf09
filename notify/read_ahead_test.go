package notify

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/projections/state"
)

// idleSender returns a sender that is not running, and its handoff of a backlog of twenty.
func idleSender(t *testing.T) (*sender, *handoff) {
	t.Helper()
	f := newFixture(t, storetest.SQLite(t))
	f.create("e", newReceiver(t, nil), domain.EndpointSettings{Concurrency: 1})
	require.NoError(t, f.hub.writer.Do(t.Context(), func(g *state.Group) error {
		g.Append(domain.System, g.View.Endpoint("e").Record(&domain.EndpointPaused{}))
		return nil
	}))
	s := newSender(f.hub, "e", nil)
	_, err := s.findDue(t.Context())
	require.NoError(t, err)
	t.Cleanup(s.connection.close)
	f.hub.writer.SetCommitHook((&senderSet{byName: map[string]*sender{"e": s}}).handOver)
	for n := range 20 {
		f.fail(fmt.Sprint("K", n))
	}
	return s, s.handoff.Load()
}

func TestWhatIsReadAheadIsBoundedAndUsedOnlyWithAFreshHandoff(t *testing.T) {
	s, handed := idleSender(t)
	next := handed.Next(true, nil, 2)
	s.readAhead(t.Context(), dueDeliveries{deliveries: next[:1], handoff: handed})
	s.ahead.running.Wait()
	require.Len(t, s.ahead.reads, aheadPerRequest)

	// Marking the sources shows which read a delivery gets.
	for key, read := range s.ahead.reads {
		read(key.id).infolog = "read ahead"
	}
	infologAfter := func(age time.Duration, d *domain.Delivery) string {
		aged := *handed
		aged.madeAt = time.Now().Add(-age)
		return s.takeReads(t.Context(), dueDeliveries{deliveries: []*domain.Delivery{d}, handoff: &aged})[0](d.ID).infolog
	}
	assert.Equal(t, "read ahead", infologAfter(-time.Hour, next[0]))
	assert.NotEqual(t, "read ahead", infologAfter(freshHandoffAge, next[1]))
	assert.Len(t, s.ahead.reads, aheadPerRequest-2)
}

func TestASubscribersPayloadsAreNotReadAhead(t *testing.T) {
	s, handed := idleSender(t)
	s.endpoint = "partner~e"
	s.readAhead(t.Context(), dueDeliveries{deliveries: handed.Next(true, nil, 1), handoff: handed})
	assert.Empty(t, s.ahead.reads)
}
