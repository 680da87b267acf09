package console_test

import (
	"fmt"
	"net/http"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/queries"
)

func (d desk) seeOnlyWhatWorks() {
	expiry := time.Now().Add(time.Second)
	expired := d.failed(fmt.Sprintf(`"expires_at": %q, `, expiry.Format(time.RFC3339Nano)), "expiring", "no")

	d.ben.Post("queues/Orders/pause", "")
	d.visit("/queues/Orders")
	d.sees("#resume", "Resume")
	d.lacks("#run, #pause")

	// The two run in one bundle, which releases the second when the first fails.
	held := d.ben.SendBatch(step("held", "no"), step("held", ""))
	d.ben.Post("queues/Orders/resume", "")
	d.ben.Await(held[0], "Failed")
	d.visit("/messages/" + held[1])
	d.sees("#cancel", "Cancel")
	d.lacks("#process")
	d.sees("#bundle [aria-current]", "Released")

	d.visit("/types/" + domain.CancelType("Step"))
	d.sees("h1", "(canceled)")
	d.lacks("#type button, #type [href^='/send']")
	d.visit("/endpoints/declared")
	d.sees("#pause", "Pause")
	d.lacks("#rotate, #activate, #change, #delete")

	pdf := testenv.Read[queries.Message](d.ben.Do(http.MethodPost, "queues/Labels/messages?type=Label", "%PDF-1.7\x00\xff", "Content-Type", "application/pdf"))
	d.ben.Claim("Labels", "{}")
	d.visit("/messages/" + string(pdf.ID))
	d.click("#cancel")
	d.confirm("their answer will no longer count")
	d.sees("#queue", "Queue again")
	d.lacks("#edit")

	testenv.Until(d.t, "the message has expired", func() bool { return time.Now().After(expiry) })
	d.visit("/messages/" + expired)
	d.sees("#expired", "It expired")
	d.lacks("#process, #queue")
}

func (d desk) readTheRules() {
	id := d.failed(`"queue": "Strict", `, "first", "no")
	d.visit("/messages/" + id)
	d.sees("#why", "It holds its queue")
	d.click("#process")
	d.sees("dialog[open]", "Process now?")
	require.Equal(d.t, "Reason, for the audit log", evaluate[string](d.browser, `document.querySelector('#dialog-reason span').textContent`))
	d.replace("#dialog-reason input", "", "a <b> & c"+kb.Enter)
	d.sees("#toast", "The attempt failed")

	d.visit("/messages?queue=Strict&phrase=first")
	d.sees("#unsearched", "Search is off for Strict")
	d.patch("types/Label", `{"mode": "sync"}`)
	d.visit("/types/Label")
	d.sees("#overrides", "overridden the config: its mode is sync.")
}

func (d desk) searchAndAudit() {
	id := d.failed("", "SO-1542", "the customer is on credit hold")
	d.failed("", "SO-1543", "no")
	const rows = `document.querySelectorAll('#list tbody tr').length`
	d.visit("/")
	d.replace("[type=search]", "", "SO-1542"+kb.Enter)
	d.until(ready+` && location.pathname === '/messages' && %s === 1`, rows)
	d.paste("#match", "q")
	d.click("[data-filters] button")
	d.until(ready+` && location.search === '?q=SO-1542' && %s === 2`, rows)
	for _, typed := range []string{"on credit", " " + id + " "} {
		d.visit("/messages?state=Canceled&key=none")
		evaluate[string](d.browser, `document.querySelector('[name=state]').value = document.querySelector('[name=key]').value = ''`)
		d.replace("#search", "", typed+kb.Enter)
		d.sees("#list tbody", "SO-1542")
	}

	d.visit("/messages/" + id)
	d.click("#cancel")
	d.replace("dialog[open] input", "", "=sold <elsewhere>"+kb.Enter)
	d.sees("#state", "Canceled")
	d.visit("/audit?actor=Anna")
	d.sees("#list .reason", "Reason: =sold <elsewhere>")
	require.NotContains(d.t, evaluate[string](d.browser, `document.querySelector('#list').textContent`), `\u003c`)
	d.paste("[name=key]", "SO-1542")
	d.paste("[name=type]", "message.canceled")
	table := readCSV(d.ben, evaluate[string](d.browser, `(a => a.pathname + a.search)(document.querySelector('#export'))`))
	require.Len(d.t, table, 2)
	require.Equal(d.t, []string{"token:anna", "message.canceled", "Orders", "SO-1542", id, "Step", "'=sold <elsewhere>"}, table[1][2:9])
	require.Contains(d.t, d.ben.Do(http.MethodGet, "events/export?type=message.canceled&message="+id, "").Body, `"messagekey":"SO-1542"`)

	purged := d.ben.SendObject(step("SO-9", ""))
	d.ben.Await(purged, "Processed")
	d.ben.Post("endpoints/declared/fail-pending", "")
	d.ben.Post("messages/"+purged+"/purge", "")
	d.visit("/audit?key=SO-9")
	d.sees("#purged", `waybill archive search --key "SO-9"`)
}

func (d desk) rebuild() {
	d.visit("/nodes")
	d.click(`[data-call$="charts/rebuild"]`)
	d.confirm("Rebuild?")
	d.sees("#toast", "The rebuild of charts has finished.")
}

// signInElsewhere does to the session what another tab would, and then returns to this one. Without a token it signs out.
func (d desk) signInElsewhere(token string) {
	d.t.Helper()
	request := fmt.Sprintf(`fetch('/sign-in', {method: 'POST', body: new URLSearchParams({token: %q})})`, token)
	if token == "" {
		request = `fetch('/sign-out', {method: 'POST', headers: {'X-CSRF-Token': document.body.dataset.csrf}})`
	}
	evaluate[bool](d.browser, `Boolean(%s.then(() => dispatchEvent(new Event('focus'))))`, request)
}

func (d desk) actOnlyWithTheRight() {
	d.failed("", "mine", "no pallet")
	d.failed(`"queue": "Units", `, "theirs", "no pallet")
	d.failed(`"queue": "Units", `, "only theirs", "no forklift")
	d.visit("/types")
	d.signInElsewhere("clerk-token")
	d.sees(".who", "clerk")

	for _, path := range []string{"/dead-letters?queue=Units", "/dead-letters?phrase=forklift", "/messages?queue=Units"} {
		d.visit(path)
		d.sees("#list", "no forklift")
		d.lacks("[data-bulk], [name=id]")
	}
	d.visit("/dead-letters?phrase=pallet")
	d.click("[data-bulk=cancel]")
	d.sees("dialog[open]", "1 message skipped")
	d.confirm("Cancel 1 message?")
	d.sees("#toast", "1 message canceled")
	d.until(`!document.querySelector('[data-bulk]')`)

	// The new message's page would refuse the clerk, so the form stays.
	d.visit("/send?type=Label")
	d.paste("[name=content]", "a label")
	d.click("#send button")
	d.sees("#toast", "was accepted")
	d.sees("h1", "Send a message")

	d.signInElsewhere("anna-token")
	d.sees(".who", "anna")
}

func (d desk) followTheSession() {
	const warns = `!dispatchEvent(new Event('beforeunload', {cancelable: true}))`
	d.visit("/send?type=Step")
	require.False(d.t, evaluate[bool](d.browser, warns))
	d.paste("[name=content]", `{"order": "typed"}`)
	require.True(d.t, evaluate[bool](d.browser, warns))
	d.paste("select[name=type]", "Label")
	d.sees("dialog[open]", "Drop what you have typed?")
	d.click("#dialog-no")
	d.until(`document.querySelector('select[name=type]').value === 'Step'`)

	// Typed text outlasts the session, and can be sent after the next sign-in.
	d.signInElsewhere("")
	d.sees("#session", "Your session has ended.")
	d.lacks(".who, #menu a")
	d.signInElsewhere("anna-token")
	d.until(`!document.querySelector('#session')`)
	d.click("#send button")
	d.sees("h1", "Order step typed")

	d.visit("/types/Step")
	d.signInElsewhere("reader-token")
	d.sees(".who", "reader")
	d.lacks("[href^='/send'], #deactivate")
	d.signInElsewhere("")
	d.sees("h1", "Sign in")
}
