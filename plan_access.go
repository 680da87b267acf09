package waybill

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/access"
)

// accessPlan is the part of the plan that says who may call, and where.
type accessPlan struct {
	publicURL *url.URL
	tokens    map[access.Digest]*domain.Caller
	proxies   []netip.Prefix
	// provider and certificate are nil without oidc and tls.
	provider    *access.Provider
	certificate *access.Certificate
}

func (p *plan) planAccess(top place) {
	var err error
	p.Listen, p.tokens = cmp.Or(p.Listen, "127.0.0.1:8080"), map[access.Digest]*domain.Caller{}
	if p.publicURL, err = p.urlFor(p.Listen); err != nil {
		p.faults = append(p.faults, err)
	}
	for i, token := range p.Access {
		p.planToken(top.at("access", strconv.Itoa(i)), token)
	}
	p.proxies = ranges(top.at("trusted_proxies"), p.TrustedProxies)
	if p.OIDC != nil {
		p.planOIDC(top.at("oidc"), p.OIDC)
	}
	if p.TLS != nil {
		p.planTLS(top.at("tls"), p.TLS)
	}
}

func (p *plan) planTLS(at place, files *TLS) {
	if files.Cert == "" || files.Key == "" {
		at.fail("give both cert and key, each the path of a PEM file")
		return
	}
	p.certificate = &access.Certificate{CertFile: p.path(files.Cert), KeyFile: p.path(files.Key), Logger: p.Logger}
	at.check(p.certificate.Load())
}

// urlFor returns the public URL of a node that listens on an address, if it may listen there.
func (p *plan) urlFor(listen string) (*url.URL, error) {
	host, port, err := net.SplitHostPort(listen)
	_, badPort := strconv.ParseUint(port, 10, 16)
	addr, _ := netip.ParseAddr(host)
	switch wildcard := host == "" || addr.IsUnspecified(); {
	case err != nil || badPort != nil:
		return nil, &ConfigError{[]string{"listen"}, domain.Quote(listen) + " is not a host and a port such as 127.0.0.1:8080"}
	case len(p.Access) == 0 && p.OIDC == nil && !access.IsLoopback(host):
		return nil, &ConfigError{[]string{"listen"}, "without access there is no sign-in, so only a loopback address may be listened on, and " + listen + " is none; add access, or listen on 127.0.0.1"}
	case p.PublicURL == "" && wildcard:
		return nil, &ConfigError{[]string{"listen"}, listen + " stands for every address, so links need a public_url; add one"}
	}
	scheme := "http://"
	if p.TLS != nil {
		scheme = "https://"
	}
	u, err := url.Parse(strings.TrimRight(cmp.Or(p.PublicURL, scheme+listen), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return nil, &ConfigError{[]string{"public_url"}, "it is not a URL such as https://example.com/waybill, without a user or a query"}
	}
	return u, nil
}

func (p *plan) planToken(at place, token Token) {
	at.at("name").check(domain.CheckName(token.Name))
	digest := sha256.Sum256([]byte(token.Token))
	switch given, err := hex.DecodeString(token.TokenSHA256); {
	case (token.Token == "") == (token.TokenSHA256 == ""):
		at.fail("give either token or token_sha256")
	case token.Token != strings.TrimSpace(token.Token):
		at.at("token").fail("it begins or ends with white space, which no header can carry")
	case token.Token != "":
		p.secrets = append(p.secrets, token.Token)
	case err != nil || len(given) != len(digest):
		at.at("token_sha256").fail("it is not 64 hex digits; `waybill token` makes a token and its digest")
	case access.Digest(given) == sha256.Sum256(nil):
		at.at("token_sha256").fail("it is the digest of an empty token; `waybill token` makes a token and its digest")
	default:
		digest = access.Digest(given)
	}
	if other := p.tokens[digest]; other != nil {
		at.fail("%s has the same token", other.Name)
	}
	p.tokens[digest] = &domain.Caller{
		Actor: domain.Actor("token:" + token.Name), Name: token.Name, Admin: token.Admin, Rights: p.rights(at.at("queues"), token.Queues),
	}
}

func (p *plan) rights(at place, given map[string][]string) map[string][]domain.Right {
	rights := map[string][]domain.Right{}
	for _, name := range sortedKeys(given) {
		queue := name
		if name != domain.EveryQueue {
			queue = p.queueName(at.at(name), name)
		}
		for _, right := range given[name] {
			rights[queue] = append(rights[queue], oneOf(at.at(name), right, domain.Send, domain.Read, domain.Operate))
		}
		if responses := domain.ResponseQueue(queue); p.definitions.Queue(responses) != nil {
			rights[responses] = rights[queue]
		}
	}
	return rights
}
