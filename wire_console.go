package waybill

import (
	"net/http"

	"github.com/waybill/waybill/handlers/access"
	"github.com/waybill/waybill/handlers/api"
	"github.com/waybill/waybill/handlers/console"
)

// wireHTTP returns all that the node serves.
func (w *Waybill) wireHTTP(options api.Options) (http.Handler, error) {
	p := w.plan
	options.Gate = &access.Gate{
		Tokens: p.tokens, Provider: p.provider, Proxies: p.proxies, PublicURL: w.publicURL.Load, Store: w.store, Logger: p.Logger,
	}
	return console.New(api.New(options))
}
