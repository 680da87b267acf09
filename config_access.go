package waybill

// TLS has the API and the console served over HTTPS.
type TLS struct {
	// Cert and Key are PEM files. They are read again when they change.
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// OIDC lets an OpenID Connect provider say who is calling.
type OIDC struct {
	// Issuer is the provider's URL, exactly as its tokens give it.
	Issuer string `yaml:"issuer"`
	// ClientID is Waybill's name at the provider. ClientSecret is left out for a public client.
	ClientID     string `yaml:"client_id"`
	ClientSecret string `yaml:"client_secret,secret"`
	// Audiences are those that a bearer token may be meant for. The default is ClientID.
	Audiences []string `yaml:"audiences"`
	// Scopes are asked for at sign-in, beside openid. The default is profile and email.
	Scopes []string `yaml:"scopes"`
	// GroupsClaim and RolesClaim name the claims that Grants go by; dots lead into objects.
	// The defaults are groups and roles.
	GroupsClaim string `yaml:"groups_claim"`
	RolesClaim  string `yaml:"roles_claim"`
	// CAFile holds authorities to trust beside the system's, in PEM.
	CAFile string `yaml:"ca_file"`
	// Grants add up. Whoever has none is refused.
	Grants []Grant `yaml:"grants"`
}

// Grant gives a token's rights to the members of a group, or to the holders of a role.
type Grant struct {
	Group  string              `yaml:"group"`
	Role   string              `yaml:"role"`
	Queues map[string][]string `yaml:"queues"`
	Admin  bool                `yaml:"admin"`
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
