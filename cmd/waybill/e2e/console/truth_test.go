package console_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/eventstore/storetest"
)

const office = `
queues:
  Orders: {retry: {attempts: 1}}
  Units: {retry: {attempts: 1}, commit_per_transaction: true}
  Strict: {retry: {attempts: 1}, ordering: fifo, require_reason: true, search: false}
  Labels: {}
types:
  Step: {label: Order step, queues: [Orders, Units, Strict], key: [order], on_cancel: {noop: {}}}
  Label: {queues: [Labels], handler: {pull: {}}}
endpoints: {declared: {kind: pull}}
egress: {allow: [127.0.0.1/32]}
access:
  - {name: anna, token: anna-token, admin: true}
  - {name: ben, token: ben-token, admin: true}
  - {name: clerk, token: clerk-token, queues: {Orders: [operate], Units: [read], Labels: [send]}}
  - {name: reader, token: reader-token, queues: {Orders: [read]}}
`

// desk is Anna in her browser, and her colleague Ben, who works over the API.
type desk struct {
	*browser
	ben *testenv.API
}

func TestTheConsoleDoesWhatItShowsAndSaysWhatItDid(t *testing.T) {
	b := newBrowser(t)
	node := testenv.Start(t, storetest.SQLite(t), office, steps)
	b.open(node.URL)
	b.replace("[name=token]", "", "anna-token"+kb.Enter)
	b.sees(".who", "anna")
	for _, part := range []struct {
		name string
		try  func(desk)
	}{
		{"confirmation", desk.confirmOnlyWhatWasCounted}, {"ticks", desk.actOnlyOnWhatWasShown}, {"units", desk.countWholeUnits},
		{"stale message", desk.editAfterACancel}, {"stale settings", desk.saveAfterAColleague}, {"pending deliveries", desk.giveUpOnlyWhatWasCounted},
		{"double click", desk.sendTwice}, {"schedule", desk.keepTheSchedule}, {"actions", desk.seeOnlyWhatWorks}, {"words", desk.readTheRules},
		{"search and audit", desk.searchAndAudit}, {"rebuild", desk.rebuild}, {"stale key", desk.changeTheKeyAfterAColleague},
		{"new endpoint", desk.inheritNothing}, {"paused endpoint", desk.resendToAPausedMailbox},
		{"stale endpoint", desk.actAfterAColleagueChangedTheEndpoint}, {"credentials", desk.changeTheCredentials}, {"quiet", desk.respectTheQuiet},
		{"erasure", desk.eraseOnlyWhatWasCounted}, {"held key", desk.processBehindAFailure}, {"stale erasure", desk.eraseAfterAnEdit},
		{"line ends", desk.keepTheLineEnds}, {"rights", desk.actOnlyWithTheRight}, {"session", desk.followTheSession},
	} {
		t.Run(part.name, func(t *testing.T) { part.try(desk{&browser{t, b.ctx}, node.As("ben-token").In(t)}) })
	}
}

func (d desk) visit(path string) {
	d.t.Helper()
	d.open(d.ben.URL + path)
}

func (d desk) lacks(selector string) {
	d.t.Helper()
	require.False(d.t, evaluate[bool](d.browser, "Boolean(document.querySelector(%q))", selector), selector)
}

// failed sends a message that fails, and waits for that. more holds further fields of the request, each with a comma after it.
func (d desk) failed(more, order, failure string) string {
	d.t.Helper()
	id := d.ben.SendObject("{" + more + step(order, failure)[1:])
	d.ben.Await(id, "Failed")
	return id
}

func (d desk) patch(path, body string) {
	d.t.Helper()
	d.ben.Do(http.MethodPatch, path, body).Is(http.StatusOK)
}
