package waybill

import (
	"log/slog"
	"time"
)

// Config describes one node. It has the fields of waybill.yaml, and each that is left zero takes its default.
type Config struct {
	// Listen is the address to serve on. Without Access it must be loopback. The default is 127.0.0.1:8080.
	Listen string `yaml:"listen"`
	// PublicURL is the base of links, and its path the prefix of all routes. It follows Listen.
	PublicURL string `yaml:"public_url"`
	// Store is a SQLite path or a postgres:// URL. The default is waybill.db.
	Store string `yaml:"store,secret"`
	// ArchiveDir is where purged messages are archived. The default is archive.
	ArchiveDir string `yaml:"archive_dir"`
	// IdempotencyWindow is how long a message with an idempotency key is kept at least. The default is 24h.
	IdempotencyWindow time.Duration `yaml:"idempotency_window,zero"`
	// Lease is how long a silent node is taken to be alive. The default is 15s.
	Lease time.Duration `yaml:"lease"`
	// ShutdownTimeout is how long running attempts may take to finish. The default is 25s.
	ShutdownTimeout time.Duration `yaml:"shutdown_timeout,zero"`
	Egress          Egress        `yaml:"egress"`
	Limits          Limits        `yaml:"limits"`

	Queues    map[string]Queue    `yaml:"queues"`
	Types     map[string]Type     `yaml:"types"`
	Endpoints map[string]Endpoint `yaml:"endpoints"`
	// Addresses are where messages can be sent on to.
	Addresses map[string]Address `yaml:"addresses"`
	Jobs      map[string]Job     `yaml:"jobs"`
	Outboxes  map[string]Outbox  `yaml:"outboxes"`
	Tracing   *Tracing           `yaml:"tracing"`
	// Signers gives, by name, the PEM file with the public key or certificate of each sender of signed messages.
	Signers map[string]string `yaml:"signers"`
	// SigningKeyFile holds, in PEM, the key for receipts and outgoing signatures. By default one is made and kept in the store.
	SigningKeyFile string `yaml:"signing_key_file"`
	// Access lists who may call the API. With none there is no sign-in, and only this machine may call.
	Access []Token `yaml:"access"`
	OIDC   *OIDC   `yaml:"oidc"`
	TLS    *TLS    `yaml:"tls"`
	// TrustedProxies lists, as CIDRs, the proxies whose X-Forwarded-For says who is calling.
	TrustedProxies []string `yaml:"trusted_proxies"`

	// Dir is what paths are relative to, and where programs run. The default is the working directory.
	Dir string `yaml:"-"`
	// SecretEnv names environment variables that programs must not inherit.
	SecretEnv []string `yaml:"-"`
	// Logger gets the server log. The default is slog's.
	Logger *slog.Logger `yaml:"-"`
}

// Egress says where the endpoints that are made over the API may point.
type Egress struct {
	// Allow lists the private ranges, as CIDRs, that they may reach, also by plain http.
	Allow []string `yaml:"allow"`
}

// Limits bound what a sender may hand in.
type Limits struct {
	// Content is the bytes of one message's content, and of one result. The default is 8 MiB.
	Content int `yaml:"content,size"`
	// Request is the bytes of one request. The default is 32 MiB.
	Request int `yaml:"request,size"`
	// Batch is the messages in one batch. The default is 10,000.
	Batch int `yaml:"batch"`
	// Nesting is the levels of JSON or XML. The default is 200.
	Nesting int `yaml:"nesting"`
	// Key is the bytes of a key or an idempotency key. The default is 1 KiB.
	Key int `yaml:"key,size"`
	// URL is the bytes of a URL. The default is 4 KiB.
	URL int `yaml:"url,size"`
}
