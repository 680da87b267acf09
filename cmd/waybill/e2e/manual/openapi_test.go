package manual_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill"
	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/handlers/app/signing"
)

// tour calls routes, and holds each request and answer against the file that the server publishes.
type tour struct {
	*testenv.API
	document *openapi3.T
	visited  map[*openapi3.Operation]bool
}

func newTour(t *testing.T, node *testenv.Node) *tour {
	document, err := openapi3.NewLoader().LoadFromData([]byte(node.Do(http.MethodGet, "/openapi.json", "").Is(http.StatusOK).Body))
	require.NoError(t, err)
	// Clients must allow for new fields, but this server may send none that the file lacks.
	for _, schema := range document.Components.Schemas {
		schema.Value.AdditionalProperties.Has = new(false)
	}
	return &tour{node.API, document, map[*openapi3.Operation]bool{}}
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// call takes a route as the file writes it, with a query if need be, and the values of its placeholders.
func (r *tour) call(route, body string, status int, values ...string) *testenv.Response {
	r.T.Helper()
	method, target, _ := strings.Cut(route, " ")
	if !strings.HasPrefix(target, "/") {
		target = "/api/v1/" + target
	}
	template, query, _ := strings.Cut(target, "?")
	require.NotNil(r.T, r.document.Paths.Value(template), route)
	op := r.document.Paths.Value(template).GetOperation(method)
	for name := range strings.FieldsFuncSeq(regexp.MustCompile(`=[^&]*`).ReplaceAllString(query, ""), func(c rune) bool { return c == '&' }) {
		assert.NotNil(r.T, op.Parameters.GetByInAndName("query", name), "%s: the parameter %s", route, name)
	}
	path := placeholder.ReplaceAllStringFunc(target, func(string) (value string) {
		value, values = values[0], values[1:]
		return value
	})
	contentType := "application/json"
	if strings.HasSuffix(template, "cloudevents") {
		contentType = "application/cloudevents+json"
	}
	answer := r.Do(method, path, body, "Content-Type", contentType).Is(status)
	if body != "" {
		r.matches(route+", the request", op.RequestBody.Value.Content, contentType, body)
	}
	response := op.Responses.Default()
	if status < http.StatusBadRequest {
		response = op.Responses.Status(status)
		r.visited[op] = true
	}
	require.NotNil(r.T, response, "%s answers %d", route, status)
	if answer.Body != "" {
		r.matches(route+", the answer", response.Value.Content, answer.Header.Get("Content-Type"), answer.Body)
	}
	return answer
}

func (r *tour) matches(what string, content openapi3.Content, contentType, body string) {
	r.T.Helper()
	media := content.Get(contentType)
	if !assert.NotNil(r.T, media, "%s is %s", what, contentType) || media.Schema == nil {
		return
	}
	var value any
	require.NoError(r.T, json.Unmarshal([]byte(body), &value))
	assert.NoError(r.T, media.Schema.Value.VisitJSON(value), what)
}

func idOf(answer *testenv.Response) string { return testenv.Read[struct{ ID string }](answer).ID }

func TestRealAnswersMatchOpenAPI(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	receiver := testenv.NewReceiver(t, nil)
	store := storetest.Postgres(t)
	private, err := signing.NewKeyPEM()
	require.NoError(t, err)
	key, err := signing.ParseKey(private)
	require.NoError(t, err)
	testenv.WriteFile(t, dir, "mes.pub", string(key.PublicPEM()))
	node := testenv.StartIn(t, dir, store, `
egress: {allow: [127.0.0.1]}
signers: {mes: mes.pub}
queues: {Q: {key: [order]}, Small: {capacity: 1, schedule: manual}}
types:
  Good: {queues: [Q, Small], schema: {required: [order]}, transform: {jq: .}, addresses: [partner, sender]}
  Bad: {queues: [Q]}
  Pulled: {queues: [Q], handler: {pull: {}}}
  Signed: {queues: [Q], nonrepudiation: true, handler: {noop: {}}}
addresses:
  partner: {http: {url: "`+receiver.URL+`"}}
  sender: {role: response, http: {url: "`+receiver.URL+`"}}
endpoints: {alerts: {url: "`+receiver.URL+`"}}
outboxes: {shop: {}}
`+touredProjection, testenv.Handle("Bad", func(context.Context, *waybill.Message) error { return waybill.Permanent(errors.New("no")) }), testenv.UntypedMessage(t, "plant", `{"order": 7}`))
	r := newTour(t, node)
	good := r.messages()
	r.projections()
	r.queues()
	r.claims()
	r.webhooks(receiver.URL, good)
	r.subscribers()
	r.proofs(good)
	r.audit(good)
	for _, route := range []string{"/healthz", "/readyz", "/metrics", "/openapi.json", "/connector.json", "/signing-key.pem", "nodes", "outboxes"} {
		r.call("GET "+route, "", 200)
	}
	r.call("GET /messages.csv?field=", "", 200)
	r.call("POST config/reload", `{"reason": "to be sure"}`, 200)
	r.call("OPTIONS cloudevents", "", 200)
	r.call("GET /schemas/{path}", "", 200, "config.json")
	r.call("GET outboxes/{name}", "", 200, "shop")
	refusal := node.AwaitRefusal("plant")
	r.call("GET inboxes", "", 200)
	r.call("GET inboxes/{name}", "", 200, "plant")
	r.call("GET inboxes/{name}/refused/{position}", "", 200, "plant", refusal)
	r.call("GET inboxes/{name}/refused/{position}/content", "", 200, "plant", refusal)
	r.call("POST inboxes/{name}/refused/{position}/resend", `{"type": "Good"}`, 200, "plant", refusal)
	r.call("GET types/{type}/columns", "", 200, "Good")
	for path, item := range r.document.Paths.Map() {
		for method, op := range item.Operations() {
			// A stream has no end to read to.
			assert.True(t, r.visited[op] || strings.HasSuffix(path, "/stream"), "the tour leaves out %s %s", method, path)
		}
	}
}

func (r *tour) messages() (good string) {
	good = idOf(r.call("POST messages?wait=1m", `{"type": "Good", "content": {"order": 1}, "source": {"company": "USMF"}}`, 200))
	r.call("POST messages", `[{"type": "Good", "content": {"order": 2}}]`, 202)
	r.call("POST messages", `[{"type": "Good", "content": {}}]`, 422)
	r.call("POST queues/{queue}/messages?type=Good&company=USMF", `{"order": 3}`, 202, "Q")
	r.call("POST cloudevents", `{"specversion": "1.0", "id": "1", "source": "/shop", "type": "Good", "data": {"order": 4}}`, 202)
	r.call("POST /api/services/SysMessageServices/SysMessageService/SendMessage", `{"_messageType": "Good", "_messageContent": "{\"order\": 5}"}`, 200)
	failed := r.call("POST messages?wait=1m", `{"type": "Bad", "content": {"order": 6}}`, 422).Refused(422, "processing_failed").Message
	bad := string(failed.ID)
	blocked := r.Send("Good", `{"order": 6}`)

	for _, route := range []string{"messages?state=Queued,Failed&order=asc&limit=1", "messages?q=order", "failures", "bundles?queue=Q"} {
		r.call("GET "+route, "", 200)
	}
	for _, route := range []string{"messages/{id}", "messages/{id}/log", "messages/{id}/content?body=transformed"} {
		r.call("GET "+route, "", 200, good)
	}
	r.call("GET messages/{id}", "", 200, blocked)
	r.call("GET messages/{id}", "", 404, "nothing")
	r.call("GET bundles/{id}", "", 200, r.Steps(good)[1].BundleID)
	r.call("PUT messages/{id}/content?reason=typo", `{"order": 6, "note": 1}`, 200, bad)
	r.call("POST messages/bulk", `{"action": "cancel", "filter": {"state": "Failed"}, "dry_run": true}`, 200)
	r.call("POST messages/{id}/replay", `{"reason": "again"}`, 201, good)
	for _, action := range []string{"process", "cancel", "trash", "restore", "queue"} {
		r.call("POST messages/{id}/"+action, `{"reason": "a tour"}`, 200, bad)
	}
	return good
}

func (r *tour) queues() {
	r.call("POST messages", `{"type": "Good", "queue": "Small", "content": {"order": 1}}`, 202)
	r.call("POST messages", `{"type": "Good", "queue": "Small", "content": {"order": 2}}`, 429)
	r.call("POST queues/{queue}/run?wait=1m", "", 200, "Small")
	r.call("PATCH queues/{queue}", `{"tasks": 2}`, 200, "Q")
	for _, route := range []string{"GET queues", "GET queues/{queue}", "POST queues/{queue}/pause", "POST queues/{queue}/resume"} {
		r.call(route, "", 200, "Small")
	}
	r.call("PATCH types/{type}", `{"active": true, "mode": null}`, 200, "Good")
	r.call("GET types", "", 200)
	r.call("GET types/{type}", "", 200, "Good")
}

func (r *tour) webhooks(url, good string) {
	for _, route := range []string{"business-events", "business-events/{id}", "business-events/{id}/schema", "business-events/{id}/sample"} {
		r.call("GET "+route, "", 200, "waybill.message.processed")
	}
	r.call("POST endpoints", fmt.Sprintf(`{"name": "made", "url": %q, "activations": [{"filters": [{"not": {"exact": {"queue": "X"}}}]}]}`, url), 201)
	r.call("PATCH endpoints/{name}", `{"rate": "100/s", "max_content": "1KiB", "retry": {"delays": ["1s"]}}`, 200, "made")
	r.call("POST endpoints/{name}/replay", `{"after": 0}`, 200, "made")
	for _, action := range []string{"test", "pause", "resume", "rotate-secret", "resend-failed", "fail-pending"} {
		r.call("POST endpoints/{name}/"+action, "", 200, "made")
	}
	for _, route := range []string{"endpoints", "endpoints/{name}", "endpoints/{name}/secret", "activations", "deliveries"} {
		r.call("GET "+route, "", 200, "alerts")
	}
	r.call("POST endpoints/{name}/activations", `{"activations": [{"company": "USMF"}]}`, 200, "made")
	r.call("DELETE activations/{id}", "", 204, idOf(r.call("POST activations", `{"endpoint": "made", "event": "waybill.queue.full"}`, 201)))
	r.call("DELETE endpoints/{name}", "", 204, "made")
	flow := testenv.Read[queries.Endpoint](r.call("POST flow-triggers", fmt.Sprintf(`{"callback_url": %q}`, url), 201))
	r.call("DELETE flow-triggers/{name}", "", 200, flow.Name)
	for _, route := range []string{"GET deliveries/{id}", "GET deliveries/{id}/payload", "POST deliveries/{id}/resend"} {
		r.call(route, "", 200, r.Message(good).Deliveries[0].ID)
	}
}

func (r *tour) audit(good string) {
	for _, route := range []string{"events?type=message.queued", "events/export", "projections"} {
		r.call("GET "+route, "", 200)
	}
	r.call(fmt.Sprint("GET messages/{id}?as_of=", r.Message(good).Position), "", 200, good)
	r.call("POST projections/{name}/rebuild", "", 202, "search")
	r.call("POST queues/{queue}/purge", "", 200, "Q")
	unwanted := r.SendObject(`{"type": "Bad", "queue": "Q", "content": {"order": 7}, "not_before": "2999-01-01T00:00:00Z"}`)
	r.Post("messages/"+unwanted+"/cancel", "")
	r.call("POST messages/{id}/purge", `{"reason": "sent by mistake"}`, 200, unwanted)
	r.call("POST messages/find", `{"text": "order"}`, 200)
	r.call("POST messages/{id}/erase", `{"reason": "asked for"}`, 200, good)
}
