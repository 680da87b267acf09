package notify

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections/state"
)

func TestResendAndReplaySendAgain(t *testing.T) {
	eachStore(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		to := newReceiver(t, statuses(500, 500))
		f.create("e", to, noRetries)
		ids := []string{f.fail("A"), f.fail("A")}
		f.awaitCounts("e", domain.DeliveryCounts{Failed: 2})
		require.Equal(t, ids, to.subjects(t))

		count, err := f.hub.ResendFailed(ctx, operator, "E", "", Counted{})
		require.NoError(t, err)
		assert.Equal(t, 2, count)
		f.awaitCounts("e", domain.DeliveryCounts{Delivered: 2})
		assert.Equal(t, ids, to.subjects(t))

		first := f.deliveries("e")[0].ID
		require.NoError(t, f.hub.Resend(ctx, operator, first, ""))
		assert.Equal(t, ids[0], to.next(t).event(t).Subject())
		requireCode(t, "delivery_not_found", f.hub.Resend(ctx, operator, domain.DeliveryID{Position: 999, Endpoint: "e"}, ""))

		late := newReceiver(t, nil)
		f.create("late", late, noRetries)
		replayed, err := f.hub.Replay(ctx, operator, "late", ReplayOptions{After: first.Position})
		require.NoError(t, err)
		assert.Equal(t, 1, replayed.Deliveries)
		assert.Equal(t, ids[1], late.next(t).event(t).Subject())
		_, err = f.hub.Replay(ctx, operator, "late", ReplayOptions{After: 999})
		requireCode(t, "invalid_field", err)
	})
}

func TestAConfirmedRunTakesOnlyWhatHasBeenInItsStateSinceTheDryRun(t *testing.T) {
	eachStore(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.create("e", newReceiver(t, nil), noRetries)
		require.NoError(t, f.hub.PauseEndpoint(ctx, operator, "e", ""))
		f.fail("A")
		f.fail("B")
		_, err := f.hub.FailPending(ctx, operator, "e", "", 0)
		require.NoError(t, err)
		f.fail("C")
		retried := f.deliveries("e")[2].ID
		pending, err := f.hub.CountPending(ctx, "e")
		require.NoError(t, err)
		require.Equal(t, 1, pending.Deliveries)

		// The one that was counted fails an attempt and is tried again, and the other two become Pending.
		require.NoError(t, f.hub.writer.Do(ctx, func(g *state.Group) error {
			d, err := g.View.Delivery(retried)
			if err == nil {
				g.Append(domain.System, d.Record(&domain.DeliveryAttempted{State: domain.DeliveryPending, RetryAt: g.Now.Add(time.Hour)}))
			}
			return err
		}))
		require.NoError(t, f.hub.Resend(ctx, operator, retried, ""))
		_, err = f.hub.ResendFailed(ctx, operator, "e", "", Counted{})
		require.NoError(t, err)
		count, err := f.hub.FailPending(ctx, operator, "e", "", pending.Through)
		require.NoError(t, err)
		assert.Equal(t, 1, count)
		assert.Equal(t, domain.DeliveryFailed, f.deliveries("e")[2].State)

		failed, err := f.hub.CountFailed(ctx, "e")
		require.NoError(t, err)
		require.Equal(t, 1, failed.Deliveries)
		_, err = f.hub.FailPending(ctx, operator, "e", "", 0)
		require.NoError(t, err)
		count, err = f.hub.ResendFailed(ctx, operator, "e", "", failed)
		require.NoError(t, err)
		assert.Equal(t, 1, count)
		assert.Equal(t, domain.DeliveryPending, f.deliveries("e")[2].State)

		// A replay creates deliveries of events from before the dry run.
		f.create("late", newReceiver(t, nil), noRetries)
		require.NoError(t, f.hub.PauseEndpoint(ctx, operator, "late", ""))
		pending, err = f.hub.CountPending(ctx, "late")
		require.NoError(t, err)
		_, err = f.hub.Replay(ctx, operator, "late", ReplayOptions{})
		require.NoError(t, err)
		_, err = f.hub.FailPending(ctx, operator, "late", "", pending.Through)
		require.NoError(t, err)
		assert.Equal(t, domain.DeliveryCounts{Pending: 3}, f.view().Endpoint("late").Counts)
	})
}

func TestDeliveriesExpireAfterHoldLimitOrDelete(t *testing.T) {
	eachStore(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		to := newReceiver(t, nil)
		f.create("e", to, noRetries)
		require.NoError(t, f.hub.PauseEndpoint(ctx, operator, "e", ""))
		f.fail("A")
		older := f.deliveries("e")[0]
		limit := older.RequestedAt.Add(domain.HoldLimit)

		require.NoError(t, f.hub.expireOverdue(ctx, f.view(), limit))
		assert.Equal(t, domain.DeliveryCounts{Pending: 1}, f.view().Endpoint("e").Counts)
		require.NoError(t, f.hub.expireOverdue(ctx, f.view(), limit.Add(time.Second)))
		assert.Equal(t, domain.DeliveryCounts{Failed: 1}, f.view().Endpoint("e").Counts)

		f.fail("B")
		require.NoError(t, f.hub.DeleteEndpoint(ctx, operator, "e"))
		assert.Equal(t, domain.DeliveryFailed, f.deliveries("e")[1].State)
		requireCode(t, "endpoint_gone", f.hub.Resend(ctx, operator, older.ID, ""))
		assert.Empty(t, to.webhooks)
	})
}
