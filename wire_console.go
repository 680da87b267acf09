package waybill

import (
	"net/http"

	"github.com/waybill/waybill/handlers/access"
	"github.com/waybill/waybill/handlers/api"
)

// wireHTTP returns all that the node serves.
func (w *Waybill) wireHTTP(options api.Options) (http.Handler, error) {
	options.Gate = &access.Gate{Tokens: w.plan.tokens, PublicURL: w.publicURL.Load}
	return api.New(options), nil
}
