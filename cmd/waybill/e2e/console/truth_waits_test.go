package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/storetest"
)

// services takes the URLs of a service that calls back and of one that is down.
const services = `
queues: {Work: {}, Manual: {schedule: manual}}
types:
  Step: {queues: [Work], key: [order]}
  Label: {queues: [Work], handler: {pull: {}}}
  Invoice: {queues: [Work], handler: {http: {url: "%[1]s"}}, completion: {by: callback}}
  Stock: {queues: [Work], handler: {http: {url: "%[2]s"}}}
  Count: {queues: [Manual], handler: {http: {url: "%[2]s"}}}
  Notice: {queues: [Work], addresses: [carrier]}
addresses: {carrier: {http: {url: "%[2]s"}}}
endpoints: {post: {kind: mail, mail: {host: 127.0.0.1, port: 9, from: waybill@example.com, to: [ops@example.com]}, activations: []}}
`

func TestTheConsoleShowsWhatAMessageWaitsForAndEndsTheWait(t *testing.T) {
	b := newBrowser(t)
	slow := testenv.NewReceiver(t, func(w http.ResponseWriter, _ testenv.Call) { w.WriteHeader(http.StatusAccepted) })
	down := testenv.NewReceiver(t, func(w http.ResponseWriter, _ testenv.Call) { w.WriteHeader(http.StatusServiceUnavailable) })
	node := testenv.Start(t, storetest.SQLite(t), fmt.Sprintf(services, slow.URL, down.URL), steps)
	for _, part := range []struct {
		name string
		try  func(desk)
	}{
		{"worker", desk.takeBackFromAWorker}, {"snooze", desk.endASnooze}, {"after", desk.runBeforeTheOthers},
		{"callback", func(d desk) { d.stopWaitingForACallback(slow) }}, {"outages", desk.seeWhatIsDown}, {"manual queue", desk.waitForARun},
	} {
		t.Run(part.name, func(t *testing.T) { part.try(desk{&browser{t, b.ctx}, node.In(t)}) })
	}
}

// seesUntil checks that a message's page names the time at which its wait ends.
func (d desk) seesUntil(id string) {
	d.t.Helper()
	d.seesTime("#why time", d.ben.Message(id).Waiting.Until)
}

// seesTime checks that an element shows a time, and does so in the browser's zone.
func (d desk) seesTime(selector string, want domain.Time) {
	d.t.Helper()
	require.NotZero(d.t, want)
	shown := evaluate[int64](d.browser, `Date.parse(document.querySelector(%q).textContent.replace(' ', 'T'))`, selector)
	require.Equal(d.t, want.Std().Unix()*1000, shown)
}

func (d desk) takeBackFromAWorker() {
	id := d.ben.Send("Label", "1")
	claim := d.ben.Claim("Work", `{"worker": "printer-2", "lease": "1h"}`)
	d.visit("/messages?type=Label")
	d.sees("td.why", "Out for processing with printer-2, times out in ")
	d.visit("/messages/" + id)
	d.sees("#holder", "The worker printer-2")
	d.seesUntil(id)
	d.sees("#timeline pre", `It is with the worker "printer-2"`)
	d.seesTime("#timeline pre time", d.ben.Message(id).Waiting.Until)
	d.look("out")
	d.click("#process")
	d.confirm("It goes to the next worker that asks, while its queue runs. Whoever has it may still do the work")
	d.sees("#timeline", "Started by hand")
	again := d.ben.Claim("Work", "{}")
	d.ben.Answer(claim.Claim, "complete", "{}").Is(http.StatusConflict)
	d.ben.Answer(again.Claim, "complete", "{}").Is(http.StatusOK)
	d.sees("#state", "Processed")
}

func (d desk) endASnooze() {
	id := d.ben.Send("Label", "2")
	d.ben.Answer(d.ben.Claim("Work", "{}").Claim, "snooze", `{"for": "3h", "reason": "no paper"}`).Is(http.StatusOK)
	d.visit("/messages/" + id)
	d.sees("#why", "Snoozed")
	d.sees("#timeline", "no paper")
	d.seesUntil(id)
	d.look("snoozed")
	d.click("#process")
	d.confirm("It does not wait for the time")
	d.ben.Answer(d.ben.Claim("Work", "{}").Claim, "complete", "{}").Is(http.StatusOK)
	d.sees("#state", "Processed")
}

func (d desk) runBeforeTheOthers() {
	first := d.failed("", "first", "no stock")
	id := d.ben.SendObject(fmt.Sprintf(`{"after": [%q], `, first) + step("second", "")[1:])
	d.visit("/messages/" + id)
	d.sees("#why", "It waits for Step first, which is Failed")
	d.sees("#after", first)
	d.look("after")
	d.click("#process")
	d.confirm("It no longer waits for the messages that it was sent to run after.")
	d.sees("#state", "Processed")
	require.Equal(d.t, domain.Failed, d.ben.Message(first).State)
}

func (d desk) stopWaitingForACallback(service *testenv.Receiver) {
	id := d.ben.Send("Invoice", "1")
	d.ben.Await(id, "out")
	d.visit("/messages/" + id)
	d.sees("#holder", "can call back until")
	d.seesUntil(id)
	d.click("#process")
	d.confirm("their answer will no longer count")
	service.Await(2)
	d.sees("#toast", "It is out, and its outcome is still to come.")
	d.click("#cancel")
	d.confirm("their answer will no longer count")
	d.sees("#state", "Canceled")
}

func (d desk) waitForARun() {
	id := d.ben.Send("Count", "1")
	d.ben.Post("messages/"+id+"/cancel", "")
	d.visit("/messages/" + id)
	d.click("#queue")
	d.confirm("Queue again?")
	d.sees("#toast", "It waits for the next run of its queue.")
	d.sees("#why", "It runs at the next run of Manual.")
	d.click("#process")
	d.sees("dialog[open]", "It does not wait for the next run of its queue.")
	d.click("#dialog-no")

	d.ben.Do(http.MethodPost, "queues/Manual/run?wait=0s", "")
	d.sees("#why", "It goes on in a run of Manual when the handler is back.")
}

func (d desk) seeWhatIsDown() {
	d.ben.Send("Notice", "1")
	d.ben.Await(d.ben.Send("Stock", "1"), "handler_down")
	d.patch("types/Stock", `{"active": false}`)
	d.visit("/")
	d.sees("#attention", "The address carrier went down")
	d.sees("#attention", "The handler of Stock went down")
	d.look("outages")
	d.visit("/types")
	d.sees(`tr:has([href="/types/Stock"])`, "inactive handler down")
	d.visit("/endpoints/post")
	d.sees("#settings", "ops@example.com")
}
