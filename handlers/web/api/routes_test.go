package api_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/handlers/app/signing"
	"github.com/waybill/waybill/handlers/web/api"
)

func TestEveryRoute(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	key, err := signing.NewKeyPEM()
	require.NoError(t, err)
	c := startNode(t, storetest.SQLite(t), func(config *waybill.Config) {
		config.Endpoints = map[string]waybill.Endpoint{"alerts": {Target: waybill.Target{URL: receiver.URL}}}
		config.SigningKeyFile = filepath.Join(config.Dir, "key.pem")
		config.Inboxes = plantInbox(t)
		config.Reread = func() (waybill.Config, error) { return *config, nil }
		require.NoError(t, os.WriteFile(config.SigningKeyFile, key, 0o600))
	})
	processed := callSendRoutes(c)
	callMessageRoutes(c, processed)
	callQueueRoutes(c)
	callEndpointRoutes(c, receiver.URL)
	callDeliveryRoutes(c, processed)
	callSubscriberRoutes(c)
	callFlowRoutes(c)
	callSystemRoutes(c)
	callServiceRoutes(c)
	callProofRoutes(c, processed)
	callInboxRoutes(c)
	callPullRoutes(c)

	pathParameter := regexp.MustCompile(`\{\w+\}|\*`)
	for _, route := range api.Describe().Routes {
		pattern := regexp.MustCompile("^" + route.Method + " " + pathParameter.ReplaceAllString(route.Path, "[^/]+") + "$")
		// An outbox needs PostgreSQL, so here its route only gives 404.
		called := slices.ContainsFunc(c.calls, pattern.MatchString) || route.ID == "getOutbox"
		assert.True(t, called, "no call of %s %s", route.Method, route.Path)
	}
}

func callSendRoutes(c *client) (processed string) {
	c.do("OPTIONS cloudevents", "", 200)
	c.get("/messages.csv").has("id,queue")
	processed = c.do("POST messages?wait=1m", work("A", "1"), 200).has(`"state":"Processed"`, `"result":{"ok":true}`).id()
	c.do("POST messages?wait=1m", "["+work("A", "2")+"]", 200).has(`"items":[`, `"Processed"`)
	c.do("POST queues/Q/messages?type=Work&company=USMF&wait=1m", "text", 200).has(`"company":"USMF"`)
	event := `{"specversion": "1.0", "id": "7", "source": "/shop", "type": "Work", "data": {}}`
	c.do("POST cloudevents?queue=R&wait=1m", event, 200, "Content-Type", "application/cloudevents+json").has(`"queue":"R"`, `"idempotency_key":"/shop 7"`)
	c.do("POST /api/services/SysMessageServices/SysMessageService/SendMessage", `{"_messageType": "Note", "_messageContent": "{}"}`, 200).has(`"duplicate":false`)
	return processed
}

func callMessageRoutes(c *client, processed string) {
	failed := c.send(work("B", `"bad"`))
	path := "messages/" + failed
	c.get("messages?state=Failed").has(failed)
	c.get("failures").has(`"error":"order B is closed"`, `"count":1`)
	c.get(path).has(`"blocks_key":true`)
	c.get(path + "?as_of=" + fmt.Sprint(c.message(failed).Position)).has(`"state":"Queued"`)
	c.do("PUT "+path+"/content?reason=typo", "still bad", 200).has(`"revision":2`)
	original := c.get(path + "/content?body=original")
	assert.Equal(c.t, "bad", original.body)
	assert.Equal(c.t, "attachment; filename="+failed+"-original.txt", original.header.Get("Content-Disposition"))
	c.get(path + "/log").has(`"reason":"typo"`)

	c.do("POST "+path+"/process", "", 200).has(`"state":"Failed"`)
	c.do("POST messages/bulk", `{"action": "cancel", "filter": {"state": ["Failed"], "trashed": false}, "dry_run": true, "limit": 5}`, 200).has(`"would_change":1`)
	c.do("POST "+path+"/cancel", `{"reason": "no"}`, 200).has(`"state":"Canceled"`)
	c.do("POST "+path+"/trash", "", 200).has(`"trashed_at":"`)
	c.do("POST "+path+"/restore", "", 200).has(`"trashed_at":null`)
	c.do("POST "+path+"/queue", "", 200).has(`"state":"Queued"`)
	replayed := c.do("POST messages/"+processed+"/replay", `{"queue": "R"}`, 201).has(`"queue":"R"`)
	assert.Contains(c.t, replayed.header.Get("Location"), replayed.id())

	unwanted := c.do("POST messages", `{"type": "Work", "content": 1, "not_before": "2999-01-01T00:00:00Z"}`, 202).id()
	c.do("POST messages/"+unwanted+"/cancel", "", 200)
	c.do("POST messages/"+unwanted+"/purge", `{"reason": "sent by mistake"}`, 200).has(`"purged":1`)
	c.do("POST messages/find", `{"text": "TYPO"}`, 200).has(`"part":"reason"`, failed)
	c.do("POST messages/"+unwanted+"/erase", `{"reason": "asked for"}`, 200).has(`"linked":[]`, unwanted)

	bundle := listAll[queries.Bundle](c, "bundles?message="+processed)[0]
	c.get("bundles/" + bundle.ID).has(processed)
}

func callQueueRoutes(c *client) {
	small := `{"type": "Work", "queue": "Small", "content": 1}`
	c.do("POST messages", small, 202)
	full := c.do("POST messages", small, 429).has(`"queue":"Small"`, `"messages":1`)
	assert.NotEmpty(c.t, full.header.Get("Retry-After"))
	assert.NotContains(c.t, full.body, `"oldest_queued":`)
	c.do("POST queues/Small/run?wait=1m", "", 200).has(`"processed":1`)
	c.do("PATCH queues/Small", `{"tasks": 2}`, 200).has(`"overrides":{"tasks":2}`)
	c.do("PATCH queues/Small", `{"tasks": null}`, 200).has(`"overrides":{}`)
	c.do("POST queues/Small/pause", "", 200).has(`"paused":true`)
	c.do("POST queues/Small/resume", "", 200).has(`"paused":false`)
	c.do("POST queues/Small/purge", "", 200).has(`"purged":0`)
	c.get("queues/small").has(`"name":"Small"`)
	assert.Len(c.t, listAll[queries.Queue](c, "queues?"), 3)
	c.do("PATCH types/Note", `{"active": false, "mode": "SYNC"}`, 200).has(`"mode":"sync"`, `"active":false`)
	c.get("types/Work").has(`"queues":["Q","R","Small"]`)
	c.get("types").has(`"name":"Note"`)
}

func callEndpointRoutes(c *client, url string) {
	const event = "business-events/waybill.message.processed"
	c.get("business-events").has(`"waybill.queue.full"`)
	c.get(event).has(event + "/sample")
	c.get(event + "/schema").has(`"$schema"`)
	c.get(event+"/payload-schema").has(`"specversion"`, `"MessageId"`)
	c.get(event + "/sample").has(`"MessageId"`)

	c.do("POST endpoints", fmt.Sprintf(`{"name": "made", "url": %q, "bearer": "b"}`, url), 201).has(`"secret":"`, `"credentials":["bearer"]`)
	c.do("PATCH endpoints/made", `{"max_content": "1KiB", "ordered": false, "bearer": null, "retry": {"delays": ["1s"]}}`, 200).
		has(`"max_content":1024`, `"ordered":false`, `"credentials":[]`, `"delays":["1s"]`)
	c.do("POST endpoints/made/test", "", 200).has(`"test":true`, `"state":"Delivered"`)
	c.do("POST endpoints/made/pause", "", 200).has(`"state":"paused"`)
	c.do("POST endpoints/made/replay", `{"since": "2999-01-01T00:00:00Z"}`, 200).has(`"deliveries":0`)
	c.do("POST endpoints/made/resume", "", 200).has(`"state":"active"`)
	c.do("POST endpoints/made/rotate-secret", "", 200).has(`"overlap_until":"`)
	c.do("POST endpoints/made/retry", "", 200).has(`"deliveries":0`)
	c.do("POST endpoints/made/preview", "{}", 200).has("MessageId")
	c.do("POST endpoints/made/resend-failed", "", 200).has(`"deliveries":0`)
	c.do("POST endpoints/made/fail-pending", "", 200).has(`"deliveries":`)
	c.get("endpoints/alerts/secret").has(`"secret":"`)
	assert.NotContains(c.t, c.get("endpoints/made").body, `"secret"`)
	c.get("endpoints").has(`"alerts"`, `"made"`)

	activation := c.do("POST activations", `{"endpoint": "made", "event": "waybill.queue.full"}`, 201).id()
	c.get("activations").has(activation)
	assert.NotContains(c.t, c.get("activations?endpoint=alerts").body, activation)
	c.do("DELETE activations/"+activation, "", 204)
	const add = "POST endpoints/made/activations"
	c.do(add, `{"activations": []}`, 422).has("activations")
	c.do(add, `{"activations": [{"company": "USMF"}, {"queues": ["None"]}]}`, 422).has("queues")
	c.do(add, `{"activations": [{"company": "USMF"}, {"company": "USMF"}]}`, 200).has(`"added":1`)
	c.do(add, `{"activations": [{"company": "usmf", "states": ["Failed", "Processed"]}, {"company": "DEMF"}]}`, 200).has(`"added":1`)
	for _, added := range []string{`"added":1`, `"added":0`} {
		c.do(add, `{"activations": [{"company": "DEMF", "filters": [{"not": {"exact": {"queue": "R"}}}]}]}`, 200).has(added)
	}
	c.do("DELETE endpoints/made", "", 204)
	c.do("GET endpoints/made", "", 404)

	flow := decode[queries.Endpoint](c.do("POST flow-triggers", fmt.Sprintf(`{"callback_url": %q, "queue": "R"}`, url), 201).has(`"queues":["R"]`))
	c.do("DELETE flow-triggers/"+flow.Name, "", 200)
	c.do("DELETE flow-triggers/"+flow.Name, "", 200)
}

func callDeliveryRoutes(c *client, processed string) {
	id := listAll[queries.Delivery](c, "deliveries?endpoint=alerts&message="+processed)[0].ID
	c.get("deliveries/" + id).has(processed)
	c.get("deliveries/" + id + "/payload").has(processed)
	// A test delivery has ended when the call returns, so it can be resent.
	ended := c.do("POST endpoints/alerts/test", "", 200).id()
	c.do("POST deliveries/"+ended+"/resend", "", 200).has(ended)
}

func callSystemRoutes(c *client) {
	c.get("events?type=queue.paused").has(`"queue":"Small"`)
	export := c.get("events/export?type=queue.paused,queue.resumed").has(`"type":"waybill.log.queue.resumed"`)
	assert.Equal(c.t, 2, strings.Count(export.body, "\n"))
	c.do("HEAD events/stream", "", 200)
	assert.Contains(c.t, firstStreamedEvent(c, "events/stream?type=queue.resumed"), `"type":"queue.resumed"`)
	c.get("projections").has(`"kind":"inline"`, `"kind":"trailing"`)
	c.do("POST projections/search/rebuild", "", 202).has(`"name":"search"`)
	c.get("nodes").has(`"self":true`)
	c.do("POST config/reload", `{"reason": "to be sure"}`, 200).has(`"changed":[]`, `"warnings":[`)
	c.get("outboxes").has(`"items":[]`)
	c.do("GET outboxes/shop", "", 404).has("outbox_not_found")
}

func callServiceRoutes(c *client) {
	for path, fragment := range map[string]string{
		"/healthz": `"ok"`, "/readyz": `"ready"`, "/openapi.json": `"openapi"`, "/connector.json": `"swagger"`, "/signing-key.pem": "PUBLIC KEY",
		"/schemas/config.json": `"queues"`, "/schemas/events/queue.paused.json": `"$schema"`,
	} {
		c.do("GET "+path, "", 200, "Authorization", "").has(fragment)
	}
	c.get("/metrics").has("waybill_store_up 1")
}

func firstStreamedEvent(c *client, path string, headers ...string) string {
	stream := c.open("GET "+path, "", headers...)
	defer stream.Body.Close()
	return nextStreamedEvent(c.t, bufio.NewScanner(stream.Body))
}

func nextStreamedEvent(t *testing.T, lines *bufio.Scanner) string {
	t.Helper()
	for lines.Scan() {
		if data, found := strings.CutPrefix(lines.Text(), "data: "); found {
			return data
		}
	}
	require.FailNow(t, "the stream ended", "%v", lines.Err())
	return ""
}

func TestEventStreamStartsLiveOrAtLastEventID(t *testing.T) {
	c := startNode(t, storetest.SQLite(t))
	first := c.message(c.send(work("first", "1")))
	const path = "events/stream?live=true&type=message.queued"
	live := c.open("GET "+path, "")
	defer live.Body.Close()
	c.send(work("second", "1"))

	assert.Contains(t, nextStreamedEvent(t, bufio.NewScanner(live.Body)), "second")
	assert.Contains(t, firstStreamedEvent(c, path, "Last-Event-ID", fmt.Sprint(first.Position-1)), "first")
	c.do("GET "+path, "", 400, "Last-Event-ID", "x").has("invalid_parameter")
	c.do("GET "+path, "", 409, "Last-Event-ID", "9999").has("position_ahead")
}
