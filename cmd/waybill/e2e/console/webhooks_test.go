package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/app/queries"
)

const partners = `
queues: {Orders: {retry: {attempts: 1}, on_failure: continue}, Returns: {}, Payroll: {}}
types:
  Step: {label: Order step, queues: [Orders], key: [order]}
  Refund: {queues: [Returns], handler: {noop: {}}}
  Payslip: {queues: [Payroll], handler: {noop: {}}}
egress: {allow: [127.0.0.1/32]}
access: [{name: ops, token: ops, admin: true}]
`

// paste puts text in a field at once, and opens the parts that it is folded away in.
func (b *browser) paste(selector, text string) {
	b.t.Helper()
	b.until(ready+` && (e => {
		for (let d = e.closest('details'); d; d = d.parentElement.closest('details')) d.open = true;
		if (e.disabled || !e.checkVisibility()) return false;
		e.value = %q;
		return e.dispatchEvent(new Event('change', {bubbles: true}));
	})(document.querySelector(%q))`, text, selector)
}

// copyShown reads the value in the dialog, and closes that.
func (b *browser) copyShown(title string) string {
	b.t.Helper()
	b.sees("dialog[open]", title)
	value := evaluate[string](b, `document.querySelector('#dialog-value').textContent`)
	b.click("#dialog-copy")
	b.sees("#dialog-copy", "Copied")
	b.click("#dialog-yes")
	return value
}

// portal is a subscriber in its browser, with its receiver.
type portal struct {
	*browser
	admin, own *testenv.API
	receiver   *testenv.Receiver
	status     *atomic.Int32
}

func TestASubscriberWorksThroughItsPortal(t *testing.T) {
	status := &atomic.Int32{}
	status.Store(http.StatusOK)
	receiver := testenv.NewReceiver(t, func(w http.ResponseWriter, _ testenv.Call) { w.WriteHeader(int(status.Load())) })
	p := &portal{browser: newBrowser(t), admin: testenv.Start(t, storetest.SQLite(t), partners, steps).As("ops"), receiver: receiver, status: status}
	p.getInvited()
	p.lookAround()
	p.addAnEndpoint()
	p.retryAndReplay()
	p.changeTheSettings()
	p.rotateTwice()
	p.changeTheKind()
	p.checkDownloads()
}

func (p *portal) hook() queries.Endpoint {
	return testenv.Get[queries.Endpoint](p.own, "endpoints/hook")
}

func (p *portal) getInvited() {
	p.open(p.admin.URL + "/subscribers")
	p.paste("[name=token]", "ops")
	p.click("button")
	p.paste("#add-subscriber [name=name]", "acme")
	p.click("#add-subscriber button")
	p.sees("#add-subscriber [data-fault]", "Tick at least one queue.")
	p.click("#add-subscriber [value=Orders]")
	p.click("#add-subscriber [value=Returns]")
	p.look("subscribers")
	p.click("#add-subscriber button")
	p.own = p.admin.As(p.copyShown("shown only once"))

	p.sees("#scope", "Orders, Returns")
	p.paste("#change [name=companies]", "USMF;DEMF\tFRRT")
	p.click("#change button")
	p.confirm("Save?")
	p.sees("#scope", "USMF, DEMF, FRRT")
	p.look("subscriber")
	p.click("#portal-link")
	p.open(p.copyShown("The portal link"))
	assert.Equal(p.t, []string{"Endpoints", "Deliveries", "Catalog"}, evaluate[[]string](p.browser, `[...document.querySelectorAll('#menu a')].map(a => a.textContent)`))
	assert.NotRegexp(p.t, "Payroll|Payslip|>mail<", evaluate[string](p.browser, "document.documentElement.outerHTML"))
}

func (p *portal) lookAround() {
	for _, name := range []string{"deliveries", "business-events"} {
		p.open(p.admin.URL + "/" + name)
		p.look("portal-" + name)
	}
	p.open(p.admin.URL + "/endpoints")
}

func (p *portal) addAnEndpoint() {
	p.paste("#add-endpoint [name=name]", "hook")
	p.paste("#add-endpoint [name=url]", " "+p.receiver.URL+" ")
	p.paste("#add-endpoint [name=companies]", "USMF, demf")
	p.paste("#add-endpoint [name=max_content]", "none")
	p.click("#add-endpoint [value=Processed]")
	p.look("portal")
	p.paste("#add-endpoint [name=bearer]", "Bearer abc")
	p.paste("#add-endpoint [name=headers]", "X-Team: orders\n")
	p.paste("#add-endpoint [name='retry.delays']", "1h")
	p.click("#add-endpoint .primary")
	require.Contains(p.t, p.copyShown("shown only once"), "whsec_")
	p.sees("h1", "hook")

	overview := open(p.admin, "/").part("endpoints").text()
	assert.Contains(p.t, overview, "Subscribers have 1 active endpoint")
	assert.NotContains(p.t, overview, "Nobody is told")

	// It has never had any other activation.
	var chosen []string
	for _, e := range p.admin.Events("type=activation.created") {
		var a domain.Activation
		require.NoError(p.t, json.Unmarshal(e.Data, &a))
		chosen = append(chosen, fmt.Sprint(a.States, a.Company))
	}
	assert.Equal(p.t, []string{"[Failed]USMF", "[Failed]DEMF"}, chosen)
}

func (p *portal) retryAndReplay() {
	p.status.Store(http.StatusBadGateway)
	p.admin.SendObject(`{"type": "Step", "content": {"order": 1, "error": "bin B7 is empty"}, "source": {"company": "DEMF"}}`)
	first := p.receiver.Await(1)[0]
	assert.Equal(p.t, "Bearer abc", first.Header.Get("Authorization"))
	assert.Equal(p.t, "orders", first.Header.Get("X-Team"))
	assert.Contains(p.t, first.Body, `"MessageContentOmitted":true`)
	p.sees("#latest", "HTTP 502")
	p.status.Store(http.StatusOK)
	p.click("#retry")
	p.sees("#toast", "Tried again now: 1.")
	p.sees("#latest", "Delivered")

	p.paste("#replay [name=since]", "0026-03-01T00:00:00")
	assert.False(p.t, evaluate[bool](p.browser, `document.querySelector('#replay').checkValidity()`))
	p.paste("#replay [name=since]", "2020-03-01T00:00:00")
	p.click("#replay button")
	p.sees("dialog[open]", "Events that its activations match: 1.")
	assert.Empty(p.t, p.admin.Events("type=endpoint.replayed"))
	p.click("#dialog-yes")
	p.receiver.Await(3)
}

func (p *portal) changeTheSettings() {
	p.own.Do(http.MethodPatch, "endpoints/hook", `{"timeout": "7s"}`).Is(http.StatusOK)
	p.until(`document.querySelector('#change [name=timeout]').value === '7s'`)
	p.paste("#change [name=mode]", "binary")
	p.paste("#change [name=template]", `{"who": "{BusinessEventLegalEntity}", "n": 12345678901234567890}`)
	p.paste("#change [name=concurrency]", "2")
	p.paste("#change [name=bearer]", "")
	p.click("#change [data-clears=bearer]")
	p.look("portal-settings")
	p.click("#change .primary")
	p.sees("#settings", "a template")
	changed := p.hook()
	assert.Equal(p.t, "binary 2 7s [] [X-Team]", fmt.Sprint(changed.Mode, " ", changed.Concurrency, changed.Timeout, changed.Credentials, changed.HeaderNames))

	p.click("#preview")
	p.sees("#request", `{"who":"USMF","n":12345678901234567890}`)
}

func (p *portal) rotateTwice() {
	for range 2 {
		p.click("#rotate button")
		p.confirm("Rotate the secret?")
		p.copyShown("shown only once")
		p.sees("#overlap", "an old one signs too")
		p.until(`document.querySelector('#try-events').dataset.etag === %q`, p.hook().ETag)
	}
	p.look("portal-endpoint")
	p.click("#test")
	p.sees("#attempts", "HTTP 200")
	assert.Len(p.t, strings.Fields(p.receiver.Await(4)[3].Header.Get("Webhook-Signature")), 3)
}

func (p *portal) changeTheKind() {
	save := func(kind, shown string, fields ...string) {
		p.open(p.admin.URL + "/endpoints/hook")
		p.paste("#change [name=kind]", kind)
		for i := 0; i < len(fields); i += 2 {
			p.paste("#change [name="+fields[i]+"]", fields[i+1])
		}
		p.click("#change .primary")
		p.sees("#settings", shown)
	}
	save("slack", "every 5m", "digest", "5m")
	save("pull", "pull")
	p.look("portal-pull")
	save("https", "of up to 50", "url", p.receiver.URL, "batch", "50")
	assert.Empty(p.t, p.hook().Template)
}

// checkDownloads validates a payload, in either mode, with the schema that its page links to.
func (p *portal) checkDownloads() {
	id := testenv.All[queries.Delivery](p.own, "deliveries?order=asc")[0].ID
	p.open(p.admin.URL + "/deliveries/" + id)
	p.look("portal-delivery")
	follow := func(link string) *testenv.Response {
		return p.own.Do(http.MethodGet, evaluate[string](p.browser, `document.querySelector(%q).getAttribute('href')`, link), "").Is(http.StatusOK)
	}
	schema, err := jsonschema.CompileString("schema.json", follow("#schema").Body)
	require.NoError(p.t, err)
	for _, mode := range []string{"structured", "binary"} {
		p.own.Do(http.MethodPatch, "endpoints/hook", `{"batch": null, "mode": "`+mode+`"}`).Is(http.StatusOK)
		download := follow("#download")
		assert.Equal(p.t, "attachment; filename="+id+".json", download.Header.Get("Content-Disposition"))
		require.NoError(p.t, schema.Validate(testenv.Read[any](download)), mode)
		download.Body = strings.Replace(download.Body, `"MessageAttempt":1`, `"MessageAttempt":"one"`, 1)
		require.Error(p.t, schema.Validate(testenv.Read[any](download)), mode)
	}
}
