package waybill

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/connectors"
	"github.com/waybill/waybill/notify/transport"
)

// planHandler returns a handler and the name of its kind, or nothing if none is given.
func (p *plan) planHandler(at place, h Handler) (handler connectors.Handler, kind string) {
	var kinds []string
	if h.HTTP != nil {
		handler, kinds = p.planHTTP(at.at("http"), h.HTTP), append(kinds, "http")
	}
	if h.Exec != nil {
		handler, kinds = p.planExec(at.at("exec"), h.Exec), append(kinds, "exec")
	}
	if h.Noop != nil {
		handler, kinds = connectors.Noop{}, append(kinds, "noop")
	}
	if h.Func != nil {
		handler, kinds = goHandler(h.Func), append(kinds, "go")
	}
	if len(kinds) > 1 {
		at.fail("it has both %s and %s; keep one", kinds[0], kinds[1])
	}
	return handler, strings.Join(kinds, "")
}

func (p *plan) planHTTP(at place, given *Target) *connectors.HTTP {
	handler := &connectors.HTTP{Source: func() string { return p.source }, ResultLimit: p.limits.Content}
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
	for _, name := range slices.Sorted(maps.Keys(x.Env)) {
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
