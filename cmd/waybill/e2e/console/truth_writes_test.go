package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/handlers/maintenance/prover"
)

func (d desk) confirmOnlyWhatWasCounted() {
	// The older message fails only after the count, so no limit on the number or the age would keep it out.
	older := d.ben.SendObject(`{"not_before": "2999-01-01T00:00:00Z", ` + step("unseen", "no stock")[1:])
	kept := d.failed("", "seen-1", "no stock")
	taken := d.failed("", "seen-2", "no stock")
	d.visit("/dead-letters?phrase=no+stock")
	d.click("[data-bulk=cancel]")
	d.sees("dialog[open]", "Cancel 2 messages?")
	d.sees("#dialog-list", "Step seen-2")
	d.ben.Post("messages/"+taken+"/cancel", "")
	d.ben.Post("messages/"+older+"/process", "")
	newer := d.failed("", "later", "no stock")
	d.click("#dialog-yes")
	d.sees("#dialog-title", "Some had changed meanwhile")
	d.confirm("You had confirmed 2.")
	d.sees("#toast", "1 message canceled")
	for id, want := range map[string]domain.State{kept: domain.Canceled, older: domain.Failed, newer: domain.Failed} {
		require.Equal(d.t, want, d.ben.Message(id).State)
	}
}

func (d desk) actOnlyOnWhatWasShown() {
	id := d.failed("", "ticked", "no")
	d.visit("/messages?key=ticked&type=Step")
	d.click("[name=id]")
	d.ben.Post("messages/"+id+"/cancel", "")
	d.click("[data-bulk=queue]")
	d.confirm("has changed since it was counted or shown, and is Canceled now")
	d.sees("#list tbody", "Canceled")
	d.click("[name=id]")
	d.until(`[...document.querySelectorAll('[data-bulk]:enabled')].map(button => button.dataset.bulk).join() === 'queue,trash,erase'`)
}

func (d desk) eraseOnlyWhatWasCounted() {
	older := d.ben.SendObject(`{"not_before": "2999-01-01T00:00:00Z", ` + step("other person", "unknown Erika")[1:])
	d.failed("", "person", "unknown Erika")
	d.visit("/messages?state=Failed&phrase=unknown+Erika")
	d.click("#select-matching")
	d.click("[data-bulk=erase]")
	d.sees("dialog[open]", "Erase 1 message?")
	d.ben.Post("messages/"+older+"/process", "")
	d.replace("#dialog-reason input", "", "request 17"+kb.Enter)
	d.confirm("Some is left")
	d.sees("#toast", "1 message erased.")
	require.Equal(d.t, domain.Failed, d.ben.Message(older).State)
}

func (d desk) countWholeUnits() {
	member := func(failure string) string { return `{"queue": "Units", ` + step("unit", failure)[1:] }
	ids := d.ben.SendBatch(member(""), member("no"), member(""))
	d.ben.Await(ids[2], "Failed")
	for _, round := range [][3]string{{"process", "Process 3 messages?", "3 messages attempted: 3 Failed."}, {"cancel", "Cancel 3 messages?", "3 messages canceled."}} {
		d.visit("/messages?queue=Units")
		d.click(`[name=id][value="` + ids[1] + `"]`)
		d.click("[data-bulk=" + round[0] + "]")
		d.sees("dialog[open]", "includes 2 messages that you did not select")
		d.confirm(round[1])
		d.sees("#toast", round[2])
	}
}

func (d desk) editAfterACancel() {
	id := d.failed("", "edited", "typo")
	d.visit("/messages/" + id + "/edit")
	d.replace("#content", "typo", kb.Backspace)
	d.ben.Post("messages/"+id+"/cancel", "")
	testenv.Until(d.t, "its on_cancel has run", func() bool { return d.ben.Message(id).OvertakenBy != "" })
	d.click("#save-and-queue")
	d.confirm("out of order")
	d.sees("[data-fault]", "it is Canceled now")
	m := d.ben.Message(id)
	require.Equal(d.t, []any{domain.Canceled, 1}, []any{m.State, m.Revision})

	d.visit("/messages/" + id)
	d.click("#queue")
	d.sees("dialog[open]", "Queue again?")
	d.ben.Do(http.MethodPut, "messages/"+id+"/content", `{"order": "edited"}`).Is(http.StatusOK)
	d.click("#dialog-yes")
	d.confirm("token:ben has saved revision 2")
	d.sees("#timeline", "revision 2")
	require.Equal(d.t, domain.Canceled, d.ben.Message(id).State)
}

func (d desk) saveAfterAColleague() {
	d.ben.Do(http.MethodPost, "endpoints", `{"name": "crm", "url": "http://127.0.0.1:9/a", "activations": []}`).Is(http.StatusCreated)
	d.visit("/endpoints/crm")
	d.paste("#change [name=timeout]", "7s")
	d.patch("endpoints/crm", `{"url": "http://127.0.0.1:9/b"}`)
	d.click("#change button")
	d.sees("#change [data-fault]", "with a new url")
	require.NotEqual(d.t, domain.Duration(7*time.Second), testenv.Get[queries.Endpoint](d.ben, "endpoints/crm").Timeout)

	// A form that nobody has typed in follows the change, and then saves.
	d.visit("/endpoints/crm")
	d.patch("endpoints/crm", `{"concurrency": 3}`)
	d.until(`document.querySelector('#change [name=concurrency]').value === '3'`)
	d.paste("#change [name=timeout]", "7s")
	d.click("#change button")
	d.sees("#settings", "7s")

	d.ben.Do(http.MethodPost, "subscribers", `{"name": "acme", "queues": ["Orders"]}`).Is(http.StatusCreated)
	d.visit("/subscribers/acme")
	d.click("#change [value=Units]")
	d.patch("subscribers/acme", `{"queues": ["Labels"]}`)
	d.click("#change button")
	d.confirm("Save?")
	d.sees("#change [data-fault]", "its queues, types or companies are others")

	d.visit("/queues/Labels")
	d.paste("[name=tasks]", "1")
	d.patch("queues/Labels", `{"tasks": 5}`)
	d.click("#set-tasks")
	d.confirm("its tasks are set to 5")
	d.visit("/queues/Labels")
	d.replace("[name=tasks]", "", "1"+kb.Enter)
	d.sees("#toast", "It has 1 task now.")
}

func (d desk) giveUpOnlyWhatWasCounted() {
	d.ben.Do(http.MethodPost, "endpoints", `{"name": "reader", "kind": "pull", "activations": [{"states": ["Failed"]}]}`).Is(http.StatusCreated)
	d.failed("", "counted", "no")
	d.visit("/endpoints/reader")
	d.click("#fail-pending")
	d.sees("dialog[open]", "Pending deliveries: 1.")
	d.failed("", "uncounted", "no")
	d.click("#dialog-yes")
	d.sees("#toast", "Now Failed: 1.")
	require.Equal(d.t, domain.DeliveryCounts{Pending: 1, Failed: 1}, testenv.Get[queries.Endpoint](d.ben, "endpoints/reader").Deliveries)

	d.click("#resend-failed")
	d.sees("dialog[open]", "Failed deliveries: 1.")
	d.ben.Post("endpoints/reader/fail-pending", "")
	d.click("#dialog-yes")
	d.sees("#toast", "Pending again: 1.")
	require.Equal(d.t, domain.DeliveryCounts{Pending: 1, Failed: 1}, testenv.Get[queries.Endpoint](d.ben, "endpoints/reader").Deliveries)
}

// The first answer is lost on its way, so only the idempotency key can keep the second click from sending again.
func (d desk) sendTwice() {
	d.visit("/send?type=Step")
	d.paste("[name=content]", `{"order": "twice"}`)
	evaluate[bool](d.browser, `(real => Boolean(window.fetch = async (url, options) => {
		const response = await real(url, options);
		if (options?.method !== 'POST') return response;
		window.fetch = real;
		throw new TypeError('lost');
	}))(window.fetch.bind(window))`)
	d.click("#send button")
	d.sees("[data-fault]", "not known whether this was done")
	d.click("#send button")
	d.sees("#toast", "Nothing was sent twice.")
	require.Len(d.t, d.ben.IDs("key=twice"), 1)
}

func (d desk) keepTheSchedule() {
	due := time.Now().Add(17 * domain.Day).UTC().Truncate(time.Second)
	id := d.ben.SendObject(fmt.Sprintf(`{"not_before": %q, `, due.Format(time.RFC3339)) + step("scheduled", "")[1:])
	// A schedule that was kept once can be kept again.
	for range 2 {
		d.ben.Post("messages/"+id+"/cancel", "")
		d.visit("/messages/" + id)
		d.sees("#schedule", "It was scheduled for")
		d.click("#queue")
		d.confirm("Keep the schedule")
		d.sees("#toast", "It is scheduled for later.")
		require.Equal(d.t, domain.TimeOf(due), d.ben.Message(id).Waiting.Until)
	}

	d.ben.Post("messages/"+id+"/cancel", "")
	d.visit("/messages/" + id + "/edit")
	d.replace("#content", "scheduled", "moved")
	d.click("#save")
	d.confirm("can run at once")
	d.sees("h1", "moved")
	d.visit("/messages/" + id)
	d.click("#queue")
	d.sees("dialog[open]", "both will run")
	d.click("#dialog-option input")
	d.click("#dialog-yes")
	d.sees("#state", "Processed")
	require.Equal(d.t, 2, strings.Count(d.ben.Do(http.MethodGet, "events?type=message.requeued&message="+id, "").Body, "not_before"))
}

func (d desk) changeTheKeyAfterAColleague() {
	d.visit("/proofs")
	d.lacks("#overlap, [data-confirm*='at once']")
	key := testenv.Read[prover.CheckpointKey](d.ben.Post("log/rotate-key", ""))
	d.click("#rotate-key")
	d.confirm("Change the key?")
	d.sees("dialog[open]", "it has a new key")
	d.confirm("Reload the page.")
	require.Len(d.t, d.ben.Events("type=log.key_rotated"), 1)

	d.visit("/proofs")
	d.seesTime("#overlap time", key.PreviousUntil)
	d.click("#rotate-key")
	d.sees("dialog[open]", "the key before the present one stops signing at once")
	d.click("#dialog-no")
	d.ben.Post("log/rotate-key", `{"overlap": "0s"}`)
	d.visit("/proofs")
	d.lacks("#overlap, [data-confirm*='at once']")
}

func (d desk) processBehindAFailure() {
	d.failed("", "twins", "no")
	d.ben.SendObject(step("twins", ""))
	d.visit("/messages?key=twins")
	d.click("#select-page")
	d.click("[data-bulk=process]")
	d.confirm("Process 2 messages?")
	d.sees("#dialog-title", "1 message attempted, not 2")
	d.confirm("holds this key")
	d.sees("#toast", "1 message attempted: 1 Failed; 1 skipped.")
}

func (d desk) eraseAfterAnEdit() {
	id := d.failed("", "corrected", "no")
	d.visit("/messages/" + id)
	d.click("#erase")
	d.sees("dialog[open]", "Erase 1 message?")
	d.ben.Do(http.MethodPut, "messages/"+id+"/content", `{"order": "corrected"}`).Is(http.StatusOK)
	d.replace("#dialog-reason input", "", "request 17"+kb.Enter)
	d.confirm("has changed since it was counted or shown")
	d.sees("#timeline", "revision 2")

	d.click("#erase")
	d.sees("dialog[open]", "Erase 1 message?")
	d.replace("#dialog-reason input", "", "request 17"+kb.Enter)
	d.sees("#toast", "1 message erased.")
}

func (d desk) keepTheLineEnds() {
	for _, end := range []string{"\r\n", "\r"} {
		sent := d.ben.Do(http.MethodPost, "queues/Labels/messages?type=Label", "one"+end+"two"+end, "Content-Type", "text/plain")
		id := string(testenv.Read[queries.Message](sent).ID)
		d.ben.Post("messages/"+id+"/cancel", "")
		d.visit("/messages/" + id + "/edit")
		d.replace("#content", "two", "2")
		d.click("#save")
		d.sees("#toast", "Saved as revision 2.")
		require.Equal(d.t, "one"+end+"2"+end, d.ben.Body(id, "content"))
	}
}

func (d desk) inheritNothing() {
	const partner = `{"name": "partner", "url": "http://127.0.0.1:9/old", "retry": {"delays": ["1h"]}, "activations": [{"states": ["Failed"]}]}`
	d.ben.Do(http.MethodPost, "endpoints", partner).Is(http.StatusCreated)
	d.failed("", "for the old partner", "no")
	old := d.ben.Deliveries("endpoint=partner")[0].ID
	d.visit("/endpoints/partner")
	d.click("#delete")
	d.confirm("not even what is pending")
	d.sees("#toast", "Deleted.")

	d.paste("#add-endpoint [name=name]", "partner")
	d.paste("#add-endpoint [name=url]", "http://127.0.0.1:9/new")
	d.click("#add-endpoint .primary")
	d.confirm("shown only once")
	d.sees("#latest", "Nothing yet")
	d.lacks("#resend-failed, #fail-pending, #retry")
	d.visit("/deliveries/" + old)
	d.sees("#head", "an earlier endpoint of this name")
	d.lacks("#resend")
	d.ben.Do(http.MethodDelete, "endpoints/partner", "").Is(http.StatusNoContent)
}

func (d desk) resendToAPausedMailbox() {
	const post = `{"name": "post", "kind": "mail", "mail": {"host": "127.0.0.1", "port": 9, "from": "waybill@example.com", "to": ["ops@example.com"]}}`
	d.ben.Do(http.MethodPost, "endpoints", post).Is(http.StatusCreated)
	d.ben.Post("endpoints/post/pause", "")
	d.ben.Do(http.MethodPost, "activations", `{"endpoint": "post", "states": ["Failed"]}`).Is(http.StatusCreated)
	d.failed("", "mailed", "no")
	d.ben.Post("endpoints/post/fail-pending", "")
	d.visit("/endpoints/post")
	d.click(".drawer:has(#change) summary")
	require.Equal(d.t, []bool{true, false}, evaluate[[]bool](d.browser, `['mail.to', 'url'].map(name => document.forms.change[name].checkVisibility())`))
	d.lacks("#rotate")
	d.click("#latest a.main")
	d.click("#resend")
	d.confirm("Resend?")
	d.sees("#toast", "It is Pending, and waits until its endpoint is resumed.")
	d.ben.Do(http.MethodDelete, "endpoints/post", "").Is(http.StatusNoContent)
}
