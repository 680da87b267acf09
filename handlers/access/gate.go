// Package access finds out who is calling.
//
// It is internal to Waybill.
package access

import (
	"crypto/sha256"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/waybill/waybill/domain"
)

// Digest is the SHA-256 of a token. Only digests are compared, so timing tells nothing of a token.
type Digest = [sha256.Size]byte

// Gate knows the callers. With none there is no sign-in, and only this machine may call.
type Gate struct {
	Tokens    map[Digest]*domain.Caller
	PublicURL func() *url.URL
}

// Open reports whether there is no sign-in.
func (g *Gate) Open() bool { return len(g.Tokens) == 0 }

var (
	errNoToken    = domain.Refuse(domain.Unauthenticated, "unauthenticated", "this needs a token; send it as Authorization: Bearer TOKEN, or as the password of HTTP Basic")
	errWrongToken = domain.Refuse(domain.Unauthenticated, "invalid_token", "the token is not known; check it against access in the config")
	errCrossSite  = domain.Refuse(domain.Forbidden, "cross_site", "a page of another site may not change anything here")
)

// Admit refuses a request that a browser or the network should not have brought here, whoever sent it.
func (g *Gate) Admit(r *http.Request) error {
	public := g.PublicURL()
	if g.Open() {
		if peer, err := netip.ParseAddrPort(r.RemoteAddr); err == nil && !peer.Addr().Unmap().IsLoopback() {
			return domain.Refuse(domain.Forbidden, "not_local", "without access in its config, this server answers only its own machine")
		}
		// A foreign name that resolves to loopback is how a web page reaches a local server.
		if host := hostOf(r.Host); !IsLoopback(host) && !strings.EqualFold(host, public.Hostname()) {
			return domain.Refuse(domain.Forbidden, "foreign_host", "the Host %s is not this server's; use localhost, or set public_url", domain.Quote(r.Host))
		}
	}
	var crossSite http.CrossOriginProtection
	if crossSite.Check(r) != nil && r.Header.Get("Origin") != public.Scheme+"://"+public.Host {
		return errCrossSite
	}
	return nil
}

// Identify returns who sent a request.
func (g *Gate) Identify(r *http.Request) (*domain.Caller, error) {
	if g.Open() {
		return domain.LocalCaller, nil
	}
	token := tokenOf(r)
	if token == "" {
		return nil, errNoToken
	}
	if caller := g.Tokens[sha256.Sum256([]byte(token))]; caller != nil {
		return caller, nil
	}
	return nil, errWrongToken
}

func tokenOf(r *http.Request) string {
	if _, password, isBasic := r.BasicAuth(); isBasic {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

func hostOf(hostPort string) string {
	if host, _, err := net.SplitHostPort(hostPort); err == nil {
		return host
	}
	return strings.Trim(hostPort, "[]")
}

// IsLoopback reports whether a host can only be this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.Unmap().IsLoopback()
}
