package waybill

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/handlers/access"
	"github.com/waybill/waybill/handlers/connectors"
	"github.com/waybill/waybill/notify"
	"github.com/waybill/waybill/notify/transport"
	"github.com/waybill/waybill/schemas/content"
)

// plan is a Config that has been checked, given its defaults, and put in the inner packages' terms.
type plan struct {
	Config
	publicURL   *url.URL
	limits      domain.Limits
	guard       transport.Guard
	definitions *domain.Definitions
	handlers    map[string]connectors.Handler
	endpoints   []notify.Declared
	tokens      map[access.Digest]*domain.Caller
	clients     []*transport.Client
	programs    []*connectors.Exec
	// secrets are kept from the programs' environment.
	secrets []string
	// source is the store's name, which is known once it is open.
	source string

	faults   []error
	warnings []string
}

func newPlan(config Config) (*plan, error) {
	p := &plan{Config: config, handlers: map[string]connectors.Handler{}, tokens: map[access.Digest]*domain.Caller{}}
	top := place{plan: p}
	p.planNode(top)
	p.planLimits(top.at("limits"))
	p.planDefinitions(top)
	for _, name := range names(top.at("endpoints"), p.Endpoints) {
		p.planEndpoint(top.at("endpoints", name), name, p.Endpoints[name])
	}
	for i, token := range p.Access {
		p.planToken(top.at("access", strconv.Itoa(i)), token)
	}
	p.planEnvironments()
	return p, errors.Join(p.faults...)
}

func (p *plan) planNode(top place) {
	var err error
	p.Dir, err = filepath.Abs(p.Dir)
	top.at("dir").check(err)
	p.Logger = cmp.Or(p.Logger, slog.Default())
	if p.Store = cmp.Or(p.Store, "waybill.db"); sqldb.DialectOf(p.Store) == sqldb.Postgres {
		p.secrets = append(append(p.secrets, p.Store), (&transport.Target{URL: p.Store}).Credentials()...)
	} else if scheme, _, isURL := strings.Cut(p.Store, "://"); isURL || strings.Contains(p.Store, "password=") {
		top.at("store").fail("it is neither a SQLite path nor a postgres:// URL (it begins with %s)", domain.Quote(domain.Truncate(scheme, 5)))
	} else {
		p.Store = p.path(p.Store)
	}
	p.Lease = between(top.at("lease"), p.Lease, 15*time.Second, 100*time.Millisecond, time.Hour)
	p.ShutdownTimeout = between(top.at("shutdown_timeout"), p.ShutdownTimeout, 25*time.Second, 0, domain.Day)
	p.Listen = cmp.Or(p.Listen, "127.0.0.1:8080")
	if p.publicURL, err = p.urlFor(p.Listen); err != nil {
		p.faults = append(p.faults, err)
	}
	p.guard.Allow = ranges(top.at("egress", "allow"), p.Egress.Allow)
}

func ranges(at place, texts []string) (prefixes []netip.Prefix) {
	for i, text := range texts {
		prefix, err := netip.ParsePrefix(text)
		if addr, notAddr := netip.ParseAddr(text); notAddr == nil {
			prefix, err = netip.PrefixFrom(addr, addr.BitLen()), nil
		}
		if prefixes = append(prefixes, prefix); err != nil {
			at.at(strconv.Itoa(i)).fail("%s is not an address or a range such as 10.0.0.0/8", domain.Quote(text))
		}
	}
	return prefixes
}

// urlFor returns the public URL of a node that listens on an address, if it may listen there.
func (p *plan) urlFor(listen string) (*url.URL, error) {
	host, port, err := net.SplitHostPort(listen)
	_, badPort := strconv.ParseUint(port, 10, 16)
	addr, _ := netip.ParseAddr(host)
	switch wildcard := host == "" || addr.IsUnspecified(); {
	case err != nil || badPort != nil:
		return nil, &ConfigError{[]string{"listen"}, domain.Quote(listen) + " is not a host and a port such as 127.0.0.1:8080"}
	case len(p.Access) == 0 && !access.IsLoopback(host):
		return nil, &ConfigError{[]string{"listen"}, "without access there is no sign-in, so only a loopback address may be listened on, and " + listen + " is none; add access, or listen on 127.0.0.1"}
	case p.PublicURL == "" && wildcard:
		return nil, &ConfigError{[]string{"listen"}, listen + " stands for every address, so links need a public_url; add one"}
	}
	u, err := url.Parse(strings.TrimRight(cmp.Or(p.PublicURL, "http://"+listen), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return nil, &ConfigError{[]string{"public_url"}, "it is not a URL such as https://example.com/waybill, without a user or a query"}
	}
	return u, nil
}

func (p *plan) planLimits(at place) {
	const mostBytes, mostKey = 512 << 20, 2 << 10 // a key has to fit an entry of PostgreSQL's indexes
	l := p.Limits
	p.limits = domain.Limits{
		Content: between(at.at("content"), l.Content, 8<<20, 1, mostBytes),
		Request: between(at.at("request"), l.Request, max(32<<20, l.Content), 1, mostBytes),
		Batch:   between(at.at("batch"), l.Batch, 10_000, 1, 1_000_000),
		Nesting: between(at.at("nesting"), l.Nesting, 200, 1, content.MaxNesting),
		Key:     between(at.at("key"), l.Key, 1<<10, 1, mostKey),
		URL:     between(at.at("url"), l.URL, 4<<10, 128, 1<<20),
	}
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
	for _, name := range slices.Sorted(maps.Keys(given)) {
		queue := name
		if name != domain.EveryQueue {
			queue = p.queueName(at.at(name), name)
		}
		for _, right := range given[name] {
			rights[queue] = append(rights[queue], oneOf(at.at(name), right, domain.Send, domain.Read, domain.Operate))
		}
	}
	return rights
}

func (p *plan) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Dir, name)
}

func (p *plan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}
