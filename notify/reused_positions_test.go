package notify

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/projections/state"
)

// After a failover that loses events, a sender may still hold an earlier delivery of the same position.
func TestADeliveryThatARestoreLostDoesNotStandInForTheOneAtItsPosition(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	f.create("e", newReceiver(t, nil), domain.EndpointSettings{})
	require.NoError(t, f.hub.writer.Do(t.Context(), func(g *state.Group) error {
		g.Append(operator, g.View.Endpoint("e").Record(&domain.EndpointPaused{}))
		return nil
	}))
	id := f.fail("A")
	present := f.deliveries("e")[0]
	lost := *present
	lost.RequestedAt--

	f.hub.recent.clear()
	s := newSender(f.hub, "e", nil)
	s.connection = &connection{}
	s.ahead.reads = map[aheadKey]sourcesRead{aheadKeyOf(&lost): func(domain.DeliveryID) *payloadSource {
		return &payloadSource{message: &domain.Message{ID: "lost"}}
	}}
	read := s.takeReads(t.Context(), dueDeliveries{deliveries: []*domain.Delivery{present}})[0]
	assert.EqualValues(t, id, read(present.ID).message.ID)

	head, err := f.hub.store.ReadTimedHead(f.hub.store.Reader(t.Context()))
	require.NoError(t, err)
	stateAfterReplyTo := func(sent *domain.Delivery) domain.DeliveryState {
		attempt := &recordAttempt{sent: []*domain.Delivery{sent}, reply: &domain.DeliveryReply{Status: 200}, startPosition: head.Position}
		require.NoError(t, f.hub.record(t.Context(), attempt))
		return f.deliveries("e")[0].State
	}
	assert.Equal(t, domain.DeliveryPending, stateAfterReplyTo(&lost))
	assert.Equal(t, domain.Delivered, stateAfterReplyTo(present))
}
