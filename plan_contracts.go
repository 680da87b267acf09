package waybill

import (
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/handlers/signing"
	"github.com/waybill/waybill/notify/transport"
	"github.com/waybill/waybill/schemas/contract"
)

func (p *plan) planDoor(at place, def *domain.Type, t *Type) {
	terms := contract.Terms{
		Versions: p.planVersions(at, def, t), Truncate: oneOf(at.at("validate"), t.Validate, "strict", "truncate") == "truncate",
		Aliases: t.Aliases, Exclude: t.Exclude, Uppercase: t.Uppercase, Response: p.planSchema(at.at("response_schema"), t.ResponseSchema),
		AsJSON: t.Handler.JQ != "" || t.Transform != nil && t.Transform.JQ != "",
	}
	if terms.Truncate && t.Schema == "" && len(t.Versions) == 0 {
		at.at("validate").fail("there is no schema to say how long a string may be")
	}
	seen := map[string]bool{}
	for _, outside := range sortedKeys(t.Aliases) {
		if t.Aliases[outside] == "" || seen[strings.ToLower(outside)] {
			at.at("aliases", outside).fail("give each outside name once, whatever its letter case, with our name for it")
		}
		seen[strings.ToLower(outside)] = true
	}
	door := &commands.Door{Contract: contract.New(terms), Signers: p.planSigners(at, t)}
	if t.Accept != nil {
		door.Accept = func(queue string, fact *domain.MessageQueued) error { return t.Accept(incoming(queue, fact)) }
	}
	if t.KeyOf != nil {
		door.Key = func(queue string, fact *domain.MessageQueued) (string, error) { return t.KeyOf(incoming(queue, fact)) }
	}
	p.doors[def.Name] = door
}

func incoming(queue string, fact *domain.MessageQueued) *Incoming {
	return &Incoming{
		Queue: queue, Type: fact.Type, Key: fact.Key, Content: fact.Content.Bytes, ContentType: fact.ContentType, Version: fact.Version,
		Detail: fact.Detail, Publisher: fact.Publisher, Process: fact.Process, Source: Party(fact.Source), Destination: Party(fact.Destination),
	}
}

func (p *plan) planVersions(at place, def *domain.Type, t *Type) map[string]contract.Version {
	if len(t.Versions) == 0 {
		if t.DefaultVersion != "" {
			at.at("default_version").fail("the type has no versions")
		}
		return map[string]contract.Version{"": {Schema: p.planSchema(at.at("schema"), t.Schema)}}
	}
	if t.Schema != "" {
		at.at("schema").fail("the type has versions; give each its own schema")
	}
	versions := map[string]contract.Version{}
	def.Versions = names(at.at("versions"), t.Versions)
	for _, name := range def.Versions {
		given := t.Versions[name]
		versions[name] = contract.Version{
			Schema: p.planSchema(at.at("versions", name, "schema"), given.Schema), Upgrade: planJQ(at.at("versions", name, "upgrade"), given.Upgrade),
		}
	}
	if def.DefaultVersion = oneOf(at.at("default_version"), t.DefaultVersion, def.Versions...); t.DefaultVersion == "" && len(versions) > 1 {
		at.at("versions").fail("there are several, so name the default_version")
	}
	// A message from before the type had versions is taken for one of the default.
	versions[""] = versions[def.DefaultVersion]
	return versions
}

func (p *plan) planSchema(at place, source string) *contract.Schema {
	if source == "" {
		return nil
	}
	schema, err := contract.Compile(p.Dir, source)
	if err != nil {
		at.fail("%v", err)
	}
	return schema
}

func planJQ(at place, program string) *contract.JQ {
	if program == "" {
		return nil
	}
	jq, err := contract.CompileJQ(program)
	at.check(err)
	return jq
}

func (p *plan) planKeys(top place) {
	for _, name := range names(top.at("signers"), p.Signers) {
		text, err := transport.ReadPEM(p.path(p.Signers[name]))
		signer := signing.Signer{Name: name}
		if err == nil {
			signer, err = signing.ParseSigner(name, []byte(text))
		}
		top.at("signers", name).check(err)
		p.signers = append(p.signers, signer)
	}
	if p.SigningKeyFile != "" {
		text, err := transport.ReadPEM(p.path(p.SigningKeyFile))
		if err == nil {
			p.key, err = signing.ParseKey([]byte(text))
		}
		top.at("signing_key_file").check(err)
	}
}

func (p *plan) planSigners(at place, t *Type) []signing.Signer {
	switch {
	case t.Nonrepudiation && len(p.signers) == 0:
		at.at("nonrepudiation").fail("the config has no signers, so no message could be taken; add their keys under signers")
	case !t.Nonrepudiation && t.Signers != nil:
		at.at("signers").fail("the type is not marked nonrepudiation, so no signature is checked")
	case t.Signers != nil:
		chosen := make([]string, len(t.Signers))
		for i, name := range t.Signers {
			chosen[i] = oneOf(at.at("signers", strconv.Itoa(i)), name, sortedKeys(p.Signers)...)
		}
		return slices.DeleteFunc(slices.Clone(p.signers), func(s signing.Signer) bool { return !slices.Contains(chosen, s.Name) })
	}
	return p.signers
}
