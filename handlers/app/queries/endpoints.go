package queries

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/notify"
)

// Endpoint is an endpoint without its secrets.
type Endpoint struct {
	Name string `json:"name"`
	// Subscriber is whose it is, if not the admins'.
	Subscriber string              `json:"subscriber,omitempty"`
	Kind       domain.EndpointKind `json:"kind"`
	Mode       domain.ContentMode  `json:"mode"`
	// URL is only the scheme and host, since the path and query are secret.
	URL         string          `json:"url"`
	Retry       EndpointRetry   `json:"retry"`
	Timeout     domain.Duration `json:"timeout"`
	Ordered     bool            `json:"ordered"`
	Concurrency int             `json:"concurrency"`
	Rate        domain.Rate     `json:"rate"`
	Consent     bool            `json:"consent"`
	MaxContent  int             `json:"max_content"`
	// Template is sent in place of the CloudEvent.
	Template json.RawMessage `json:"template,omitempty"`
	// Digest is 0s, and Batch 0, if each event has a request of its own.
	Digest domain.Duration `json:"digest"`
	Batch  int             `json:"batch"`
	// Mail is set for the kind mail.
	Mail *EndpointMail `json:"mail,omitempty"`
	// OAuth2 is set if it gets tokens with client credentials.
	OAuth2 *EndpointOAuth2 `json:"oauth2,omitempty"`
	// HeaderNames are those of the extra headers, and Credentials the kinds in use.
	HeaderNames []string `json:"header_names"`
	Credentials []string `json:"credentials"`
	// Declared is set if the config defines the endpoint.
	Declared bool `json:"declared"`
	// State is active, failing, paused or disabled.
	State          string                `json:"state"`
	Paused         bool                  `json:"paused"`
	Disabled       bool                  `json:"disabled"`
	DisabledReason string                `json:"disabled_reason,omitempty"`
	FailingSince   domain.Time           `json:"failing_since"`
	QuietUntil     domain.Time           `json:"quiet_until"`
	Deliveries     domain.DeliveryCounts `json:"deliveries"`
	Activations    []Activation          `json:"activations"`
	// OverlapUntil is set while a replaced secret still signs.
	OverlapUntil domain.Time `json:"overlap_until,omitempty"`
	// Actions are what the caller may do with it now, and ETag is for If-Match.
	Actions []string `json:"actions"`
	ETag    string   `json:"etag"`
	// Secret is set only in the answer that creates the endpoint.
	Secret string `json:"secret,omitempty"`
}

// EndpointMail is a mailbox without its credentials.
type EndpointMail struct {
	Host string   `json:"host"`
	Port int      `json:"port"`
	TLS  string   `json:"tls"`
	From string   `json:"from"`
	To   []string `json:"to"`
}

// EndpointOAuth2 is a client without its secret and its token URL.
type EndpointOAuth2 struct {
	ClientID string `json:"client_id"`
	Scope    string `json:"scope"`
}

// EndpointRetry holds the waits between a delivery's attempts.
type EndpointRetry struct {
	Delays []domain.Duration `json:"delays"`
}

// Activation is an activation with the name of its endpoint.
type Activation struct {
	domain.Activation
	Endpoint string `json:"endpoint"`
}

// Endpoints lists a subscriber's own endpoints, and to any other caller all.
func (q *Queries) Endpoints(ctx context.Context, caller *domain.Caller) ([]Endpoint, error) {
	return inSnapshot(ctx, q, func(s *snapshot) ([]Endpoint, error) {
		return s.showEndpoints(caller, q.Hub.EndpointsOf(s.view, caller))
	})
}

// SubscriberEndpoints lists one subscriber's endpoints, as an admin sees them.
func (q *Queries) SubscriberEndpoints(ctx context.Context, name string) ([]Endpoint, error) {
	return inSnapshot(ctx, q, func(s *snapshot) ([]Endpoint, error) {
		return s.showEndpoints(domain.LocalCaller, q.Hub.EndpointsOf(s.view, s.view.Subscriber(name).Caller()))
	})
}

// EndpointNames is Endpoints without all but the names, and reads no secret.
func (q *Queries) EndpointNames(ctx context.Context, caller *domain.Caller) ([]string, error) {
	return inSnapshot(ctx, q, func(s *snapshot) (names []string, _ error) {
		for _, e := range q.Hub.EndpointsOf(s.view, caller) {
			names = append(names, caller.ShownEndpoint(e.Name))
		}
		return names, nil
	})
}

func (s *snapshot) showEndpoints(caller *domain.Caller, endpoints []*domain.Endpoint) (list []Endpoint, _ error) {
	for _, e := range endpoints {
		shown, err := s.showEndpoint(caller, e)
		if err != nil {
			return nil, err
		}
		list = append(list, *shown)
	}
	return list, nil
}

// Endpoint returns one endpoint, by the name that the caller has for it.
func (q *Queries) Endpoint(ctx context.Context, caller *domain.Caller, name string) (*Endpoint, error) {
	return inSnapshot(ctx, q, func(s *snapshot) (*Endpoint, error) {
		e, err := q.Hub.FindEndpoint(s.view, caller.StoredEndpoint(name))
		if err != nil {
			return nil, err
		}
		return s.showEndpoint(caller, e)
	})
}

func (s *snapshot) showEndpoint(caller *domain.Caller, e *domain.Endpoint) (*Endpoint, error) {
	target, err := s.queries.Hub.Target(s.reader, e)
	if err != nil {
		return nil, err
	}
	endpointState := s.view.Endpoint(e.Name)
	shown := &Endpoint{
		Kind: e.Kind, Mode: e.Mode, URL: e.Origin, Retry: EndpointRetry{orEmpty(e.Delays)}, Timeout: e.Timeout, Ordered: e.Ordered,
		Concurrency: e.Concurrency, Rate: e.Rate, Consent: e.Consent, MaxContent: e.MaxContent, Declared: e.FromConfig,
		Template: target.Template, Digest: domain.Duration(e.DigestPeriod()), Batch: e.Batch,
		HeaderNames: orEmpty(slices.Sorted(maps.Keys(target.Headers))), Credentials: credentialKinds(target),
		State: endpointStatus(endpointState), Paused: endpointState.Paused, Disabled: endpointState.Disabled != "", DisabledReason: endpointState.Disabled,
		FailingSince: endpointState.FailingSince, Deliveries: endpointState.Counts, Activations: make([]Activation, len(e.Activations)),
	}
	shown.OverlapUntil = target.OverlapUntil(s.head.Now)
	shown.Actions, err = s.endpointActions(e, endpointState)
	if err != nil {
		return nil, err
	}
	shown.ETag = endpointState.Version(e).ETag()
	shown.Name = caller.ShownEndpoint(e.Name)
	shown.Subscriber, _ = domain.SplitEndpointName(e.Name)
	if mailbox := target.Mail; mailbox != nil {
		shown.Mail = &EndpointMail{Host: mailbox.Host, Port: mailbox.Port, TLS: mailbox.TLS, From: mailbox.From, To: mailbox.To}
	}
	if client := target.OAuth2; client != nil {
		shown.OAuth2 = &EndpointOAuth2{ClientID: client.ClientID, Scope: client.Scope}
	}
	if endpointState.ThrottledUntil > s.head.Now {
		shown.QuietUntil = endpointState.ThrottledUntil
	}
	for i, activation := range e.Activations {
		shown.Activations[i] = Activation{activation, shown.Name}
	}
	return shown, nil
}

// credentialKinds names the credentials that a target has, in alphabetical order.
func credentialKinds(target *notify.Target) []string {
	inUse := map[string]bool{
		"bearer": target.Bearer != "", "oauth2": target.OAuth2 != nil, "ca": target.CA != "", "client_certificate": target.ClientCert != "",
	}
	if mailbox := target.Mail; mailbox != nil {
		inUse["password"] = mailbox.Password != ""
		inUse["ca"] = mailbox.CA != ""
	}
	maps.DeleteFunc(inUse, func(_ string, used bool) bool { return !used })
	return orEmpty(slices.Sorted(maps.Keys(inUse)))
}

func endpointStatus(endpointState *domain.EndpointState) string {
	switch {
	case endpointState.Disabled != "":
		return "disabled"
	case endpointState.Paused:
		return "paused"
	case endpointState.FailingSince != 0:
		return "failing"
	}
	return "active"
}
