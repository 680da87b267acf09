package waybill

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/handlers/connectors"
	"github.com/waybill/waybill/handlers/outbox"
	"github.com/waybill/waybill/handlers/scheduler"
	"github.com/waybill/waybill/handlers/signing"
	"github.com/waybill/waybill/handlers/stages"
	"github.com/waybill/waybill/notify"
	"github.com/waybill/waybill/notify/transport"
	"github.com/waybill/waybill/schemas/content"
)

// plan is a Config that has been checked, given its defaults, and put in the inner packages' terms.
type plan struct {
	Config
	accessPlan
	auditPlan
	limits      domain.Limits
	guard       transport.Guard
	definitions *domain.Definitions
	doors       map[string]*commands.Door
	pipelines   map[string]stages.Pipeline
	outlets     map[string]*stages.Outlet
	jobs        []scheduler.Job
	outboxes    []*outbox.Outbox
	signers     []signing.Signer
	key         *signing.Key
	endpoints   []notify.Declared
	clients     []*transport.Client
	programs    []*connectors.Exec
	// secrets are kept from the programs' environment.
	secrets []string

	faults   []error
	warnings []string
}

func newPlan(config Config) (*plan, error) {
	p := &plan{
		Config: config, doors: map[string]*commands.Door{}, pipelines: map[string]stages.Pipeline{},
		outlets: map[string]*stages.Outlet{},
	}
	top := place{plan: p}
	p.planNode(top)
	p.planLimits(top.at("limits"))
	p.planKeys(top)
	p.planDefinitions(top)
	p.planJobs(top.at("jobs"))
	for _, name := range names(top.at("endpoints"), p.Endpoints) {
		p.planEndpoint(top.at("endpoints", name), name, p.Endpoints[name])
	}
	p.planOutboxes(top.at("outboxes"))
	p.planTracing(top.at("tracing"))
	p.planAccess(top)
	p.planAudit(top)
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

func (p *plan) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Dir, name)
}

func (p *plan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}
