package waybill

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/handlers/api"
	"github.com/waybill/waybill/handlers/metrics"
	"github.com/waybill/waybill/handlers/outbox"
	"github.com/waybill/waybill/notify/transport"
)

func (p *plan) planOutboxes(at place) {
	readers := map[string]string{}
	for _, name := range names(at, p.Outboxes) {
		given, at := p.Outboxes[name], at.at(name)
		o := &outbox.Outbox{
			Name: name, Type: given.Type, Queue: given.Queue, Poll: between(at.at("poll"), given.Poll, 200*time.Millisecond, time.Millisecond, time.Hour),
			Caller: &domain.Caller{Actor: domain.Actor("outbox:" + name), Name: name, Admin: true},
		}
		if given.Type != "" {
			_, _, err := p.definitions.Route(given.Type, given.Queue, domain.AnyQueue)
			at.at("type").check(err)
		} else if given.Queue != "" {
			p.queueName(at.at("queue"), given.Queue)
		}
		var err error
		switch o.Table, err = outbox.NewTable(cmp.Or(given.URL, p.Store), cmp.Or(given.Table, "watermill_"+cmp.Or(given.Topic, name))); {
		case given.URL == "" && sqldb.DialectOf(p.Store) != sqldb.Postgres:
			at.fail("the store is not on PostgreSQL, so give the url of the application's database")
		case given.Table != "" && given.Topic != "":
			at.fail("give either topic or table")
		case err != nil:
			at.at("url").check(err)
		case readers[o.Table.Identity()] != "":
			at.fail("outbox %s reads the same table, so each row would be taken twice", readers[o.Table.Identity()])
		default:
			readers[o.Table.Identity()], p.outboxes = name, append(p.outboxes, o)
		}
		p.secrets = append(append(p.secrets, given.URL), (&transport.Target{URL: given.URL}).Credentials()...)
	}
}

func (p *plan) planTracing(at place) {
	if p.Tracing == nil {
		return
	}
	target := transport.Target{URL: p.Tracing.URL, Headers: p.Tracing.Headers}
	at.check(target.Check(p.limits.URL))
	between(at.at("sample_one_in"), p.Tracing.SampleOneIn, 1, 1, math.MaxInt32)
	p.secrets = append(p.secrets, target.Credentials()...)
}

// startTracing returns the zero Tracer unless the config asks for spans.
func (w *Waybill) startTracing(ctx context.Context) (transport.Tracer, error) {
	t := w.plan.Tracing
	if t == nil {
		return transport.Tracer{}, nil
	}
	collector, _ := url.Parse(t.URL) // the plan has checked it
	if strings.Trim(collector.Path, "/") == "" {
		collector.Path = "/v1/traces"
	}
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(collector.String()), otlptracehttp.WithHeaders(t.Headers))
	if err != nil {
		return transport.Tracer{}, fmt.Errorf("start tracing: %w", err)
	}
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(exporter), sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(1/float64(max(t.SampleOneIn, 1))))),
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", cmp.Or(t.Service, "waybill")), attribute.String("service.instance.id", w.node.Name))),
	)
	w.closers = append(w.closers, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			w.plan.Logger.Warn("the last spans could not be sent", "error", err)
		}
	})
	return transport.Tracer{Spans: provider.Tracer("waybill")}, nil
}

func (w *Waybill) wireOperation(options *api.Options) {
	options.Metrics, options.Outboxes = metrics.New(w.queries), w.plan.outboxes
	w.commands.Writer.Observe(options.Metrics.Observe)
	for _, o := range w.plan.outboxes {
		w.chores = append(w.chores, func(ctx context.Context) { o.Run(ctx, w.commands, w.node, w.plan.Logger) })
	}
}
