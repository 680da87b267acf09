package main

import (
	"encoding/json"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/waybill/waybill/notify/httpclient"
	"github.com/waybill/waybill/schemas/content"
)

func asPEM(path string) (any, error) { return httpclient.ReadPEM(path) }

func asDelays(text string) (any, error) {
	delays := []string{}
	if text != "none" {
		delays = strings.Split(strings.ReplaceAll(text, " ", ""), ",")
	}
	return fields{"delays": delays}, nil
}

// asTemplate reads JSON, from a file if it begins with @.
func asTemplate(text string) (any, error) {
	source := []byte(text)
	if name, isFile := strings.CutPrefix(text, "@"); isFile {
		data, err := readInput(name)
		if err != nil {
			return nil, err
		}
		source, err = content.DecodeFile(data)
		if err != nil {
			return nil, err
		}
	}
	var template json.RawMessage
	if err := json.Unmarshal(source, &template); err != nil {
		return nil, fmt.Errorf("give JSON, or @ and the name of a file with JSON: %w", err)
	}
	return template, nil
}

var endpointFlags = []fieldFlag{
	{"kind", "kind", "https, power-automate, mail, slack, teams or pull", asText},
	{"mode", "mode", "structured or binary", asText},
	{"secret", "secret", "the signing secret (default: a new one)", asText},
	{"bearer", "bearer", "a bearer token to send", asText},
	{"ca-file", "ca", "a PEM file of authorities to trust", asPEM},
	{"cert-file", "client_cert", "a PEM file with a client certificate", asPEM},
	{"key-file", "client_key", "a PEM file with its key", asPEM},
	{"retry-delays", "retry", "the waits between attempts, such as 5s,5m,1h, or none", asDelays},
	{"timeout", "timeout", "how long one request may take", asText},
	{"ordered", "ordered", "false to let one key's events overtake each other", asBool},
	{"concurrency", "concurrency", "the most requests at once", asNumber},
	{"rate", "rate", "the most requests, such as 10/s or 600/m", asText},
	{"consent", "consent", "true to ask the receiver's consent first", asBool},
	{"max-content", "max_content", "the most content that an event carries, such as 256KiB", asText},
	{"template", "template", `JSON to send in place of the CloudEvent, such as {"order": "{MessageKey}"}, or @FILE`, asTemplate},
	{"digest", "digest", "for slack, teams and mail: the period to sum up, such as 5m, or 0s for none", asText},
	{"batch", "batch", "for https: the most events in one request", asNumber},
}

func asAddresses(text string) (any, error) {
	addresses, err := mail.ParseAddressList(text)
	if err != nil {
		return nil, err
	}
	list := make([]string, len(addresses))
	for i, address := range addresses {
		list[i] = address.Address
		if address.Name != "" {
			list[i] = address.String()
		}
	}
	return list, nil
}

var mailFlags = []fieldFlag{
	{"mail-host", "host", "the SMTP server of an endpoint of kind mail", asText},
	{"mail-port", "port", "its port (default 587, 465 or 25, as --mail-tls says)", asNumber},
	{"mail-tls", "tls", "starttls, tls or none (default starttls)", asText},
	{"mail-username", "username", "whom to sign in as", asText},
	{"mail-password", "password", "the password for that", asText},
	{"mail-helo", "helo", "the name to greet it with (default: this machine's full name, or its address)", asText},
	{"mail-ca-file", "ca", "a PEM file of authorities to trust for the SMTP server", asPEM},
	{"mail-from", "from", "the sender", asText},
	{"mail-to", "to", "the recipients, with commas between them", asAddresses},
}

var oauth2Fields = []string{"token_url", "client_id", "client_secret", "scope"}

func oauth2Flag(field string) string { return "oauth2-" + strings.ReplaceAll(field, "_", "-") }

// addEndpointFlags adds the flags of an endpoint's settings, and returns a function that reads them.
func addEndpointFlags(cmd *cobra.Command) func() (fields, error) {
	flags := cmd.Flags()
	for _, f := range slices.Concat(endpointFlags, mailFlags) {
		flags.String(f.name, "", f.usage)
	}
	for _, field := range oauth2Fields {
		flags.String(oauth2Flag(field), "", "the "+field+" for OAuth2 client credentials; if all such flags are empty, the credentials are removed")
	}
	headers := flags.StringArray("header", nil, "an extra header, as 'Name: value'")
	return func() (fields, error) { return endpointFields(cmd, *headers) }
}

func endpointFields(cmd *cobra.Command, headers []string) (fields, error) {
	body, err := fieldsFromFlags(cmd, endpointFlags, "")
	if err != nil {
		return nil, err
	}
	mailbox, err := fieldsFromFlags(cmd, mailFlags, "")
	if err != nil {
		return nil, err
	}
	if len(mailbox) > 0 {
		body["mail"] = mailbox
	}
	if oauth2, given := oauth2FromFlags(cmd); given {
		body["oauth2"] = oauth2
	}
	if cmd.Flags().Changed("header") {
		body["headers"], err = parseHeaders(headers)
		if err != nil {
			return nil, err
		}
	}
	return body, nil
}

// oauth2FromFlags returns the OAuth2 settings, and whether any of their flags was given.
// If those are all empty the settings are nil, which removes the credentials.
func oauth2FromFlags(cmd *cobra.Command) (settings fields, given bool) {
	settings = fields{}
	allEmpty := true
	for _, field := range oauth2Fields {
		flag := cmd.Flags().Lookup(oauth2Flag(field))
		if flag.Changed {
			given = true
			settings[field] = flag.Value.String()
			allEmpty = allEmpty && flag.Value.String() == ""
		}
	}
	if allEmpty {
		return nil, given
	}
	return settings, given
}

func parseHeaders(lines []string) (map[string]string, error) {
	headers := map[string]string{}
	for _, line := range lines {
		name, value, found := strings.Cut(line, ":")
		if found {
			headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		} else if line != "" {
			return nil, wrongUsage("--header takes 'Name: value'")
		}
	}
	return headers, nil
}
