package waybill

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/waybill/waybill/handlers/access"
	"github.com/waybill/waybill/notify/transport"
)

func (p *plan) planOIDC(at place, given *OIDC) {
	issuer, err := url.Parse(given.Issuer)
	if err != nil || issuer.Host == "" || issuer.User != nil || issuer.Scheme != "https" && (issuer.Scheme != "http" || !access.IsLoopback(issuer.Hostname())) {
		at.at("issuer").fail("it is not an https URL such as https://login.microsoftonline.com/TENANT/v2.0")
	}
	if given.ClientID == "" {
		at.at("client_id").fail("it is required; the provider gives it when Waybill is registered there")
	}
	if given.ClientSecret != "" {
		p.secrets = append(p.secrets, given.ClientSecret)
	}
	p.provider = &access.Provider{
		Issuer: given.Issuer, ClientID: given.ClientID, ClientSecret: given.ClientSecret, Audiences: given.Audiences, Scopes: given.Scopes,
		GroupsClaim: cmp.Or(given.GroupsClaim, "groups"), RolesClaim: cmp.Or(given.RolesClaim, "roles"),
		Client: p.providerClient(at.at("ca_file"), given.CAFile), Logger: p.Logger,
	}
	if len(given.Audiences) == 0 {
		p.provider.Audiences = []string{given.ClientID}
	}
	if given.Scopes == nil {
		p.provider.Scopes = []string{"profile", "email"}
	}
	if len(given.Grants) == 0 {
		at.at("grants").fail("there are none, so nobody could sign in; add one such as {role: Operator, admin: true}")
	}
	for i, grant := range given.Grants {
		at := at.at("grants", strconv.Itoa(i))
		if (grant.Group == "") == (grant.Role == "") {
			at.fail("give either group or role")
		} else if !grant.Admin && len(grant.Queues) == 0 {
			at.fail("it gives no right; add queues, or admin")
		}
		p.provider.Grants = append(p.provider.Grants, access.Grant{
			Group: grant.Group, Role: grant.Role, Admin: grant.Admin, Rights: p.rights(at.at("queues"), grant.Queues),
		})
	}
}

// providerClient keeps no connection open, since the provider is seldom asked.
func (p *plan) providerClient(at place, caFile string) *http.Client {
	way := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	authorities, err := transport.ReadCertificates(p.path(caFile))
	if at.check(err); authorities != "" {
		system, _ := x509.SystemCertPool() // without one, the file's authorities stand alone
		way.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: cmp.Or(system, x509.NewCertPool())}
		way.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(authorities))
	}
	return &http.Client{Transport: way, Timeout: 10 * time.Second}
}
