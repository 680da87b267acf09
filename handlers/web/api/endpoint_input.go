package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/notify"
	"github.com/waybill/waybill/notify/httpclient"
	"github.com/waybill/waybill/notify/mail"
)

// bearerScheme is what comes along when a token is copied from a header.
var bearerScheme = regexp.MustCompile(`(?i)^(authorization: *)?bearer +`)

// endpointChange holds the fields of an endpoint that a request gives.
type endpointChange struct {
	Kind        optional[domain.EndpointKind] `json:"kind"`
	Mode        optional[domain.ContentMode]  `json:"mode"`
	URL         optional[string]              `json:"url"`
	Secret      optional[string]              `json:"secret"`
	Headers     optional[map[string]string]   `json:"headers"`
	Bearer      optional[string]              `json:"bearer"`
	OAuth2      optional[oauth2Change]        `json:"oauth2"`
	Mail        optional[mailChange]          `json:"mail"`
	CAFile      optional[string]              `json:"ca_file"`
	CA          optional[string]              `json:"ca"`
	ClientCert  optional[string]              `json:"client_cert"`
	ClientKey   optional[string]              `json:"client_key"`
	Retry       optional[retryInput]          `json:"retry"`
	Timeout     optional[domain.Duration]     `json:"timeout"`
	Ordered     optional[bool]                `json:"ordered"`
	Concurrency optional[int]                 `json:"concurrency"`
	Rate        optional[domain.Rate]         `json:"rate"`
	Consent     optional[bool]                `json:"consent"`
	MaxContent  optional[contentLimit]        `json:"max_content"`
	Template    optional[json.RawMessage]     `json:"template"`
	Digest      optional[domain.Duration]     `json:"digest"`
	Batch       optional[int]                 `json:"batch"`
}

// oauth2Change holds the fields of the client credentials that a request gives.
type oauth2Change struct {
	TokenURL     optional[string] `json:"token_url"`
	ClientID     optional[string] `json:"client_id"`
	ClientSecret optional[string] `json:"client_secret"`
	Scope        optional[string] `json:"scope"`
}

// appliedTo returns a changed copy. Either may be nil. With a token URL nothing is kept, so that a stored secret never goes to another issuer.
func (c *oauth2Change) appliedTo(old *httpclient.OAuth2) *httpclient.OAuth2 {
	if c == nil {
		return nil
	}
	var client httpclient.OAuth2
	if old != nil && !c.TokenURL.given {
		client = *old
	}
	c.TokenURL.applyTo(&client.TokenURL)
	c.ClientID.applyTo(&client.ClientID)
	c.ClientSecret.applyTo(&client.ClientSecret)
	c.Scope.applyTo(&client.Scope)
	return &client
}

// mailChange holds the fields of a mailbox that a request gives, so that new recipients need no password.
type mailChange struct {
	Host     optional[string]   `json:"host"`
	Port     optional[int]      `json:"port"`
	TLS      optional[string]   `json:"tls"`
	Username optional[string]   `json:"username"`
	HELO     optional[string]   `json:"helo"`
	Password optional[string]   `json:"password"`
	From     optional[string]   `json:"from"`
	To       optional[[]string] `json:"to"`
	CA       optional[string]   `json:"ca"`
}

// appliedTo returns a changed copy. Either may be nil.
func (c *mailChange) appliedTo(old *mail.Mailbox) *mail.Mailbox {
	if c == nil {
		return nil
	}
	mailbox := *cmp.Or(old, &mail.Mailbox{})
	if c.TLS.given && mailbox.HasUsualPort() {
		mailbox.Port = 0
	}
	c.Host.applyTo(&mailbox.Host)
	c.Port.applyTo(&mailbox.Port)
	c.TLS.applyTo(&mailbox.TLS)
	c.Username.applyTo(&mailbox.Username)
	c.HELO.applyTo(&mailbox.HELO)
	c.Password.applyTo(&mailbox.Password)
	c.From.applyTo(&mailbox.From)
	c.To.applyTo(&mailbox.To)
	c.CA.applyTo(&mailbox.CA)
	return &mailbox
}

// contentLimit is a size whose error says what a size is.
type contentLimit domain.Size

// UnmarshalJSON implements json.Unmarshaler.
func (l *contentLimit) UnmarshalJSON(text []byte) error {
	if err := (*domain.Size)(l).UnmarshalJSON(text); err != nil {
		return domain.FieldError("max_content", err)
	}
	return nil
}

type retryInput struct {
	Delays []domain.Duration `json:"delays"`
}

type createEndpointRequest struct {
	Name string `json:"name"`
	endpointChange
	// Activations is nil for the default one, and empty for none.
	Activations []activationInput `json:"activations"`
}

type activationInput struct {
	Event   string          `json:"event"`
	States  []domain.State  `json:"states"`
	Company string          `json:"company"`
	Queues  []string        `json:"queues"`
	Types   []string        `json:"types"`
	Filters []domain.Filter `json:"filters"`
}

func (a *activationInput) activation() domain.Activation {
	return domain.Activation{Event: a.Event, States: a.States, Company: a.Company, Queues: a.Queues, Types: a.Types, Filters: a.Filters}
}

func activationsOf(inputs []activationInput) []domain.Activation {
	activations := make([]domain.Activation, len(inputs))
	for i := range inputs {
		activations[i] = inputs[i].activation()
	}
	return activations
}

// notZero rejects a zero, which would otherwise be taken for the default.
func notZero[T comparable](field string, o optional[T]) error {
	if o.value != nil && *o.value == *new(T) {
		return domain.FieldError(field, errors.New("it must be more than zero; give null for the default"))
	}
	return nil
}

// renameField has an error name a field as the request did.
func renameField(err error, names map[string]string) error {
	if domainErr := domain.AsError(err); domainErr != nil && len(domainErr.Violations) == 1 {
		if violation := domainErr.Violations[0]; names[violation.Path] != "" {
			return domain.FieldError(names[violation.Path], errors.New(violation.Reason))
		}
	}
	return err
}

// fieldError renames the fields that the config file gives as paths, and a request as PEM.
func (c *endpointChange) fieldError(err error) error {
	names := map[string]string{"cert_file": "client_cert", "mail.ca_file": "mail.ca"}
	if !c.CAFile.given {
		names["ca_file"] = "ca"
	}
	return renameField(err, names)
}

func (c *endpointChange) applyTo(spec *notify.Spec) error {
	if err := notZero("timeout", c.Timeout); err != nil {
		return err
	}
	if err := notZero("concurrency", c.Concurrency); err != nil {
		return err
	}
	settings := &spec.Settings
	if c.Kind.given {
		var kind domain.EndpointKind
		c.Kind.applyTo(&kind)
		settings.SetKind(kind)
		if strings.EqualFold(string(kind), string(domain.PullEndpoint)) {
			// A pull endpoint has no URL, so it keeps only its signing secrets.
			spec.Target = notify.Target{Target: spec.Target.SigningOnly()}
		}
	}
	if c.Digest.given {
		settings.Digest = c.Digest.value
	}
	c.Batch.applyTo(&settings.Batch)
	c.Mode.applyTo(&settings.Mode)
	c.Timeout.applyTo(&settings.Timeout)
	c.Concurrency.applyTo(&settings.Concurrency)
	c.Rate.applyTo(&settings.Rate)
	c.Consent.applyTo(&settings.Consent)
	c.MaxContent.applyTo((*contentLimit)(&settings.MaxContent))
	retry := retryInput{settings.Delays}
	c.Retry.applyTo(&retry)
	settings.Delays = retry.Delays
	if c.Ordered.given {
		settings.Ordered = c.Ordered.value == nil || *c.Ordered.value
	}
	return c.applyToTarget(&spec.Target)
}

func (c *endpointChange) applyToTarget(target *notify.Target) error {
	c.URL.applyTo(&target.URL)
	c.Template.applyTo(&target.Template)
	c.Secret.applyTo(&target.Secret)
	c.Headers.applyTo(&target.Headers)
	c.Bearer.applyTo(&target.Bearer)
	target.Bearer = bearerScheme.ReplaceAllString(target.Bearer, "")
	c.CA.applyTo(&target.CA)
	c.ClientCert.applyTo(&target.ClientCert)
	c.ClientKey.applyTo(&target.ClientKey)
	if c.OAuth2.given {
		target.OAuth2 = c.OAuth2.value.appliedTo(target.OAuth2)
	}
	if c.Mail.given {
		target.Mail = c.Mail.value.appliedTo(target.Mail)
	}
	if !c.CAFile.given {
		return nil
	}
	if c.CA.given {
		return domain.FieldError("ca_file", errors.New("give only one of ca and ca_file"))
	}
	var path string
	c.CAFile.applyTo(&path)
	var err error
	target.CA, err = httpclient.ReadCertificates(path)
	if err != nil {
		// One error for every cause, so that the route tells nothing of the server's files.
		return domain.FieldError("ca_file", errors.New("the server has no file of PEM certificates at this path; give the certificates themselves as ca"))
	}
	return nil
}
