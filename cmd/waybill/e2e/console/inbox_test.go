package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill"
	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/eventstore/storetest"
)

func TestAnAdminCorrectsWhatABrokerHasGiven(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	node := testenv.Start(t, storetest.SQLite(t), `
queues: {Q: {}}
types: {T: {queues: [Q], key: [order], handler: {noop: {}}}}`, testenv.UntypedMessage(t, "plant", "{\"ordre\":\r\n\"</textarea>\"}"))
	node.AwaitRefusal("plant")

	b.open(node.URL + "/inboxes")
	b.look("inbox")
	b.click("#inbox-plant a.main")
	b.sees("#why", "has no header type")
	b.look("set-aside")
	b.replace("#resend [name=type]", "", "T")
	b.click("#send")
	b.sees("#resend [data-fault]", "no field order")
	b.replace("#content", "ordre", "order")
	b.click("#send")
	testenv.Until(t, "the message is accepted", func() bool { return len(node.IDs("")) == 1 })
	require.Equal(t, "{\"order\":\r\n\"</textarea>\"}", node.Body(node.IDs("")[0], "content"))
	require.Empty(t, node.AwaitInbox("plant", 0, 1).RefusedItems)
}

func TestContentThatNobodyTouchedIsResentAsItCame(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	const latin1 = "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\r\n<a>Gr\xf6\xdfe</a>\n"
	node := testenv.Start(t, storetest.SQLite(t), "queues: {Q: {}}\ntypes: {T: {queues: [Q], handler: {noop: {}}}}", testenv.UntypedMessage(t, "plant", latin1))

	b.open(node.URL + "/inboxes/plant/refused/" + node.AwaitRefusal("plant"))
	require.Contains(t, evaluate[string](b, `document.querySelector('#content').value`), "Größe")
	b.replace("#resend [name=type]", "", "T")
	b.click("#send")
	b.sees("#toast", "was accepted")
	require.Equal(t, latin1, node.Body(node.IDs("")[0], "content"))
}

func TestResendingTheSameContentIsNoCorrection(t *testing.T) {
	t.Parallel()
	typed := func(config *waybill.Config) {
		inbox := config.Inboxes["plant"]
		inbox.Type = "T"
		config.Inboxes["plant"] = inbox
	}
	node := testenv.Start(t, storetest.SQLite(t), "queues: {Q: {}}\ntypes: {T: {queues: [Q], active: false, handler: {noop: {}}}}",
		testenv.UntypedMessage(t, "plant", "same"), typed)
	position := node.AwaitRefusal("plant")
	node.Do(http.MethodPatch, "types/T", `{"active": true}`).Is(http.StatusOK)

	node.Post("inboxes/plant/refused/"+position+"/resend", `{"content": "same"}`)
	events := node.Do(http.MethodGet, "events?type=inbox.resent", "").Body
	require.Contains(t, events, `"refusal":`+position)
	require.NotContains(t, events, "corrected")
}
