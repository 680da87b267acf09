package processor

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/app/apptest"
	"github.com/waybill/waybill/handlers/config"
	"github.com/waybill/waybill/projections/state"
)

// withAddresses gives the config's first type an address for each connector.
func withAddresses(c apptest.Config, connectors map[string]config.ConnectorSpec) apptest.Config {
	for name := range connectors {
		c.Types[0].Definition.Addresses = append(c.Types[0].Definition.Addresses, name)
	}
	c.BeforeTypes = func(b *config.Builder, top config.Field) {
		for name, spec := range connectors {
			b.AddAddress(top, &domain.Address{Name: name, Role: domain.DestinationRole}, &config.Destination{}, []config.ConnectorSpec{spec})
		}
	}
	return c
}

func TestUnitSharesOneCallAndOneOutcome(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		batchSizes := make(chan int, 10)
		handler := handlerFunc(func(ctx context.Context, call *domain.Call) domain.Reply {
			batchSizes <- len(call.Unit)
			return byContent(ctx, call)
		})
		f := startFixture(t, location, oneType(handler, func(q *domain.Queue) {
			q.PerTransaction = true
			q.BundleSize = 2
		}))
		for content, want := range map[string]domain.State{"fine": domain.Processed, "reject": domain.Failed} {
			ids := f.send(work(content, content), work(content, "2"), work(content, "3"))
			f.await(ids[0], want)
			require.Equal(t, want, f.message(ids[1]).State)
			require.Equal(t, want, f.message(ids[2]).State)
			require.Equal(t, 3, receive(t, batchSizes))
		}
		require.Empty(t, batchSizes)
	})
}

func TestFollowUpsAreCommittedWithTheOutcomeOrNotAtAll(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		emitter := handlerFunc(func(_ context.Context, call *domain.Call) domain.Reply {
			return domain.Reply{Emit: []domain.Draft{draft("Next", "n", "1"), draft(string(call.Content), "n", "2")}}
		})
		inactive := apptest.Type("Inactive", "Q", byContent)
		inactive.Definition.Active = false
		c := oneType(emitter, nil)
		c.Types = append(c.Types, apptest.Type("Next", "Q", byContent), inactive)
		f := startFixture(t, location, c)

		rejected := f.await(f.send(work("a", "Inactive"))[0], domain.Failed)
		require.Contains(t, f.body(rejected.Error), "a follow-up was refused: type Inactive is inactive")
		require.Len(t, f.events("message.queued"), 1)

		parent := f.await(f.send(work("b", "Next"))[0], domain.Processed)
		require.Len(t, parent.FollowUps, 2)
		for _, id := range parent.FollowUps {
			child := f.await(id, domain.Processed)
			require.Equal(t, parent.ID, child.Origin.Message)
			require.Equal(t, parent.UpdatedAt, child.CreatedAt)
		}
	})
}

func TestTransmitRetriesOnlyFailedRecipientsAndNamesThem(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		always := func(reply domain.Reply) config.ConnectorSpec {
			return config.ConnectorSpec{Connector: handlerFunc(func(context.Context, *domain.Call) domain.Reply { return reply })}
		}
		c := withAddresses(oneType(nil, func(q *domain.Queue) { q.Retry.Attempts = 2 }), map[string]config.ConnectorSpec{
			"good": always(domain.Reply{}), "flaky": always(failure(domain.Errored, "HTTP 500")), "strict": always(failure(domain.Rejected, "HTTP 400")),
		})
		f := startFixture(t, location, c)
		id := f.env.Send(t, "Work", "a")

		cause := f.body(f.await(id, domain.Failed).Error)
		require.Equal(t, "queued transmitted transmitted transmitted retrying transmitted failed", f.history(id))
		require.Contains(t, cause, "transmit to flaky: HTTP 500")
		require.Contains(t, cause, "transmit to strict: HTTP 400", "the error of the earlier round")
		require.NotContains(t, cause, "good")
	})
}

func TestForwardingWaitsForRoomInTheOtherQueue(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		small := apptest.Queue("Small")
		small.Capacity = 1
		c := withAddresses(oneType(nil, nil), map[string]config.ConnectorSpec{"small": {Kind: "queue", Queue: "Small", ForwardAs: "Copy"}})
		c.Queues = append(c.Queues, small)
		c.Types = append(c.Types, apptest.Type("Copy", "Small", nil))
		f := startFixture(t, location, c)
		f.advanceClock(time.Hour)
		ids := f.send(work("a", "1"), work("a", "2"))

		f.awaitEvents("message.deferred", 1)
		require.True(t, f.queue("Small").Full)
		require.Zero(t, f.message(ids[1]).Attempts)

		f.act(domain.CancelAction, f.message(ids[0]).FollowUps[0])
		f.advanceClock(time.Minute)
		require.Len(t, f.await(ids[1], domain.Processed).FollowUps, 1)
	})
}

func TestProcessRunsEveryStageOfEveryMemberOfUnit(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		c := withAddresses(oneType(byContent, manual(t)), map[string]config.ConnectorSpec{"out": {Connector: byContent}})
		c.Queues[0].PerTransaction = true
		c.Types[0].Transform = &config.HandlerSpec{Connector: byContent, Kind: "go"}
		f := startFixture(t, location, c)
		ids := f.send(work("a", "1"), work("a", "2"), work("a", "3"))
		later := f.env.Send(t, "Work", "a")

		position, err := f.processor.Process(t.Context(), operator, ids[1])
		require.NoError(t, err)
		for _, id := range ids {
			require.Contains(t, f.history(id), "transformed handled transmitted processed")
		}
		require.Equal(t, f.message(ids[2]).Position, position)
		require.Equal(t, "queued", f.history(later))
	})
}

func TestProcessNeedsRunningNodeAndKeepsTheKeysOrder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		f := newFixture(t, location, oneType(byContent, manual(t)))
		ids := f.send(work("a", "reject"), work("a", "fine"))
		_, err := f.processor.Process(t.Context(), operator, ids[0])
		require.ErrorIs(t, err, errNotRunning)

		f.start()
		_, err = f.processor.Process(t.Context(), operator, ids[1])
		require.True(t, domain.IsKind(err, domain.Conflict), err)

		_, err = f.processor.Process(t.Context(), operator, ids[0])
		require.NoError(t, err)
		require.Equal(t, domain.Failed, f.message(ids[0]).State)
	})
}

func TestOutcomeLendsItsContentOnlyIfThereAreEndpoints(t *testing.T) {
	f := startFixture(t, storetest.SQLite(t), oneType(byContent, func(*domain.Queue) {}))
	lent := make(chan string, 1)
	f.env.Writer.SetCommitHook(func(commit *state.Committed) {
		for seq := range commit.Head.Position {
			if m := commit.View.CachedMessage(seq); m != nil && m.State == domain.Processed && m.Position >= commit.Head.Position-1 {
				body, _ := commit.Body(m.Content.Body)
				lent <- string(body)
			}
		}
	})
	f.send(work("a", "first"))
	require.Empty(t, receive(t, lent))

	require.NoError(t, f.env.Writer.Do(t.Context(), func(g *state.Group) error {
		g.Append(domain.System, g.View.Endpoint("hook").Record(&domain.EndpointCreated{}))
		return nil
	}))
	f.send(work("a", "second"))
	require.Equal(t, "second", receive(t, lent))
}
