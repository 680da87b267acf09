package waybill

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/connectors"
	"github.com/waybill/waybill/notify/transport"
)

// planned is a handler, or the zero value if none is given.
type planned struct {
	connectors.Handler
	kind string
	// id is the same for handlers that were given alike.
	id string
}

func (p *plan) planHandler(at place, h Handler) planned {
	var given []planned
	if h.HTTP != nil {
		target := *h.HTTP
		target.OAuth2 = nil
		given = append(given, planned{p.planHTTP(at.at("http"), h.HTTP), "http", fmt.Sprint(target, h.HTTP.OAuth2)})
	}
	if h.Exec != nil {
		given = append(given, planned{connectors.Program{Exec: p.planExec(at.at("exec"), h.Exec)}, "exec", fmt.Sprintf("%q", *h.Exec)})
	}
	if h.JQ != "" {
		given = append(given, planned{connectors.JQ{Program: planJQ(at.at("jq"), h.JQ)}, "jq", "jq " + h.JQ})
	}
	if h.Noop != nil {
		given = append(given, planned{connectors.Noop{}, "noop", "noop"})
	}
	if h.Func != nil {
		given = append(given, planned{goHandler(h.Func), "go", fmt.Sprint(at.path)})
	}
	if h.batch != nil {
		given = append(given, planned{goBatchHandler(*h.batch), "go", fmt.Sprintf("%p", h.batch)})
	}
	if len(given) > 1 {
		at.fail("it has both %s and %s; keep one", given[0].kind, given[1].kind)
	}
	return append(given, planned{})[0]
}

func (p *plan) planHTTP(at place, given *Target) *connectors.HTTP {
	handler := &connectors.HTTP{ResultLimit: p.limits.Content}
	target := p.planTarget(at, given)
	err := target.Check(p.limits.URL)
	if err == nil {
		handler.Client, err = transport.NewClient(target, transport.SystemNetwork(), nil)
		p.clients = append(p.clients, handler.Client)
	}
	at.check(err)
	return handler
}

func (p *plan) planTarget(at place, t *Target) transport.Target {
	pem := func(field, path string) string {
		text, err := transport.ReadPEM(p.path(path))
		at.at(field).check(err)
		return text
	}
	target := transport.Target{
		URL: t.URL, Secret: t.Secret, PreviousSecret: t.PreviousSecret, Headers: t.Headers, Bearer: t.Bearer,
		CA: pem("ca_file", t.CAFile), ClientCert: pem("cert_file", t.CertFile), ClientKey: pem("key_file", t.KeyFile),
	}
	if t.OAuth2 != nil {
		target.OAuth2 = new(transport.OAuth2(*t.OAuth2))
	}
	p.secrets = append(p.secrets, target.Credentials()...)
	return target
}

func (p *plan) planExec(at place, x *Exec) *connectors.Exec {
	program := &connectors.Exec{Command: slices.Clone(x.Command), Dir: p.Dir, ResultLimit: p.limits.Content}
	for _, name := range sortedKeys(x.Env) {
		program.Env = append(program.Env, name+"="+x.Env[name])
	}
	if len(x.Command) == 0 {
		at.at("command").fail("name a program, such as [./handle.sh]")
		return program
	}
	if name := x.Command[0]; filepath.Base(name) != name {
		program.Command[0] = p.path(name)
	}
	if _, err := exec.LookPath(program.Command[0]); err != nil {
		at.at("command").fail("%s is not a program that can be run; there is no shell, so write [program, argument, …], and a file beside the config as ./name, executable",
			domain.Quote(x.Command[0]))
	}
	p.programs = append(p.programs, program)
	return program
}

// planEnvironments comes last, when all secrets are known.
func (p *plan) planEnvironments() {
	inherited := connectors.Environment(os.Environ(), append([]string{"PGPASSWORD"}, p.SecretEnv...), p.secrets)
	for _, program := range p.programs {
		program.Env = slices.Concat(inherited, program.Env)
	}
}
