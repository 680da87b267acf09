package console_test

import (
	"net/http"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/internal/testenv"
	"github.com/waybill/waybill/handlers/app/queries"
)

func (d desk) actAfterAColleagueChangedTheEndpoint() {
	d.ben.Do(http.MethodPost, "endpoints", `{"name": "moved", "kind": "pull", "activations": [{"company": "USMF"}]}`).Is(http.StatusCreated)
	d.failed(`"source": {"company": "USMF"},`, "replayed", "no")
	for refusal, meanwhile := range map[string]func(){
		"its settings or secrets have been saved": func() { d.patch("endpoints/moved", `{"max_content": 100}`) },
		"the endpoint has other activations now":  func() { d.ben.Post("endpoints/moved/activations", `{"activations": [{}]}`) },
	} {
		d.visit("/endpoints/moved")
		d.paste("#replay [name=after]", "0")
		d.click("#replay button")
		d.sees("dialog[open]", "Events that its activations match")
		meanwhile()
		d.click("#dialog-yes")
		d.sees("#replay [data-fault]", refusal)
	}
	require.Empty(d.t, d.ben.Events("type=endpoint.replayed"))

	// The page cannot follow the change, as on a bad line.
	d.visit("/endpoints/moved")
	evaluate[bool](d.browser, `(real => Boolean(window.fetch = (url, options) => (options ? real(url, options) : Promise.reject())))(fetch)`)
	d.paste("#activate [name=companies]", "USMF, DEMF")
	d.patch("endpoints/moved", `{"max_content": 200}`)
	d.click("#activate button")
	d.sees("#activate [data-fault]", "has changed since it was read")
	d.click("#test")
	d.confirm("has changed since it was read")

	d.visit("/endpoints/moved")
	d.paste("#activate [name=companies]", "USMF, DEMF")
	for _, added := range []string{"1", "0"} {
		d.click("#activate button")
		d.until(`!document.querySelector('#activate').ariaBusy`)
		d.sees("#toast", "did not have yet: "+added)
	}
	require.Len(d.t, testenv.Get[queries.Endpoint](d.ben, "endpoints/moved").Activations, 3)
	d.ben.Do(http.MethodDelete, "endpoints/moved", "").Is(http.StatusNoContent)
}

func (d desk) changeTheCredentials() {
	const client = `"oauth2": {"token_url": "http://127.0.0.1:9/old", "client_id": "app", "client_secret": "first", "scope": "orders"}`
	d.ben.Do(http.MethodPost, "endpoints", `{"name": "erp", "url": "http://127.0.0.1:9/", "activations": [], `+client+`}`).Is(http.StatusCreated)
	d.visit("/endpoints/erp")
	d.lacks("#change [name=secret]")
	d.paste("#change [name='oauth2.token_url']", "http://127.0.0.1:9/new")
	d.click("#change .primary")
	d.sees("#change [data-fault]", "client_secret are required")
	d.paste("#change [name='oauth2.client_secret']", "second")
	d.click("#change .primary")
	d.sees("#toast", "Changed.")
	require.Equal(d.t, &queries.EndpointOAuth2{ClientID: "app", Scope: "orders"}, testenv.Get[queries.Endpoint](d.ben, "endpoints/erp").OAuth2)
}

func (d desk) respectTheQuiet() {
	busy := testenv.NewReceiver(d.t, func(w http.ResponseWriter, _ testenv.Call) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	d.ben.Do(http.MethodPost, "endpoints", `{"name": "busy", "activations": [], "url": `+testenv.Quote(busy.URL)+`}`).Is(http.StatusCreated)
	d.ben.Post("endpoints/busy/test", "")
	d.visit("/endpoints/busy")
	d.sees("#head", "asked for quiet")
	d.lacks("#test")
	d.click("#resume")
	d.sees("#test", "Send a test")
}
