package waybill

import "time"

// Target is where HTTP requests go, and how they prove who sends them.
type Target struct {
	URL string `yaml:"url,secret"`
	// Secret, whsec_ and base64, signs each request as Standard Webhooks describes.
	Secret string `yaml:"secret,secret"`
	// PreviousSecret signs too, for the time of a rotation.
	PreviousSecret string            `yaml:"previous_secret,secret"`
	Headers        map[string]string `yaml:"headers,secret"`
	Bearer         string            `yaml:"bearer,secret"`
	OAuth2         *OAuth2           `yaml:"oauth2"`
	// CAFile holds authorities to trust beside the system's, in PEM.
	CAFile string `yaml:"ca_file"`
	// CertFile and KeyFile hold a client certificate and its key, in PEM.
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// OAuth2 gets a bearer token with client credentials.
type OAuth2 struct {
	TokenURL     string `yaml:"token_url"`
	ClientID     string `yaml:"client_id"`
	ClientSecret string `yaml:"client_secret,secret"`
	Scope        string `yaml:"scope"`
}

// Endpoint is where business events go. If it has no Secret, one is made and kept in the store.
type Endpoint struct {
	// Kind is https, power-automate or mail. The default is https.
	Kind   string `yaml:"kind"`
	Target `yaml:",inline"`
	// Mail takes the place of Target for the kind mail.
	Mail *Mailbox `yaml:"mail"`
	// Mode is structured or binary. It follows Kind.
	Mode  string        `yaml:"mode"`
	Retry EndpointRetry `yaml:"retry"`
	// Timeout bounds one request. The default is 15s.
	Timeout time.Duration `yaml:"timeout"`
	// Ordered says whether the events of one key arrive in order. The default is true.
	Ordered *bool `yaml:"ordered"`
	// Concurrency is the most requests at once. The default is 8.
	Concurrency int `yaml:"concurrency"`
	// Rate is the most requests, such as 10/s or 600/m. The default is no limit.
	Rate string `yaml:"rate"`
	// Consent has the receiver asked by the CloudEvents OPTIONS handshake first.
	Consent bool `yaml:"consent"`
	// MaxContent is the most bytes of content that an event carries. The default is 256 KiB.
	MaxContent int `yaml:"max_content,size"`
	// Activations say which events it gets. Nil means one with all defaults.
	Activations []Activation `yaml:"activations"`
}

// EndpointRetry says how a delivery is repeated.
type EndpointRetry struct {
	// Delays are the waits between attempts. Nil means 5s, 5m, 30m, 2h, 5h, 10h, 14h, 20h and 24h.
	Delays []time.Duration `yaml:"delays,zero"`
}

// Activation selects business events. What is empty does not narrow.
type Activation struct {
	// Event is one of the catalog. The default is waybill.message.processed.
	Event string `yaml:"event"`
	// States are the message's after the attempt. Nil means Processed and Failed.
	States  []string `yaml:"states"`
	Company string   `yaml:"company"`
	Queues  []string `yaml:"queues"`
	Types   []string `yaml:"types"`
	// Filters must all hold.
	Filters []Filter `yaml:"filters"`
}

// Filter is an expression of the CloudEvents Subscriptions API. Set exactly one field.
type Filter struct {
	Exact  map[string]string `yaml:"exact"`
	Prefix map[string]string `yaml:"prefix"`
	Suffix map[string]string `yaml:"suffix"`
	All    []Filter          `yaml:"all"`
	Any    []Filter          `yaml:"any"`
	Not    *Filter           `yaml:"not"`
}
