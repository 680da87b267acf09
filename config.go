package waybill

import (
	"log/slog"
	"time"
)

// Config describes one node. It has the fields of waybill.yaml, and each that is left zero takes its default.
type Config struct {
	// Listen is the address for ListenAndServe. Without Access it must be loopback. The default is 127.0.0.1:8080.
	Listen string `yaml:"listen"`
	// PublicURL is the base of links, and its path the prefix of all routes. It follows Listen.
	PublicURL string `yaml:"public_url"`
	// Store is a SQLite path or a postgres:// URL. The default is waybill.db.
	Store string `yaml:"store,secret"`
	// Lease is how long a silent node is taken to be alive. The default is 15s.
	Lease time.Duration `yaml:"lease"`
	// ShutdownTimeout is how long running attempts may take to finish. The default is 25s.
	ShutdownTimeout time.Duration `yaml:"shutdown_timeout,zero"`
	Egress          Egress        `yaml:"egress"`
	Limits          Limits        `yaml:"limits"`

	Queues    map[string]Queue    `yaml:"queues"`
	Types     map[string]Type     `yaml:"types"`
	Endpoints map[string]Endpoint `yaml:"endpoints"`
	// Access lists who may call the API. With none there is no sign-in, and only this machine may call.
	Access []Token `yaml:"access"`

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

// Token is a caller of the API.
type Token struct {
	// Name is the actor in the log, and the publisher of the messages that it sends.
	Name string `yaml:"name"`
	// Token is the secret. TokenSHA256, its digest in hex, can stand in its place.
	Token       string `yaml:"token,secret"`
	TokenSHA256 string `yaml:"token_sha256"`
	// Queues gives the rights send, read and operate by queue; "*" is every queue.
	Queues map[string][]string `yaml:"queues"`
	// Admin includes every right, and those to change endpoints and types.
	Admin bool `yaml:"admin"`
}
