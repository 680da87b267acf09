// Package notify sends webhooks and emails: it builds business events from the log, and
// delivers them, signed, to the endpoints whose activations matched.
//
// A delivery is created in the commit of the event that it reports. From there:
//
//   - the dispatcher (dispatcher.go) runs one sender for each endpoint that is assigned to this node;
//   - the sender (sender.go) is handed the deliveries by the writer (handoff.go) or reads them, and starts a goroutine for each that is due;
//   - that goroutine builds the payload (payload_source.go or recent_sources.go, payload.go), sends it (connection.go),
//     and has the writer append the result (record_attempt.go).
//
// A batch or a digest is one request for several deliveries (sender_batch.go). A pull endpoint has no sender (pull.go).
//
// The other files hold what an operator can do with endpoints and deliveries.
//
// It is internal to Waybill.
package notify

import (
	"log/slog"
	"sync/atomic"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/cluster"
	"github.com/waybill/waybill/notify/httpclient"
	"github.com/waybill/waybill/notify/tracing"
	"github.com/waybill/waybill/projections/state"
)

// Options are the dependencies and settings of a Hub.
type Options struct {
	Store  *eventstore.Store
	Writer *state.Writer
	Node   *cluster.Node
	// Settings have been through GenerateSecrets.
	Settings *Settings
	// PublicURL returns the base of links. It is a function since it may follow the listener.
	PublicURL func() string
	Network   httpclient.Network
	Tracer    tracing.Tracer
	Logger    *slog.Logger
}

// Hub manages endpoints and their deliveries. It is safe for concurrent use: only its settings change after New.
type Hub struct {
	store       *eventstore.Store
	writer      *state.Writer
	node        *cluster.Node
	settings    atomic.Pointer[Settings]
	publicURL   func() string
	network     httpclient.Network
	tracer      tracing.Tracer
	logger      *slog.Logger
	senders     *senderSet
	limits      *subscriberLimits
	pulls       *pullWaiters
	reads       *sharedReads
	recent      recentSources
	assignments *assignmentCheck
}

// New makes a hub.
func New(options Options) *Hub {
	h := &Hub{
		store: options.Store, writer: options.Writer, node: options.Node, publicURL: options.PublicURL,
		network: options.Network, tracer: options.Tracer, logger: options.Logger,
		limits: newSubscriberLimits(), senders: &senderSet{byName: map[string]*sender{}}, pulls: &pullWaiters{},
		reads: newSharedReads(options.Store, options.Node), assignments: &assignmentCheck{node: options.Node},
	}
	h.Configure(options.Settings)
	return h
}

// Directory finds endpoints, both those of the config and those made over the API.
func (h *Hub) Directory() *domain.EndpointDirectory {
	return h.definitions().Directory(h.store.Source())
}

// logError logs an error, unless it comes from a shutdown or from an outage that the store logs itself.
func (h *Hub) logError(message string, err error, attributes ...any) {
	if eventstore.ShouldLog(err) {
		h.logger.Error(message, append(attributes, "error", err)...)
	}
}
