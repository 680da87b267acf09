package waybill

import (
	"fmt"
	"strconv"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/notify"
)

func (p *plan) planEndpoint(at place, name string, e Endpoint) {
	rate, err := domain.ParseRate(e.Rate)
	at.at("rate").check(err)
	spec := notify.Spec{Target: p.planTarget(at, &e.Target), Settings: domain.EndpointSettings{
		Kind: domain.EndpointKind(e.Kind), Mode: domain.ContentMode(e.Mode), Delays: convert[domain.Duration](e.Retry.Delays),
		Timeout: domain.Duration(e.Timeout), Ordered: e.Ordered == nil || *e.Ordered, Concurrency: e.Concurrency,
		Rate: rate, Consent: e.Consent, MaxContent: e.MaxContent,
	}}
	if e.Mail != nil {
		spec.Target.Mail = new(p.planMailbox(at.at("mail"), e.Mail))
	}
	at.check(spec.Normalize(p.limits.URL))
	p.secrets = append(p.secrets, e.URL)
	declared := notify.Declared{Endpoint: domain.Endpoint{Name: name, EndpointSettings: spec.Settings}, Target: spec.Target}
	if e.Activations == nil {
		e.Activations = []Activation{{}}
	}
	for i, a := range e.Activations {
		activation, err := domain.Activation{
			ID: fmt.Sprintf("%s:%d", name, i+1), Event: a.Event, States: mapAll(a.States, func(s string) domain.State { return domain.State(s) }),
			Company: a.Company, Queues: a.Queues, Types: a.Types, Filters: mapAll(a.Filters, filterOf),
		}.Normalize(p.definitions)
		at.at("activations", strconv.Itoa(i)).check(err)
		declared.Activations = append(declared.Activations, activation)
	}
	p.endpoints = append(p.endpoints, declared)
}

func filterOf(f Filter) domain.Filter {
	filter := domain.Filter{Exact: f.Exact, Prefix: f.Prefix, Suffix: f.Suffix, All: mapAll(f.All, filterOf), Any: mapAll(f.Any, filterOf)}
	if f.Not != nil {
		filter.Not = new(filterOf(*f.Not))
	}
	return filter
}

// mapAll keeps nil apart from empty, since only nil means the default.
func mapAll[From, To any](list []From, each func(From) To) []To {
	if list == nil {
		return nil
	}
	mapped := make([]To, len(list))
	for i, item := range list {
		mapped[i] = each(item)
	}
	return mapped
}

func convert[To, From ~int64](list []From) []To {
	return mapAll(list, func(value From) To { return To(value) })
}
