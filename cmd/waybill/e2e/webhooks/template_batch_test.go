package webhooks_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill"
	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/notify"
)

func TestTemplatePreviewAndRetry(t *testing.T) {
	t.Parallel()
	verifier, err := standardwebhooks.NewWebhook(signingSecret)
	require.NoError(t, err)
	to := testenv.NewReceiver(t, func(w http.ResponseWriter, call testenv.Call) {
		if call.URI == "/down" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	node := testenv.Start(t, storetest.SQLite(t), loopbackConfig+fmt.Sprintf(`endpoints:
  tickets:
    url: %s/path-of-the-test
    secret: %s
    bearer: bearer-of-the-test
    headers: {X-Key: header-of-the-test}
    template: {title: "{{{MessageState}}} {MessageKey}", attempt: "{MessageAttempt}", price: 1.10}`, to.URL, signingSecret))

	process(node.API, `a "b" <c>`)
	call := to.Await(1)[0]
	require.JSONEq(t, `{"title": "{Processed} a \"b\" <c>", "attempt": 1, "price": 1.10}`, call.Body)
	require.Equal(t, "application/json", call.Header.Get("Content-Type"))
	require.NoError(t, verifier.Verify([]byte(call.Body), call.Header))

	answer := node.Post("endpoints/tickets/preview", "")
	require.NotContains(t, answer.Body, "-of-the-test")
	preview := testenv.Read[notify.Preview](answer)
	require.Subset(t, preview.Headers, map[string]string{"Authorization": "[redacted]", "X-Key": "[redacted]"})
	require.Len(t, to.Calls(), 1)
	node.Post("endpoints/tickets/test", "")
	require.Equal(t, to.Await(2)[1].Body, preview.Body)
	inGo, err := node.Waybill.PreviewEndpoint(t.Context(), "tickets", "")
	require.NoError(t, err)
	require.Equal(t, preview.Body, inGo.Body)

	node.Do(http.MethodPost, "endpoints", fmt.Sprintf(`{"name": "e", "url": "%s/down", "retry": {"delays": ["1h"]}}`, to.URL)).Is(http.StatusCreated)
	node.Do(http.MethodPatch, "endpoints/e", `{"template": ["{Key}"]}`).Refused(http.StatusUnprocessableEntity, "invalid_field", "template", `"Key"`)
	testenv.WriteFile(t, node.Dir, "template.json", "\ufeff{\"routing_key\": \"key-of-the-test\",\r\n \"key\": \"{MessageKey}\"}\r\n")
	require.Contains(t, node.MustRun("endpoints", "set", "e", "--template", "@template.json"), "{MessageKey}")
	require.NotContains(t, node.Do(http.MethodGet, "events", "").Body, "key-of-the-test")
	require.Contains(t, node.MustRun("endpoints", "preview", "e"), "\n\n"+`{"routing_key":"key-of-the-test","key":"USMF|P000211"}`)
	node.Do(http.MethodPatch, "endpoints/e", `{"template": null}`).Is(http.StatusOK)
	require.Contains(t, node.Post("endpoints/e/preview", "").Body, "specversion")

	process(node.API, 2)
	attempted := func(count int) {
		testenv.Until(t, "it was attempted", func() bool { return len(node.Deliveries("endpoint=e")[0].Attempts) == count })
	}
	attempted(1)
	latest := node.Deliveries("endpoint=tickets")[2]
	listed := node.MustRun("deliveries", "list", "--endpoint", "tickets", "--since", latest.RequestedAt.String())
	require.Contains(t, listed, latest.ID)
	require.Equal(t, 1, strings.Count(listed, "-tickets"))
	require.Equal(t, "Trying 1 delivery now.\n", node.MustRun("endpoints", "retry", "e"))
	attempted(2)
	node.Post("endpoints/e/pause", "")
	_, err = node.Waybill.RetryEndpoint(t.Context(), "e")
	require.ErrorContains(t, err, "resume it")
}

func TestBatchKeepsItsIDAndItsEventsWhenTheServerIsKilledInTheRequest(t *testing.T) {
	storetest.Each(t, func(t *testing.T, store string) {
		killed := make(chan struct{})
		to := testenv.NewReceiver(t, func(http.ResponseWriter, testenv.Call) {
			select {
			case <-killed:
			case <-t.Context().Done():
			}
		})
		dir := t.TempDir()
		testenv.WriteFile(t, dir, "waybill.yaml", baseConfig+fmt.Sprintf("lease: 2s\nendpoints: {e: {url: %q, secret: %s, batch: 10, timeout: 10m}}", to.URL, signingSecret))
		server := testenv.Serve(t, dir, store)
		server.Post("endpoints/e/pause", "")
		ids := []string{process(server.API, 1), process(server.API, 2)}
		server.Post("endpoints/e/resume", "")
		to.Await(1)
		ids = append(ids, process(server.API, 1))
		server.Kill()
		close(killed)

		// The new server has another port, and so other links.
		awaitNoPending(testenv.Serve(t, dir, store).API, "e")
		var got [][]string
		calls := to.Calls()
		for _, call := range calls {
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(call.Body))
			request.Header = call.Header
			webhooks, err := waybill.ParseWebhooks(request, signingSecret)
			require.NoError(t, err)
			var subjects []string
			for _, w := range webhooks {
				subjects = append(subjects, w.Subject)
			}
			got = append(got, subjects)
		}
		require.Equal(t, [][]string{ids[:2], ids[:2], ids[2:]}, got)
		require.Equal(t, calls[0].Header.Get("Webhook-Id"), calls[1].Header.Get("Webhook-Id"))
		require.NotEqual(t, calls[1].Header.Get("Webhook-Id"), calls[2].Header.Get("Webhook-Id"))
	})
}
