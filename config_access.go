package waybill

// TLS has the API and the console served over HTTPS.
type TLS struct{}

// OIDC lets an OpenID Connect provider say who is calling.
type OIDC struct{}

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
