package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/domain/textutil"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/notify/httpclient"
	"github.com/waybill/waybill/notify/tracing"
)

// maxReplyBytes is how much of a receiver's response is stored with each attempt.
const maxReplyBytes = 1 << 10

// connection sends to an endpoint with one version of its settings and secrets; a change makes a new connection.
// Delivery goroutines share it, and only allowedRate changes.
type connection struct {
	hub      *Hub
	endpoint *domain.Endpoint
	// secretsAt and settings identify that version.
	settings  *Settings
	secretsAt int64
	client    *httpclient.Client
	target    *Target
	format    requestFormat
	// guard is nil for a trusted endpoint.
	guard *httpclient.Guard
	// allowedRate is the rate that the receiver consented to. It is nil until it has.
	allowedRate atomic.Pointer[domain.Rate]
}

func (h *Hub) connect(r sqldb.Reader, endpointState *domain.EndpointState) (*connection, error) {
	settings := h.settings.Load()
	endpoint, err := settings.Definitions.Directory(h.store.Source()).Find(endpointState.Name, map[string]*domain.EndpointState{endpointState.Name: endpointState})
	if err != nil {
		return nil, err
	}
	target, err := h.targetIn(settings, r, endpoint)
	if err != nil {
		return nil, err
	}
	format, err := formatOf(endpoint.EndpointSettings, target)
	if err != nil {
		return nil, err
	}
	guard := h.guardOf(endpoint.Name)
	if endpoint.FromConfig {
		guard = nil
	}
	client, err := httpclient.NewClient(target.Target, h.network, guard)
	if err != nil {
		return nil, err
	}
	if format.template != nil {
		client.AlsoRedact(format.template.Secrets())
	}
	return &connection{
		hub: h, endpoint: endpoint, secretsAt: endpointState.SecretsAt, settings: settings, client: client, target: target, format: format, guard: guard,
	}, nil
}

// close ends the idle connections. c may be nil.
func (c *connection) close() {
	if c != nil {
		c.client.Close()
	}
}

// interval returns the minimum time between two requests.
func (c *connection) interval() time.Duration {
	if allowedRate := c.allowedRate.Load(); allowedRate != nil {
		return max(allowedRate.Interval(), c.endpoint.Rate.Interval())
	}
	return c.endpoint.Rate.Interval()
}

// attempt sends a delivery once, outside any transaction. An error means that it was
// not attempted, or was canceled by a shutdown. source may be nil, and is then read here.
func (c *connection) attempt(ctx context.Context, d *domain.Delivery, source *payloadSource) (*domain.DeliveryReply, error) {
	r, release, err := c.prepareRequest(ctx, d, source)
	if err != nil {
		return notSent(ctx, err)
	}
	defer release()
	reply, err := c.sendTraced(ctx, d.ID, r)
	if err == nil && d.MayQuoteOtherMessage(c.endpoint.Kind) {
		reply.DropBody()
	}
	return reply, err
}

// notSent turns the error of a payload that cannot be built into the delivery's last reply. It returns an error that may pass as it is.
func notSent(ctx context.Context, err error) (*domain.DeliveryReply, error) {
	if ctx.Err() != nil || errors.Is(err, sqldb.ErrOutage) || domain.IsKind(err, domain.Overloaded) {
		return nil, err
	}
	return &domain.DeliveryReply{NotSent: true, Error: "the payload cannot be built: " + textutil.Printable(err.Error(), maxReplyBytes)}, nil
}

// sendTraced sends a request within a span of the delivery, or of the first if it has several. An error means that a shutdown canceled it.
func (c *connection) sendTraced(ctx context.Context, id domain.DeliveryID, r request) (*domain.DeliveryReply, error) {
	began := time.Now()
	parent := tracing.WithTraceparent(ctx, r.Trace)
	traced, endSpan := c.hub.tracer.Start(parent, "deliver "+id.Endpoint, trace.SpanKindClient, "waybill.delivery", id.String())
	reply := c.send(traced, r)
	var failure string
	if !reply.Delivered() {
		failure = "it was not delivered"
	}
	endSpan(failure)
	reply.Took = time.Since(began)
	if reply.Status == 0 && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return reply, nil
}

func (c *connection) send(ctx context.Context, r request) *domain.DeliveryReply {
	ctx, cancel := context.WithTimeout(ctx, c.endpoint.Timeout.Std())
	defer cancel()
	if c.target.Mail != nil {
		return c.sendEmail(ctx, r)
	}
	if c.target.Publisher != nil {
		return c.publish(ctx, r)
	}
	if failed := c.askConsent(ctx); failed != nil {
		return failed
	}
	if c.endpoint.Consent {
		r.Header.Set(originHeader, c.hub.origin())
	}
	return replyOf(c.client.Send(ctx, r.Request))
}

// replyOf turns the result of an HTTP request into what is stored of it.
func replyOf(response *httpclient.Response, err error) *domain.DeliveryReply {
	if err != nil {
		return &domain.DeliveryReply{Error: textutil.Printable(err.Error(), maxReplyBytes)}
	}
	reply := &domain.DeliveryReply{Status: response.Status, Body: textutil.Printable(response.Text(maxReplyBytes), maxReplyBytes)}
	if response.OK() {
		return reply
	}
	reply.Error = fmt.Sprintf("HTTP %d %s", response.Status, http.StatusText(response.Status))
	reply.RetryAfter = response.RetryAfter
	// Power Automate says in this form why a flow did not start.
	var flow struct {
		Error struct{ Code, Message string }
	}
	if response.Status >= 300 && response.Status < 400 {
		reply.Error += ": redirects are not followed; give the endpoint the final URL"
		return reply
	}
	err = json.Unmarshal([]byte(response.Text(len(response.Body))), &flow)
	if err == nil && flow.Error.Code != "" {
		reply.Error = textutil.Printable(reply.Error+": "+flow.Error.Code+": "+flow.Error.Message, maxReplyBytes)
	}
	return reply
}
