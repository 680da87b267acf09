package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/app/signing"
)

func TestATypeThatNeedsASignatureIsNotOfferedForSending(t *testing.T) {
	t.Parallel()
	text, err := signing.NewKeyPEM()
	require.NoError(t, err)
	key, err := signing.ParseKey(text)
	require.NoError(t, err)
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "shop.pem", string(key.PublicPEM()))
	node := testenv.StartIn(t, dir, storetest.SQLite(t), `
queues: {Q: {}}
types:
  Invoice: {queues: [Q], nonrepudiation: true, handler: {noop: {}}}
  Note: {queues: [Q], handler: {noop: {}}}
signers: {shop: shop.pem}`)

	assert.NotContains(t, open(node.API, "/types/Invoice").text(), "Send one")
	assert.Contains(t, open(node.API, "/types/Note").text(), "Send one")
	form := open(node.API, "/send?type=Invoice")
	assert.Equal(t, "Note", form.all("select", "name", "type")[0].text())
	assert.Equal(t, "The type Invoice cannot be sent from here, so this form is for Note.", form.part("other-type").text())
	assert.Empty(t, open(node.API, "/send").part("other-type").text())
}
