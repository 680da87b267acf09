package state_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
	"github.com/waybill/waybill/projections/viewtest"
)

// cacheSummary is what claims and senders would get from a view.
type cacheSummary struct {
	ready [][]domain.Message
	queue domain.Counts
}

func summarize(view *state.State) (summary cacheSummary, _ error) {
	kinds := []domain.Kind{{Type: "T"}}
	lanes, _, err := view.ReadyLanes(state.ReadyQuery{Queue: "Q", Kinds: kinds, DueBy: domain.Never - 1, Count: 100, Depth: 100})
	for _, lane := range lanes {
		var messages []domain.Message
		for _, m := range lane {
			messages = append(messages, domain.Message{Seq: m.Seq, State: m.State, Lane: m.Lane, StreamVersion: m.StreamVersion})
		}
		summary.ready = append(summary.ready, messages)
	}
	summary.queue = view.Queue("Q").Counts
	return summary, err
}

func TestNodesThatTakeTurnsFollowEachOthersEvents(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		first := viewtest.Open(t, location)
		second := &viewtest.Log{T: t, Store: first.Store, Writer: eventstore.NewWriter(first.Store, state.New(), state.WriterOptions{})}
		defer second.Writer.Close()
		random := rand.New(rand.NewPCG(3, 4))
		anyNode := func() *viewtest.Log { return []*viewtest.Log{first, second}[random.IntN(2)] }

		var finished []int64
		var wholeChecks, partialChecks int
		for step := range 100 {
			stored, err := summarize(first.State())
			require.NoError(t, err)
			pending, err := lists.NextDeliveries(first.Reader(), "hook", false, nil, 100)
			require.NoError(t, err)
			require.NoError(t, anyNode().Writer.Do(t.Context(), func(g *state.Group) error {
				cached, err := summarize(g.View)
				if err != nil || fmt.Sprint(cached) != fmt.Sprint(stored) {
					return fmt.Errorf("step %d: the cache has %v, and the tables %v: %w", step, cached, stored, err)
				}
				if !g.View.IsWhole() {
					partialChecks++
					return nil
				}
				wholeChecks++
				if got := g.View.Backlog("hook", 100).Next(false, nil, 100); len(got) != len(pending) {
					return fmt.Errorf("step %d: the cache has %d deliveries, and the table %d", step, len(got), len(pending))
				}
				return nil
			}))

			switch choice := random.IntN(6); {
			case step%40 == 39:
				// The other node has long dropped this message, and has to start afresh.
				anyNode().OnMessage(finished[0], &domain.MessageTrashed{})
				finished = finished[1:]
			case choice < 3 || len(stored.ready) == 0:
				anyNode().Send(fmt.Sprint(random.IntN(5)), "")
			case choice == 3 && len(pending) > 0:
				anyNode().OnDelivery(pending[0].ID, &domain.DeliveryExpired{})
			default:
				seq := stored.ready[0][0].Seq
				bundle := anyNode().Claim([]int64{seq})
				anyNode().Notify(seq)
				anyNode().OnBundle(bundle, &domain.BundleFinished{})
				finished = append(finished, seq)
			}
		}
		require.Greater(t, wholeChecks, 2*partialChecks)
		require.Positive(t, partialChecks)
	})
}

func TestANodeCachesASmallBacklogAsSoonAsItMeetsAnother(t *testing.T) {
	first := viewtest.Open(t, storetest.SQLite(t))
	second := &viewtest.Log{T: t, Store: first.Store, Writer: eventstore.NewWriter(first.Store, state.New(), state.WriterOptions{})}
	defer second.Writer.Close()
	first.Send("a", "")
	second.Send("b", "")

	var whole bool
	require.NoError(t, first.Writer.Do(t.Context(), func(g *state.Group) error {
		whole = g.View.IsWhole()
		return nil
	}))
	require.True(t, whole)
}
