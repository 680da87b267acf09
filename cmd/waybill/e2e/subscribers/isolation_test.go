package subscribers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/notify"
)

// rivals are two subscribers of one queue, each for its own company.
type rivals struct{ admin, acme, globex *testenv.API }

func TestRivalsLearnNothingOfEachOther(t *testing.T) {
	storetest.Each(t, func(t *testing.T, store string) {
		admin := start(t, store)
		subscribe(admin, "bystander", `"queues": ["Payroll"]`)
		acme := subscribe(admin, "acme", `"queues": ["Orders"], "companies": ["USMF"]`)
		globex := subscribe(admin, "globex", `"queues": ["Orders"], "companies": ["DEMF"], "content": false`)
		for _, part := range []struct {
			name string
			try  func(*testing.T, rivals)
		}{
			{"names and deliveries", seeOnlyTheirOwn}, {"errors", getErrorsThatTellNothing}, {"operational events", hearOnlyOfTheirOwnEndpoints},
			{"a narrower scope", loseWhatLeavesTheScope}, {"a name that is used again", inheritNothing},
		} {
			if !t.Run(part.name, func(t *testing.T) { part.try(t, rivals{admin.In(t), acme.In(t), globex.In(t)}) }) {
				return
			}
		}
		admin.MustRun("verify", "--store", store)
	})
}

func seeOnlyTheirOwn(t *testing.T, r rivals) {
	for _, owner := range []*testenv.API{r.admin, r.acme, r.globex} {
		assert.Equal(t, "hook", create(owner, "hook", pulled).Name)
	}
	create(r.acme, "second", pulled+`, "activations": [{"states": ["Failed"], "filters": [{"not": {"exact": {"company": "USMF"}}}]}, {"states": ["Failed"]}]`)
	ours := process(r.admin, "Orders", "Order", "usmf", "our bad order")
	theirs := process(r.admin, "Orders", "Order", "DEMF", "their bad order")
	process(r.admin, "Payroll", "Invoice", "USMF", "salary")
	process(r.admin, "Orders", "Order", "", "of no company")

	var names []string
	for _, e := range testenv.All[queries.Endpoint](r.admin, "endpoints") {
		names = append(names, e.Name)
	}
	assert.Equal(t, []string{"acme~hook", "acme~second", "globex~hook", "hook"}, names)
	assert.Len(t, testenv.All[queries.Activation](r.globex, "activations"), 1)

	got := pull(r.acme, "hook")
	require.Len(t, got, 1)
	assert.Equal(t, "our bad order", got[0].Data.MessageContent)
	assert.Contains(t, r.acme.Do(http.MethodGet, strings.TrimPrefix(got[0].Data.PageURL, r.acme.URL), "").Is(http.StatusOK).Body, ours)
	bare := r.globex.Do(http.MethodGet, "endpoints/hook/events", "").Is(http.StatusOK).Body
	assert.Contains(t, bare, theirs)
	assert.NotContains(t, bare, "their bad order", "neither as content nor in the infolog")

	// A page of one crosses from one endpoint to the next at the same position.
	first := testenv.Get[queries.List[queries.Delivery]](r.acme, "deliveries?limit=1")
	second := testenv.Get[queries.List[queries.Delivery]](r.acme, "deliveries?limit=1&cursor="+*first.Next)
	assert.Equal(t, "second hook", first.Items[0].Endpoint+" "+second.Items[0].Endpoint)
	assert.Nil(t, second.Next)
	assert.Equal(t, 1, testenv.Read[notify.Replayed](r.acme.Post("endpoints/hook/replay", `{"after": 0, "dry_run": true}`)).Deliveries)
	assert.Equal(t, 4, testenv.Read[notify.Replayed](r.admin.Post("endpoints/hook/replay", `{"after": 0, "dry_run": true}`)).Deliveries)
	assert.Empty(t, r.admin.Events("type=endpoint.replayed,delivery.requested"))
}

func getErrorsThatTellNothing(t *testing.T, r rivals) {
	theirs := r.admin.Deliveries("endpoint=globex~hook")[0]
	activation := testenv.All[queries.Activation](r.globex, "activations")[0].ID
	position, _, _ := strings.Cut(theirs.ID, "-")
	for _, c := range []struct{ method, path, body, real, absent string }{
		{"GET", "endpoints/%", "", "globex~hook", "nobody~hook"},
		{"POST", "endpoints/%/pause", "", "globex~hook", "nobody~hook"},
		{"GET", "endpoints/%/events", "", "globex~hook", "nobody~hook"},
		{"POST", "endpoints/%/fail-pending", "", "globex~hook", "nobody~hook"},
		{"POST", "endpoints/%/resend-failed", `{"dry_run": true}`, "globex~hook", "nobody~hook"},
		{"POST", "endpoints/%/fail-pending", `{"dry_run": true}`, "globex~hook", "nobody~hook"},
		{"POST", "endpoints/%/activations", `{"activations": [{}]}`, "globex~hook", "nobody~hook"},
		{"DELETE", "endpoints/%", "", "globex~hook", "nobody~hook"},
		{"POST", "endpoints", `{"name": "%", "kind": "pull"}`, "globex~more", "nobody~more"},
		{"GET", "activations?endpoint=%", "", "globex~hook", "nobody~hook"},
		{"DELETE", "activations/%", "", activation, "987654"},
		{"POST", "activations", `{"endpoint": "hook", "queues": ["%"]}`, "Payroll", "Payrole"},
		{"POST", "activations", `{"endpoint": "hook", "types": ["%"]}`, "Payslip", "Payslit"},
		{"POST", "activations", `{"endpoint": "hook", "company": "%"}`, "DEMF", "DKMF"},
		{"GET", "deliveries/%", "", theirs.ID, "987654-nobody~hook"},
		{"GET", "deliveries/%-hook/payload", "", position, "987654"},
		{"POST", "deliveries/%-hook/resend", "", position, "987654"},
		{"GET", "deliveries?endpoint=%", "", "globex~hook", "nobody~hook"},
		{"GET", "deliveries?queue=%", "", "Payroll", "Payrole"},
		{"GET", "deliveries?message=%", "", string(theirs.MessageID), "000000zzzz0000000000"},
	} {
		ask := func(name string) string {
			answer := r.acme.Do(c.method, strings.ReplaceAll(c.path, "%", name), strings.ReplaceAll(c.body, "%", name))
			return http.StatusText(answer.Status) + strings.ReplaceAll(answer.Body, name, "%")
		}
		absent := ask(c.absent)
		assert.Equal(t, absent, ask(c.real), c.path)
		assert.NotRegexp(t, "Payroll|Payslip|DEMF|globex|acme~", absent, c.path)
	}
	assert.Equal(t, "active", testenv.Get[queries.Endpoint](r.globex, "endpoints/hook").State)
	for _, path := range []string{"flow-options/queues", "flow-options/types", "scope", "/endpoints", "/endpoints/hook", "/deliveries", "/business-events"} {
		assert.NotRegexp(t, "Payroll|Payslip|DEMF|globex|bystander|acme~", r.acme.Do(http.MethodGet, path, "").Is(http.StatusOK).Body, path)
	}
}

func hearOnlyOfTheirOwnEndpoints(t *testing.T, r rivals) {
	r.acme.Do(http.MethodPost, "activations", `{"endpoint": "hook", "event": "waybill.queue.stalled"}`).Refused(http.StatusUnprocessableEntity, "invalid_field", "event")
	gone := testenv.NewReceiver(t, func(w http.ResponseWriter, _ testenv.Call) { w.WriteHeader(http.StatusGone) })
	owners := []*testenv.API{r.admin, r.acme, r.globex}
	for _, owner := range owners {
		create(owner, "watch", pulled+`, "activations": [{"event": "waybill.endpoint.disabled"}]`)
	}
	for _, owner := range owners {
		create(owner, "gone", at(gone)+`, "activations": []`)
		owner.Post("endpoints/gone/test", "")
	}
	assert.Len(t, pull(r.admin, "watch"), 3)
	heard := pull(r.acme, "watch")
	require.Len(t, heard, 1)
	assert.Equal(t, "gone gone", heard[0].Subject+" "+heard[0].Data.Endpoint)
}

func loseWhatLeavesTheScope(t *testing.T, r rivals) {
	invoice := process(r.admin, "Orders", "Invoice", "USMF", "an invoice")
	order := r.acme.Deliveries("endpoint=hook")[0]
	r.admin.Do(http.MethodPatch, "subscribers/acme", `{"types": ["Invoice"], "content": false}`).Is(http.StatusOK)

	left := pull(r.acme, "hook")
	require.Len(t, left, 1)
	assert.Equal(t, invoice, left[0].Subject)
	assert.Empty(t, left[0].Data.MessageContent)
	lost := testenv.Get[queries.Delivery](r.acme, "deliveries/"+order.ID)
	assert.Equal(t, "Failed", string(lost.State))
	assert.True(t, lost.OutOfScope)
	assert.Empty(t, lost.MessageID)
	r.acme.Do(http.MethodGet, "deliveries/"+order.ID+"/payload", "").Refused(http.StatusForbidden, "out_of_scope")
	r.acme.Do(http.MethodPost, "deliveries/"+order.ID+"/resend", "").Refused(http.StatusForbidden, "out_of_scope")
	r.admin.Do(http.MethodPost, "deliveries/"+strings.Replace(order.ID, "-", "-acme~", 1)+"/resend", "").Refused(http.StatusForbidden, "out_of_scope")
	assert.JSONEq(t, `{"deliveries": 0}`, r.acme.Post("endpoints/hook/resend-failed", "").Body)
	assert.NotContains(t, testenv.Get[queries.Endpoint](r.acme, "endpoints/hook").Actions, "resend-failed")
	counted := r.acme.Post("endpoints/hook/resend-failed", `{"dry_run": true}`)
	assert.Contains(t, counted.Body, `"deliveries":0`)
	replayed := r.acme.Post("endpoints/hook/replay", `{"after": 0, "dry_run": true}`)

	// What the wider scope lets in was not counted.
	r.admin.Do(http.MethodPatch, "subscribers/acme", `{"types": null}`).Is(http.StatusOK)
	selection := func(dryRun *testenv.Response) string {
		return `"selection": ` + testenv.Quote(testenv.Read[struct{ Selection string }](dryRun).Selection)
	}
	r.acme.Do(http.MethodPost, "endpoints/hook/resend-failed", "{"+selection(counted)+"}").Refused(http.StatusPreconditionFailed, "stale", "types")
	r.acme.Do(http.MethodPost, "endpoints/hook/replay", `{"after": 0, `+selection(replayed)+"}").Refused(http.StatusPreconditionFailed, "stale", "types")
	assert.Contains(t, testenv.Get[queries.Endpoint](r.acme, "endpoints/hook").Actions, "resend-failed")
	assert.Contains(t, r.acme.Post("endpoints/hook/resend-failed", `{"dry_run": true}`).Body, `"deliveries":1`)
	assert.Len(t, r.acme.Deliveries("endpoint=hook&since=2001-01-01"), 2)
	assert.Empty(t, r.acme.Deliveries("endpoint=hook&since=2999-01-01"))
	assert.JSONEq(t, `{"deliveries": 1}`, r.acme.Post("endpoints/hook/resend-failed", "").Body)
}

func inheritNothing(t *testing.T, r rivals) {
	old := r.acme.Deliveries("endpoint=hook")[0]
	r.admin.Do(http.MethodDelete, "subscribers/acme", "").Is(http.StatusNoContent)
	r.acme.Do(http.MethodGet, "endpoints", "").Refused(http.StatusUnauthorized, "invalid_token")
	assert.Len(t, r.admin.Deliveries("endpoint=acme~hook&state=Failed"), 2)

	other := subscribe(r.admin, "acme", `"queues": ["Orders"]`)
	assert.Empty(t, testenv.All[queries.Endpoint](other, "endpoints"))
	assert.Empty(t, other.Deliveries("endpoint=hook"))
	assert.Zero(t, create(other, "hook", pulled).Deliveries)
	assert.Empty(t, other.Deliveries(""))
	other.Do(http.MethodGet, "deliveries/"+old.ID, "").Refused(http.StatusNotFound, "delivery_not_found")
	assert.JSONEq(t, `{"deliveries": 0}`, other.Post("endpoints/hook/resend-failed", "").Body)
}
