package lists

import (
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/projections/search"
	"github.com/waybill/waybill/projections/state"
)

func shortOr(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}

// skewed returns a name with a number below count, of which the low ones are common and the high ones rare.
func skewed(random *rand.Rand, name string, count int) string {
	return fmt.Sprint(name, random.IntN(1+random.IntN(1+random.IntN(count))))
}

// fillStore fills a store with messages on more buckets than one query can take, and returns them with their words.
func fillStore(t *testing.T, store *eventstore.Store, random *rand.Rand) ([]*domain.Message, map[int64]string) {
	t.Helper()
	writer := eventstore.NewWriter(store, state.New(), state.WriterOptions{})
	defer writer.Close()
	var seqs []int64
	words := map[int64]string{}
	for range shortOr(5, 15) {
		require.NoError(t, writer.Do(t.Context(), func(g *state.Group) error {
			var entries []search.Entry
			for range 100 {
				m := &domain.Message{ID: domain.NewMessageID(g.NextPosition(), 0), Seq: g.NextPosition(), Queue: skewed(random, "Q", 3)}
				data := &domain.MessageQueued{Type: skewed(random, "T", 150), Key: skewed(random, []string{"k", "K"}[m.Seq%2], 15)}
				if m.Queue == "Q1" {
					data.KeyCase = domain.IgnoreCase
				}
				data.Destination.Company = skewed(random, "Co", 4)
				data.Stage = []domain.Stage{"", "", domain.TransformStage}[random.IntN(3)]
				g.Append(domain.Local, m.Record(data))
				seqs = append(seqs, m.Seq)
				words[m.Seq] = skewed(random, "w", 12)
				entries = append(entries, search.Entry{Message: m.Seq, Words: []string{words[m.Seq]}})
				earlier, err := g.View.MessageAt(seqs[random.IntN(len(seqs))])
				attempt := domain.Attempt{ErrorGroup: domain.ErrorGroupOf(strings.Repeat("no", 1+random.IntN(2)))}
				switch {
				case err != nil:
					return err
				case earlier.State == domain.Queued && random.IntN(5) == 0:
					g.Append(domain.Local, earlier.Record(&domain.MessageFailed{Attempt: attempt}))
				case earlier.State == domain.Queued:
					g.Append(domain.Local, earlier.Record(&domain.MessageProcessed{}))
				case earlier.TrashedAt == 0:
					g.Append(domain.Local, earlier.Record(&domain.MessageTrashed{}))
				default:
					g.Append(domain.Local, earlier.Record(&domain.MessageRestored{}))
				}
			}
			g.Tx.Write(search.Additions(entries))
			return nil
		}))
	}
	messages, err := sqldb.Select(store.Reader(t.Context()), state.ScanMessage, state.SelectMessages+" ORDER BY seq")
	require.NoError(t, err)
	return messages, words
}

// filterNear narrows by some of a message's own values, so that most filters find something.
func filterNear(random *rand.Rand, m, other *domain.Message) (f MessageFilter) {
	for _, narrow := range []func(){
		func() { f.Queues = []string{m.Queue} }, func() { f.Types = []string{m.Type, other.Type} },
		func() { f.States = []domain.State{m.State} }, func() { f.Stages = []domain.Stage{m.Stage} },
		func() { f.Key = m.Key }, func() { f.Company = strings.ToUpper(m.Company()) }, func() { f.Error = m.ErrorGroup },
		func() { f.Since = other.CreatedAt }, func() { f.Until = m.UpdatedAt }, func() { f.UpdatedSince = m.UpdatedAt },
		func() { f.Trashed = true },
	} {
		if random.IntN(5) == 0 {
			narrow()
		}
	}
	return f
}

func (f MessageFilter) passes(m *domain.Message) bool {
	equal := func(asked, value string) bool { return asked == "" || strings.EqualFold(asked, value) }
	return allows(f.Queues, m.Queue) && allows(f.Types, m.Type) && allows(f.States, m.State) && allows(f.Stages, m.Stage) &&
		(f.Key == "" || m.KeyCase.Same(f.Key, m.Key)) &&
		equal(f.Company, m.Company()) && equal(f.Error, m.ErrorGroup) && f.Trashed == (m.TrashedAt != 0) &&
		m.CreatedAt >= f.Since && (f.Until == 0 || m.CreatedAt < f.Until) && m.UpdatedAt >= f.UpdatedSince
}

func TestEveryQueryPlanMatchesAFullScan(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		store, err := eventstore.Open(t.Context(), eventstore.Options{Location: location, Views: projections.Migrations, Logger: slog.New(slog.DiscardHandler)})
		require.NoError(t, err)
		defer store.Close()
		random := rand.New(rand.NewPCG(3, 4))
		messages, words := fillStore(t, store, random)
		view, err := state.Read(store.Reader(t.Context()))
		require.NoError(t, err)
		all, err := newQueryPlan(view, MessageFilter{})
		require.NoError(t, err)
		require.Greater(t, len(all.buckets), maxUnionBranches)
		for range shortOr(12, 100) {
			f := filterNear(random, messages[random.IntN(len(messages))], messages[random.IntN(len(messages))])
			word := ""
			if random.IntN(2) == 0 {
				word = fmt.Sprint("w", random.IntN(8))
				f.Search, _ = search.Parse(word)
			}
			span := sqldb.Span{Last: math.MaxInt64, Ascending: random.IntN(2) == 0}
			var want []int64
			for _, m := range messages {
				if f.passes(m) && (word == "" || word == words[m.Seq]) {
					want = append(want, m.Seq)
				}
			}
			span.Sort(want)
			require.Equal(t, want, pagesOf(t, view, f, span.Ascending), "%+v %s", f, word)
			if word == "" {
				span, err = narrowByTime(view.Reader(), span, f.Since, f.Until)
				require.NoError(t, err)
				for name, plan := range plansOf(t, view, f) {
					found, err := plan.first(span, 30)
					require.NoError(t, err)
					require.True(t, slices.Equal(want[:min(len(want), 30)], found), "%+v by %s", f, name)
				}
			}
		}
	})
}

func pagesOf(t *testing.T, view *state.State, f MessageFilter, ascending bool) (seqs []int64) {
	t.Helper()
	page := Page{Limit: 170, Ascending: ascending}
	for {
		messages, err := Messages(view, f, page)
		require.NoError(t, err)
		for _, m := range messages {
			seqs = append(seqs, m.Seq)
		}
		if len(messages) < page.Limit {
			return seqs
		}
		page.After = seqs[len(seqs)-1]
	}
}

// plansOf returns each plan that a filter could be given, since some are chosen only in a large store.
func plansOf(t *testing.T, view *state.State, f MessageFilter) map[string]queryPlan {
	t.Helper()
	chosen, err := newQueryPlan(view, f)
	require.NoError(t, err)
	plan := *chosen
	plan.index = nil
	plan.allBuckets = false
	plans := map[string]queryPlan{"buckets": plan}
	for i, indexed := range plan.indexed {
		plan.index = &plan.indexed[i]
		plans[indexed[0].column] = plan
	}
	if f.UpdatedSince != 0 {
		before, err := eventstore.PositionBefore(view.Reader(), f.UpdatedSince)
		require.NoError(t, err)
		plan.changed = &sqldb.Span{First: before + 1, Last: math.MaxInt64}
		plans["events"] = plan
	}
	return plans
}
