package queries_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/app/apptest"
	"github.com/waybill/waybill/handlers/app/commands"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/handlers/config"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/projections/search"
)

// The subtests only read, so they share one store.
func TestQueries(t *testing.T) {
	storetest.Each(t, func(t *testing.T, store string) {
		h := newHistory(t, store)
		t.Run("message lists", h.testMessageLists)
		t.Run("message", h.testMessage)
		t.Run("bodies", h.testBodies)
		t.Run("failures and blockers", h.testFailures)
		t.Run("bundles", h.testBundles)
		t.Run("deliveries and endpoints", h.testDeliveries)
		t.Run("events", h.testEvents)
		t.Run("queues and types", h.testDefinitions)
		t.Run("waits", h.testWaits)
	})
}

func (h history) testMessageLists(t *testing.T) {
	ctx := t.Context()
	for name, tc := range map[string]struct {
		caller *domain.Caller
		filter queries.MessageFilter
		page   queries.Page
		want   []domain.MessageID
	}{
		"all":          {admin, queries.MessageFilter{}, queries.Page{}, []domain.MessageID{h.elsewhere, h.blocked, h.failed, h.processed}},
		"only own":     {readerOfR, queries.MessageFilter{}, queries.Page{}, []domain.MessageID{h.elsewhere}},
		"any case":     {admin, queries.MessageFilter{Queues: []string{"q"}, Types: []string{"WORK"}, Key: "A"}, queries.Page{}, []domain.MessageID{h.processed}},
		"state":        {admin, queries.MessageFilter{States: []domain.State{domain.Failed}}, queries.Page{}, []domain.MessageID{h.failed}},
		"after cursor": {admin, queries.MessageFilter{}, queries.Page{After: h.processed.Seq(), Limit: 2, Ascending: true}, []domain.MessageID{h.failed, h.blocked}},
	} {
		listed := must(h.Queries.Messages(ctx, tc.caller, tc.filter, tc.page))
		assert.Equal(t, tc.want, idsOf(listed.Items), name)
		assert.Equal(t, tc.page.Limit != 0, listed.Next != nil, name)
		assert.Equal(t, listed, must(h.Queries.ScanMessages(ctx, tc.caller, tc.filter, tc.page)), name)
	}
	for _, filter := range []queries.MessageFilter{{Queues: []string{"Q"}}, {Types: []string{"Work"}}} {
		assert.Equal(t, "invalid_parameter", errorCode(h.Queries.Messages(ctx, readerOfR, filter, queries.Page{})), "a name that the caller may not see is unknown")
	}

	selection := must(h.Queries.Select(ctx, admin, queries.MessageFilter{Key: "B"}))
	assert.Equal(t, []domain.MessageID{h.blocked}, must(selection.Next(ctx, h.failed.Seq(), 10)))
}

func (h history) testMessage(t *testing.T) {
	ctx := t.Context()
	processed := must(h.Queries.Message(ctx, admin, h.processed, queries.Moment{}))
	assert.JSONEq(t, `"booked"`, string(processed.Result))
	assert.Len(t, processed.Deliveries, 1)
	assert.Empty(t, must(h.Queries.SentMessage(ctx, senderToQ, h.processed)).Deliveries)
	assert.Equal(t, "message_not_found", errorCode(h.Queries.Message(ctx, readerOfR, h.processed, queries.Moment{})))

	assert.Equal(t, &h.failed, must(h.Queries.Message(ctx, admin, h.blocked, queries.Moment{})).Waiting.BlockedBy)
	recipients := must(h.Queries.Message(ctx, admin, h.elsewhere, queries.Moment{})).Addresses
	require.Len(t, recipients, 1)
	assert.Equal(t, domain.RecipientSent, recipients[0].State)

	assert.Equal(t, domain.Queued, must(h.Queries.Message(ctx, admin, h.failed, queries.Moment{Position: h.failed.Seq()})).State)
	assert.Equal(t, domain.Queued, must(h.Queries.MessageAfter(ctx, admin, h.failed, h.failed.Seq())).State)
	assert.Equal(t, domain.Failed, must(h.Queries.MessageAfter(ctx, admin, h.failed, 0)).State)
	assert.Equal(t, "message_not_found", errorCode(h.Queries.Message(ctx, admin, h.failed, queries.Moment{Time: 1})))

	failure := must(h.Queries.Log(ctx, admin, h.failed, queries.Moment{}, queries.Page{After: h.failed.Seq()})).Items
	require.Len(t, failure, 1)
	assert.Equal(t, "order 7 is closed", failure[0].Infolog)
	steps := must(h.Queries.Log(ctx, admin, h.elsewhere, queries.Moment{}, queries.Page{})).Items
	assert.True(t, slices.ContainsFunc(steps, func(e queries.LogEntry) bool { return e.Address == "partner" && e.Stage == domain.TransmitStage }))
}

func (h history) testBodies(t *testing.T) {
	for selector, want := range map[queries.BodySelector]string{
		{}:                              "hello",
		{Kind: queries.OriginalBody}:    "hello",
		{Kind: queries.TransformedBody}: "hello",
		{Kind: queries.ResultBody}:      "booked",
		{Kind: queries.ReplyBody, Address: "PARTNER"}: "thanks",
	} {
		assert.Equal(t, want, string(must(h.Queries.Body(t.Context(), admin, h.elsewhere, selector)).Data), selector)
	}
	for _, selector := range []queries.BodySelector{{Revision: 2}, {Kind: queries.SignatureBody}, {Kind: queries.ReceiptBody}, {Kind: queries.ReplyBody, Address: "other"}} {
		assert.Equal(t, "body_not_found", errorCode(h.Queries.Body(t.Context(), admin, h.elsewhere, selector)), selector)
	}
}

func (h history) testFailures(t *testing.T) {
	ctx := t.Context()
	failures := must(h.Queries.Failures(ctx, admin, queries.MessageFilter{}, queries.Page{})).Items
	require.Len(t, failures, 1)
	assert.Equal(t, h.failed, failures[0].LatestMessage)
	assert.Equal(t, "order 7 is closed", failures[0].Error)
	for want, rights := range map[int]map[string][]domain.Right{
		0: {"Q": {domain.Read}, "R": {domain.Operate}},
		2: {"Q": {domain.Operate}, domain.EveryQueue: {domain.Read}},
	} {
		groups := must(h.Queries.Failures(ctx, &domain.Caller{Rights: rights}, queries.MessageFilter{}, queries.Page{})).Items
		assert.Len(t, groups[0].Actions, want, rights)
	}
	assert.Equal(t, []domain.Action{domain.QueueAction, domain.CancelAction}, failures[0].Actions)

	blockers := must(h.Queries.Blockers(ctx, admin, 5))
	require.Len(t, blockers, 1)
	assert.Equal(t, queries.Backlog{Count: 1}, blockers[0].Backlog)
	assert.Empty(t, must(h.Queries.Blockers(ctx, readerOfR, 5)))
	assert.EqualValues(t, 1, must(h.Queries.StoreStatus(ctx, admin)).Failed)
	assert.Zero(t, must(h.Queries.StoreStatus(ctx, readerOfR)).Failed)

	for _, id := range []domain.MessageID{h.failed, h.blocked} {
		assert.Equal(t, []domain.MessageID{h.failed, h.blocked}, idsOf(must(h.Queries.Neighbours(ctx, admin, id, 1)).Messages))
		assert.True(t, must(h.Queries.Neighbours(ctx, admin, id, 0)).Truncated)
	}
}

func (h history) testBundles(t *testing.T) {
	ctx := t.Context()
	bundles := must(h.Queries.Bundles(ctx, admin, queries.BundleFilter{Message: h.failed}, queries.Page{})).Items
	require.Len(t, bundles, 1)
	assert.Equal(t, "Failed", bundles[0].Messages[0].Result)
	assert.Equal(t, &bundles[0], must(h.Queries.Bundle(ctx, admin, bundles[0].ID)))
	assert.Equal(t, "bundle_not_found", errorCode(h.Queries.Bundle(ctx, readerOfR, bundles[0].ID)))
}

func (h history) testDeliveries(t *testing.T) {
	ctx := t.Context()
	filter := queries.DeliveryFilter{Endpoint: "E"}
	first := must(h.Queries.Deliveries(ctx, admin, filter, queries.DeliveryPage{Limit: 2}))
	require.Len(t, first.Items, 2)
	assert.Equal(t, first, must(h.Queries.ScanDeliveries(ctx, admin, filter, queries.DeliveryPage{Limit: 2})))
	rest := must(h.Queries.ScanDeliveries(ctx, admin, filter, queries.DeliveryPage{After: domain.ParseDeliveryID(*first.Next)})).Items
	require.Len(t, rest, 1)
	assert.Equal(t, h.processed, rest[0].MessageID)
	assert.Equal(t, rest, must(h.Queries.ScanDeliveries(ctx, admin, queries.DeliveryFilter{Message: h.processed}, queries.DeliveryPage{})).Items)

	alone := must(h.Queries.Delivery(ctx, admin, rest[0].ID))
	assert.NotEmpty(t, alone.ETag)
	rest[0].ETag = alone.ETag
	rest[0].Actions = []string{"resend"}
	assert.Equal(t, &rest[0], alone)
	assert.Contains(t, string(must(h.Queries.Payload(ctx, admin, rest[0].ID)).Data), h.processed)
	assert.Equal(t, "delivery_not_found", errorCode(h.Queries.Payload(ctx, readerOfR, rest[0].ID)))

	endpoint := must(h.Queries.Endpoint(ctx, admin, "e"))
	assert.Equal(t, "paused", endpoint.State)
	assert.Equal(t, []string{"bearer"}, endpoint.Credentials)
	assert.EqualValues(t, 3, endpoint.Deliveries.Pending)
	assert.Equal(t, []queries.Endpoint{*endpoint}, must(h.Queries.Endpoints(ctx, admin)))
}

func (h history) testEvents(t *testing.T) {
	ctx := t.Context()
	filter := queries.EventFilter{Types: []string{"message.queued"}, Queues: []string{"Q"}}
	oldest := must(h.Queries.Events(ctx, admin, filter, queries.Page{Limit: 1}))
	assert.Equal(t, h.processed.Seq(), oldest.Items[0].Position)
	assert.NotNil(t, oldest.Next)
	assert.Equal(t, h.blocked, must(h.Queries.RecentEvents(ctx, admin, filter, queries.Page{Limit: 1})).Items[0].MessageID)
	assert.Equal(t, "invalid_parameter", errorCode(h.Queries.Events(ctx, admin, queries.EventFilter{Types: []string{"none"}}, queries.Page{})))

	cursor := must(h.Queries.EventCursor(ctx, admin, filter))
	require.Error(t, cursor.MoveTo(cursor.Head+1))
	require.NoError(t, cursor.MoveTo(h.failed.Seq()))
	records, caughtUp, err := cursor.Next(ctx)
	require.NoError(t, err)
	require.Len(t, records, 1)
	assert.True(t, caughtUp)
	assert.Equal(t, cursor.Head, cursor.Position())

	event := queries.CloudEvent(records[0], "/source", "http://base")
	assert.Equal(t, "waybill.log.message.queued", event.Type())
	assert.Equal(t, fmt.Sprintf("%020d", h.blocked.Seq()), event.Extensions()["sequence"])
	records[0].Data = []byte{0xff}
	assert.JSONEq(t, `"ff"`, string(queries.ShowEvent(records[0]).Data))

	for _, view := range must(h.Queries.Projections(ctx)) {
		assert.Equal(t, cursor.Head, view.Position+view.Lag, view.Name)
	}
}

func (h history) testDefinitions(t *testing.T) {
	ctx := t.Context()
	queue := must(h.Queries.Queue(ctx, admin, "q"))
	assert.Equal(t, &domain.Counts{Queued: 1, Processed: 1, Failed: 1}, queue.Counts)
	assert.EqualValues(t, 1, queue.Stats.BlockedKeys)
	assert.Equal(t, "never", queue.Retention.Processed)

	visible := must(h.Queries.Queues(ctx, senderToQ))
	require.Len(t, visible, 1)
	assert.Nil(t, visible[0].Stats, "a sender sees no figures")
	assert.Equal(t, []queries.Type{*must(h.Queries.Type(ctx, readerOfR, "note"))}, must(h.Queries.Types(ctx, readerOfR)))
	assert.Equal(t, queries.Outbox{Name: "shop", RefusedRows: []queries.RefusedRow{}}, must(h.Queries.Outbox(ctx, "shop")))
}

func (h history) testWaits(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	// The blocked message needs an operator, so nothing is waited for.
	states := must(h.Queries.AwaitOutcomes(ctx, h.failed, h.blocked))
	assert.Equal(t, map[domain.MessageID]domain.State{h.failed: domain.Failed, h.blocked: domain.Queued}, states)

	started := must(h.Queries.Events(ctx, admin, queries.EventFilter{Types: []string{"queue.run_started"}}, queries.Page{})).Items[0]
	assert.Equal(t, "finished", must(h.Queries.AwaitRun(ctx, "R", started.Position)).State)
}

func TestSearchWaitsForTheIndex(t *testing.T) {
	env := openEnv(t, storetest.SQLite(t))
	stopped := make(chan error, 1)
	go func() {
		stopped <- env.Store.RunProjections(t.Context(), projections.Trailing(env.Definitions.Domain)...)
	}()
	t.Cleanup(func() { require.NoError(t, <-stopped) })
	receipt := must(env.Commands.Send(t.Context(), admin, &domain.Draft{Type: "Work", Content: []byte("steel")}))

	filter := queries.MessageFilter{Search: must(search.Parse("steel"))}
	found := must(env.Queries.Messages(t.Context(), admin, filter, queries.Page{}))
	assert.Equal(t, []domain.MessageID{receipt.ID}, idsOf(found.Items))
	assert.Equal(t, receipt.ID.Seq(), *found.IndexedThrough)
	assert.Equal(t, receipt.ID.Seq(), must(env.Queries.Select(t.Context(), admin, filter)).Through)
	assert.Len(t, must(env.Queries.Traffic(t.Context(), admin, []string{"Q"}, time.Hour, 3)), 3)
}

func TestConfigReportListsUnhandledMessagesAndOverrides(t *testing.T) {
	store := storetest.SQLite(t)
	before := openEnv(t, store)
	id := before.Send(t, "Work", "A")
	audit := commands.Audit{Caller: admin}
	require.NoError(t, before.Commands.Pause(t.Context(), audit, "Q"))
	require.NoError(t, before.Commands.SetTasks(t.Context(), audit, "Q", new(2)))
	require.NoError(t, before.Commands.TuneType(t.Context(), audit, "Note", func(o *domain.TypeOverrides) { *o = domain.TypeOverrides{Active: new(false), Mode: domain.Sync} }))

	withoutWork := apptest.Config{Queues: []*domain.Queue{apptest.Queue("Q"), apptest.Queue("R")}, Types: []*config.TypeSpec{apptest.Type("Note", "R", nil)}}
	after := &queries.Queries{Store: before.Store, Definitions: config.NewCurrent(withoutWork.Build(t).Definitions)}
	report := must(after.Findings(t.Context()))
	require.Len(t, report.Conflicts, 1)
	assert.Contains(t, report.Conflicts[0], "1 unfinished message of type Work, such as "+string(id))
	assert.Regexp(t, "Q is paused.*tasks to 2.*active to false.*mode to sync", strings.Join(report.Overrides, " "))

	found := must(after.Messages(t.Context(), admin, queries.MessageFilter{Types: []string{"Work"}}, queries.Page{}))
	assert.Len(t, found.Items, 1, "a type that has left the config can still be named")
}

func TestPageOf(t *testing.T) {
	for page, want := range map[queries.Page]queries.List[int]{
		{}:                   {Items: []int{1, 2, 3}},
		{Limit: 2}:           {Items: []int{1, 2}, Next: new("2")},
		{After: 2, Limit: 1}: {Items: []int{3}},
		{After: 9}:           {Items: []int{}},
	} {
		assert.Equal(t, want, queries.PageOf([]int{1, 2, 3}, page), page)
	}
}
