package notify

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/notify/mail"
)

func TestPayloadDescribesMessage(t *testing.T) {
	eachStore(t, func(t *testing.T, f *fixture) {
		full := newReceiver(t, nil)
		small := newReceiver(t, nil)
		f.create("full", full, noRetries)
		f.create("small", small, domain.EndpointSettings{MaxContent: 4, Mode: domain.Binary})
		id := f.fail("P7")

		got := full.next(t)
		var data map[string]any
		require.NoError(t, got.event(t).DataAs(&data))
		assert.Subset(t, data, map[string]any{
			"MessageId": id, "MessageKey": "P7", "MessageState": "Failed", "MessageContent": `{"n": 1}`, "MessageInfolog": "out of stock",
			"MessageQueueLabel": "Shop floor", "MessageTypeLabel": "A report", "MessageProcessorMessagePageUrl": "http://waybill.test/messages/" + id,
		})
		require.NoError(t, json.Unmarshal(small.next(t).body, &data))
		assert.Subset(t, data, map[string]any{"MessageContent": "", "MessageContentOmitted": true})

		body, contentType, err := f.hub.Payload(f.hub.store.Reader(t.Context()), f.view(), f.deliveries("full")[0], true)
		require.NoError(t, err)
		assert.Equal(t, got.body, body)
		assert.Equal(t, got.header.Get("Content-Type"), contentType)
	})
}

func TestEveryCatalogEventHasSampleAndReachesPausedEndpoint(t *testing.T) {
	eachStore(t, func(t *testing.T, f *fixture) {
		to := newReceiver(t, nil)
		f.create("e", to, noRetries)
		require.NoError(t, f.hub.PauseEndpoint(t.Context(), operator, "e", ""))
		for _, entry := range Catalog {
			sample, err := f.hub.Sample(entry.ID)
			require.NoError(t, err)
			assert.Contains(t, string(sample), entry.BusinessEventID)

			_, err = f.hub.Test(t.Context(), operator, "e", entry.BusinessEventID)
			require.NoError(t, err)
			got := to.next(t).event(t)
			assert.Equal(t, entry.ID, got.Type())
			assert.Contains(t, got.Extensions(), "test")
		}
		_, err := f.hub.Test(t.Context(), operator, "e", "waybill.queue.ful")
		require.ErrorContains(t, err, "waybill.queue.full")
	})
}

func TestMailEndpointGetsSummaryAndAttachment(t *testing.T) {
	eachStore(t, func(t *testing.T, f *fixture) {
		// The fixture's network leads port 25 to its in-memory SMTP server.
		box := &mail.Mailbox{Host: "127.0.0.1", TLS: "none", From: "waybill@example.com", To: []string{"ops@example.com"}}
		spec := Spec{Settings: domain.EndpointSettings{Kind: domain.MailEndpoint}, Target: Target{Mail: box}}
		_, err := f.hub.CreateEndpoint(t.Context(), operator, "e", spec, []domain.Activation{{}})
		require.NoError(t, err)
		f.fail("P7")

		f.awaitCounts("e", domain.DeliveryCounts{Delivered: 1})
		for _, want := range []string{"Subject: [Waybill] Failed: A report P7", "out of stock", "MessageQueue: Q", "event.json"} {
			assert.Contains(t, f.smtp.Messages()[0], want)
		}
	})
}
