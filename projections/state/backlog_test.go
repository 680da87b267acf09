package state_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
	"github.com/waybill/waybill/projections/viewtest"
)

// watchBacklog returns where the backlog of the endpoint hook is kept after each commit that changes it.
func watchBacklog(log *viewtest.Log) **state.Backlog {
	var latest *state.Backlog
	log.Writer.SetCommitHook(func(commit *state.Committed) {
		if slices.Contains(slices.Collect(commit.View.ChangedEndpoints()), "hook") {
			latest = commit.View.Backlog("hook", 6)
		}
	})
	return &latest
}

func TestBacklogGivesWhatTheTableGives(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		log := viewtest.Open(t, location)
		backlog := watchBacklog(log)
		random := rand.New(rand.NewPCG(1, 2))
		var ids []domain.DeliveryID
		for step := range 60 {
			switch choice := random.IntN(4); {
			case step < 3 || choice < 2:
				ids = append(ids, log.Notify(log.Send(fmt.Sprint(step%3), "")))
			case choice == 2:
				log.OnDelivery(ids[random.IntN(len(ids))], &domain.DeliveryExpired{})
			default:
				log.OnDelivery(ids[random.IntN(len(ids))], &domain.DeliveryRequested{Event: domain.MessageProcessedEvent, OrderingKey: "resent"})
			}

			require.NotNil(t, *backlog)
			require.Equal(t, log.State().Endpoint("hook"), (*backlog).Endpoint)
			except := []int64{ids[random.IntN(len(ids))].Position}
			for _, ordered := range []bool{true, false} {
				want, err := lists.NextDeliveries(log.Reader(), "hook", ordered, except, 5)
				require.NoError(t, err)
				require.Equal(t, want, (*backlog).Next(ordered, except, 5))
			}
		}
	})
}

func TestALongBacklogIsWithheldUntilItsStartIsLoaded(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		log := viewtest.Open(t, location)
		for n := range 70 {
			log.Notify(log.Send(fmt.Sprint(n/2), ""))
		}
		restarted := &viewtest.Log{T: t, Store: log.Store, Writer: eventstore.NewWriter(log.Store, state.New(), state.WriterOptions{})}
		defer restarted.Writer.Close()
		backlog := watchBacklog(restarted)
		for range 4 {
			restarted.Notify(restarted.Send("new", ""))
		}
		require.Nil(t, *backlog)

		for range 70 {
			require.NoError(t, restarted.Writer.Do(t.Context(), func(g *state.Group) error { return g.View.LoadBacklog("hook", 6) }))
			first, err := lists.NextDeliveries(log.Reader(), "hook", true, nil, 1)
			require.NoError(t, err)
			restarted.OnDelivery(first[0].ID, &domain.DeliveryExpired{})
			for _, ordered := range []bool{true, false} {
				want, err := lists.NextDeliveries(log.Reader(), "hook", ordered, nil, 6)
				require.NoError(t, err)
				require.Equal(t, want, (*backlog).Next(ordered, nil, 6))
			}
		}
	})
}
