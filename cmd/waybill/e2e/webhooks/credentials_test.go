package webhooks_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/app/queries"
)

func TestOnlyThoseWhoManageAnEndpointSeeTheKeyInItsTemplate(t *testing.T) {
	t.Parallel()
	echo := testenv.NewReceiver(t, func(w http.ResponseWriter, call testenv.Call) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error": {"code": "Refused", "message": %q}}`, call.Body)
	})
	const access = "access: [{name: ops, token: ops, admin: true}, {name: reader, token: reader, queues: {Q: [read]}}]"
	node := testenv.Start(t, storetest.SQLite(t), loopbackConfig+access)
	admin := node.As("ops")
	reader := node.As("reader")
	acme := node.As(testenv.Read[queries.Subscriber](admin.Do(http.MethodPost, "subscribers", `{"name": "acme", "queues": ["Q"]}`).Is(http.StatusCreated)).Token)
	const template = `"template": {"key": "HUSH-whole", "link": "/?key=HUSH-part&order={MessageKey}", "level": "error"}`
	acme.Do(http.MethodPost, "endpoints", object(`"name": "e"`, `"url": `+testenv.Quote(echo.URL), template, noRetries)).Is(http.StatusCreated)
	message := process(admin, "P7")
	d := awaitDelivery(admin, message, "Failed", 1)
	assert.Contains(t, d.Error, "Refused")
	assert.Contains(t, d.Attempts[0].Reply, "[redacted]P7")

	for owner, id := range map[*testenv.API]string{admin: d.ID, acme: acme.Deliveries("")[0].ID} {
		assert.Equal(t, echo.Calls()[0].Body, owner.Do(http.MethodGet, "deliveries/"+id+"/payload", "").Body)
		assert.Contains(t, owner.Do(http.MethodGet, "/deliveries/"+id, "").Body, "HUSH-whole")
	}
	for route, want := range map[string]string{
		"deliveries/" + d.ID + "/payload": "specversion", "/deliveries/" + d.ID: "This is the event.", "deliveries": "[redacted]",
		"messages/" + message: "[redacted]", "events/export": "delivery.attempted",
	} {
		body := reader.Do(http.MethodGet, route, "").Is(http.StatusOK).Body
		assert.Contains(t, body, want, route)
		assert.NotContains(t, body, "HUSH", route)
	}
	for _, action := range []string{"preview", "test"} {
		reader.Do(http.MethodPost, "endpoints/acme~e/"+action, "").Is(http.StatusForbidden)
	}
}

func TestOAuth2KeepsItsOtherFieldsUnlessATokenURLIsGiven(t *testing.T) {
	t.Parallel()
	issuer := testenv.NewReceiver(t, func(w http.ResponseWriter, _ testenv.Call) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token": "token", "token_type": "bearer"}`)
	})
	node := testenv.Start(t, storetest.SQLite(t), loopbackConfig)
	tokenURL := func(path string) string { return `"token_url": ` + testenv.Quote(issuer.URL+path) }
	create(node.API, "e", newReceiver(t, nil), `"oauth2": `+object(tokenURL("/old"), `"client_id": "app", "client_secret": "first", "scope": "orders"`))
	change := func(members ...string) *testenv.Response {
		return node.Do(http.MethodPatch, "endpoints/e", object(`"oauth2": `+object(members...)))
	}
	asked := func() []string {
		node.Post("endpoints/e/test", "")
		calls := issuer.Calls()
		require.NotEmpty(t, calls)
		call := calls[len(calls)-1]
		id, secret, _ := (&http.Request{Header: call.Header}).BasicAuth()
		return []string{call.URI, id, secret, call.Body}
	}

	node.MustRun("endpoints", "set", "e", "--oauth2-client-secret", "second")
	change(tokenURL("/new"), `"client_id": "app"`).Refused(http.StatusUnprocessableEntity, "invalid_field", "client_secret")
	assert.Equal(t, []string{"/old", "app", "second", "grant_type=client_credentials&scope=orders"}, asked())
	change(tokenURL("/new"), `"client_id": "other", "client_secret": "third"`).Is(http.StatusOK)
	assert.Equal(t, []string{"/new", "other", "third", "grant_type=client_credentials"}, asked())
	assert.Equal(t, &queries.EndpointOAuth2{ClientID: "other"}, endpoint(node.API, "e").OAuth2)
}
