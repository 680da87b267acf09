package waybill_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill"
	"github.com/waybill/waybill/notify/httpclient"
)

func TestParseWebhookAcceptsOnlySignedEvent(t *testing.T) {
	const data = `{"QueuedMessages": 1}`
	secret := httpclient.NewSecret()
	now := time.Now()
	signer, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	signature, err := signer.Sign("A", now, []byte(data))
	require.NoError(t, err)
	request := func(id string) *http.Request {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(data))
		r.Header = http.Header{
			"Webhook-Id": {"A"}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature}, "Content-Type": {"application/json"},
			"Ce-Specversion": {"1.0"}, "Ce-Id": {id}, "Ce-Source": {"urn:waybill:1"}, "Ce-Type": {"waybill.queue.full"}, "Ce-Subject": {"Q"},
		}
		return r
	}

	webhook, err := waybill.ParseWebhook(request("A"), httpclient.NewSecret(), secret)
	require.NoError(t, err)
	require.Equal(t, &waybill.Webhook{ID: "A", Type: "waybill.queue.full", Source: "urn:waybill:1", Subject: "Q", Data: []byte(data)}, webhook)
	_, err = webhook.MessageProcessed()
	require.ErrorContains(t, err, "waybill.queue.full")
	_, err = waybill.ParseWebhook(request("B"), secret)
	require.ErrorContains(t, err, "whose id was signed")
	_, err = waybill.ParseWebhook(request("A"))
	require.ErrorContains(t, err, "no signature matches")
}

func TestAWebhookHasTheContentAsSentThoughTheHandlerOverwritesItsOwn(t *testing.T) {
	const content = `{"order":"P7"}`
	secret := httpclient.NewSecret()
	webhooks := make(chan *waybill.Webhook, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		webhook, err := waybill.ParseWebhook(r, secret)
		assert.NoError(t, err)
		webhooks <- webhook
	}))
	defer receiver.Close()
	cfg := newConfig(t, waybill.Queue{}, waybill.Type{Handler: waybill.Func(func(_ context.Context, m *waybill.Message) error {
		clear(m.Content)
		return nil
	})})
	cfg.Endpoints = map[string]waybill.Endpoint{"hook": {Target: waybill.Target{URL: receiver.URL, Secret: secret}}}
	node := newNode(t, cfg)
	go func() { _ = node.Run(t.Context()) }()

	// The hub is at work by the second, which therefore is built from what the task has lent.
	for range 2 {
		_, err := node.Send(t.Context(), workDraft(content))
		require.NoError(t, err)
		webhook := <-webhooks
		require.NotNil(t, webhook)
		outcome, err := webhook.MessageProcessed()
		require.NoError(t, err)
		assert.JSONEq(t, content, outcome.Content)
	}
}
