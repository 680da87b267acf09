package waybill

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/handlers/api"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/handlers/processor"
	"github.com/waybill/waybill/handlers/queries"
	"github.com/waybill/waybill/handlers/scheduler"
	"github.com/waybill/waybill/handlers/signing"
	"github.com/waybill/waybill/handlers/stages"
	"github.com/waybill/waybill/notify"
	"github.com/waybill/waybill/notify/transport"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/schemas/contract"
)

// Waybill is one node on a store. Its methods may be called from many goroutines.
type Waybill struct {
	plan      *plan
	store     *eventstore.Store
	node      *eventstore.Node
	hub       *notify.Hub
	commands  *commands.Commands
	queries   *queries.Queries
	processor *processor.Processor
	api       http.Handler
	publicURL atomic.Pointer[url.URL]
	// chores run beside the processor until their context ends.
	chores []func(context.Context)
	// closers run after the last commit.
	closers []func()

	// stopping ends when a shutdown begins.
	stopping context.Context
	stop     context.CancelFunc
	started  atomic.Bool
	// running is held by Run and Serve, so that Close can wait for them.
	running sync.Mutex
	closed  sync.Once
}

// New opens the store, and creates or migrates it if need be. Messages can be sent at once;
// they are processed while Run or Serve runs. A fault in the config is a [*ConfigError].
func New(ctx context.Context, config Config) (*Waybill, error) {
	p, err := newPlan(config)
	if err != nil {
		return nil, err
	}
	store, err := eventstore.Open(ctx, eventstore.Options{Location: p.Store, Views: projections.Migrations, Logger: p.Logger})
	if err != nil {
		return nil, err
	}
	w := &Waybill{plan: p, store: store, node: store.NewNode(p.Lease)}
	w.stopping, w.stop = context.WithCancel(context.WithoutCancel(ctx))
	w.publicURL.Store(p.publicURL)
	w.commands = &commands.Commands{
		Store: store, Writer: eventstore.NewWriter(store, projections.NewState()), Definitions: p.definitions, Limits: p.limits, Doors: p.doors,
	}
	if err := w.wire(ctx); err != nil {
		_ = w.Close()
		return nil, publicError(err)
	}
	return w, nil
}

func (w *Waybill) wire(ctx context.Context) (err error) {
	p := w.plan
	if w.commands.Tracer, err = w.startTracing(ctx); err != nil {
		return err
	}
	w.hub, err = notify.New(ctx, notify.Options{
		Store: w.store, Writer: w.commands.Writer, Node: w.node, Definitions: p.definitions, Endpoints: p.endpoints,
		PublicURL: w.URL, Network: transport.SystemNetwork(), Guard: p.guard, URLLimit: p.limits.URL, Tracer: w.commands.Tracer, Logger: p.Logger,
	})
	if err != nil {
		return err
	}
	if w.commands.Key, err = w.signingKey(ctx); err != nil {
		return err
	}
	w.commands.Hub = w.hub
	w.queries = &queries.Queries{
		Store: w.store, Hub: w.hub, Definitions: p.definitions, StartedAt: time.Now(), Key: w.commands.Key, Contracts: map[string]*contract.Contract{},
	}
	for name, door := range p.doors {
		w.queries.Contracts[name] = door.Contract
	}
	w.processor = processor.New(&stages.Runner{Commands: w.commands, Pipelines: p.pipelines, Outlets: p.outlets}, w.node, p.Logger)
	w.chores = append(w.chores, (&scheduler.Scheduler{Commands: w.commands, Jobs: p.jobs, Logger: p.Logger}).Run)
	options := api.Options{Commands: w.commands, Queries: w.queries, Processor: w.processor, Hub: w.hub, Logger: p.Logger, Stopping: w.stopping}
	w.wireOperation(&options)
	if err := w.wireAudit(&options); err != nil {
		return err
	}
	if w.api, err = w.wireHTTP(options); err != nil {
		return err
	}
	return w.commands.Align(ctx)
}

// signingKey returns the config's key, or if a type needs one the store's, which it makes once.
func (w *Waybill) signingKey(ctx context.Context) (*signing.Key, error) {
	if w.plan.key != nil || !slices.ContainsFunc(w.plan.definitions.Types, func(t *domain.Type) bool { return t.Nonrepudiation }) {
		return w.plan.key, nil
	}
	text, err := signing.NewKeyPEM()
	if err == nil {
		text, err = w.store.EnsureSecret(ctx, "signing-key", text)
	}
	if err != nil {
		return nil, err
	}
	return signing.ParseKey(text)
}

// Handler returns the HTTP API, for a server of the program's own.
func (w *Waybill) Handler() http.Handler { return w.api }

// URL returns the base of the node's links.
func (w *Waybill) URL() string { return w.publicURL.Load().String() }

// Close shuts a running node down, and closes the store.
func (w *Waybill) Close() (err error) {
	w.stop()
	w.running.Lock()
	defer w.running.Unlock()
	w.closed.Do(func() {
		w.commands.Writer.Close()
		for _, client := range w.plan.clients {
			client.Close()
		}
		for _, closer := range w.closers {
			closer()
		}
		err = w.store.Close()
	})
	return err
}
