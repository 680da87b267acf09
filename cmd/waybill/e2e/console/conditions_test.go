package console_test

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill"
	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/app/queries"
)

func TestOfSeveralWritesWithOneTagOnlyOneIsTaken(t *testing.T) {
	for name, store := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(name, func(t *testing.T) {
			d := desk{&browser{t: t}, testenv.Start(t, store(t), office, steps).As("ben-token")}
			id := d.failed("", "A", "no")
			d.ben.Do(http.MethodPost, "endpoints", `{"name": "crm", "url": "http://127.0.0.1:9/a", "activations": []}`).Is(http.StatusCreated)
			d.ben.Do(http.MethodPost, "subscribers", `{"name": "acme", "queues": ["Orders"]}`).Is(http.StatusCreated)
			for _, write := range []struct{ thing, method, action, body string }{
				{"messages/" + id, http.MethodPut, "/content", `{"order": "A"}`},
				{"messages/" + id, http.MethodPost, "/replay", ""},
				{"queues/Labels", http.MethodPatch, "", `{"tasks": 2}`},
				{"types/Label", http.MethodPatch, "", `{"active": false}`},
				{"endpoints/crm", http.MethodPatch, "", `{"timeout": "7s"}`},
				{"endpoints/crm", http.MethodPost, "/rotate-secret", ""},
				{"subscribers/acme", http.MethodPost, "/rotate-token", ""},
			} {
				tag := testenv.Get[struct{ ETag string }](d.ben, write.thing).ETag
				var stale atomic.Int32
				var writers sync.WaitGroup
				for range 4 {
					writers.Go(func() {
						response, err := d.ben.Try(write.method, write.thing+write.action, write.body, "If-Match", tag)
						if assert.NoError(t, err) && response.Status == http.StatusPreconditionFailed {
							stale.Add(1)
						}
					})
				}
				writers.Wait()
				assert.EqualValues(t, 3, stale.Load(), write)
			}

			assert.Len(t, d.ben.Events("type=message.edited&actor=BEN"), 1)
			assert.Empty(t, d.ben.Events("actor=b_n"))
		})
	}
}

func TestTheOverviewCountsAQueueThatHasLeftTheConfig(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	store := storetest.SQLite(t)
	node := testenv.Start(t, store, shop, steps)
	node.Await(node.SendObject(step("A", "")), "Processed")
	node.Await(node.SendObject(step("B", "no")), "Failed")
	waiting := node.SendObject(step("B", ""))
	node.Stop()

	idle := testenv.Handle("Other", func(context.Context, *waybill.Message) error { return nil })
	api := testenv.Start(t, store, "queues: {New: {}}\ntypes: {Other: {queues: [New]}}", idle).In(t)
	require.Len(t, testenv.All[queries.Queue](api, "queues"), 1)
	b.open(api.URL)
	assert.Equal(t, []string{"1", "1", "1"}, evaluate[[]string](b, `[...document.querySelectorAll('.tiles b')].slice(0, 3).map(total => total.innerText)`))
	b.sees("#attention", "The queue Orders is no longer in the config. It has 1 Queued, 1 Failed and 1 Processed")
	b.sees(`.tiles [href="/messages/`+waiting+`"]`, "Oldest waiting")
	b.click("#attention .callout a")
	b.until(`document.querySelectorAll('#list tbody tr').length === 3`)
}
