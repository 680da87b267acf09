package waybill

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/handlers/connectors"
	"github.com/waybill/waybill/handlers/stages"
	"github.com/waybill/waybill/schemas/contract"
)

// planType returns the type, and that of its on_cancel follow-ups if it has any.
func (p *plan) planType(at place, name string, t Type) []*domain.Type {
	def := &domain.Type{
		Name: name, Label: cmp.Or(t.Label, name), Key: keyParts(at.at("key"), t.Key), Dedupe: keyParts(at.at("dedupe"), t.Dedupe),
		Mode: oneOf(at.at("mode"), t.Mode, domain.Async, domain.Sync), Active: t.Active == nil || *t.Active,
		Overrides: planOverrides(at, t.Retry, t.Timeout), Nonrepudiation: t.Nonrepudiation,
		Transitions: planTransitions(at.at("transitions"), t.Transitions), CorrectionURL: planLink(at.at("correction_url"), t.CorrectionURL),
	}
	if t.OnTimeout != "" {
		def.Overrides.OnTimeout = oneOf(at.at("on_timeout"), t.OnTimeout, domain.RetryOnTimeout, domain.FailOnTimeout)
	}
	p.planTypeQueues(at.at("queues"), def, &t)
	p.planDoor(at, def, &t)
	p.planPipeline(at, def, &t)
	onCancel := p.planHandler(at.at("on_cancel"), t.OnCancel)
	if onCancel.Handler == nil {
		return []*domain.Type{def}
	}
	follower := *def
	follower.Name, follower.Label, follower.Internal = domain.CancelType(name), def.Label+" (canceled)", true
	follower.Handler, follower.Transform, follower.Addresses, follower.Mode, follower.Active = onCancel.kind, "", nil, domain.Async, true
	terms := p.doors[name].Contract.Terms
	terms.Response = nil
	p.doors[follower.Name] = &commands.Door{Contract: contract.New(terms)}
	p.pipelines[follower.Name] = stages.Pipeline{Handler: onCancel.Handler, HandlerID: onCancel.id, Reshapes: p.pipelines[name].Reshapes}
	return []*domain.Type{def, &follower}
}

func planOverrides(at place, retry Retry, timeout time.Duration) domain.Overrides {
	return domain.Overrides{Retry: planRetry(at.at("retry"), retry), Timeout: between(at.at("timeout"), timeout, 0, time.Millisecond, longestWait)}
}

func planTransitions(at place, texts []string) (transitions domain.Transitions) {
	if texts != nil {
		transitions = make(domain.Transitions, len(texts))
	}
	for i, text := range texts {
		var err error
		transitions[i], err = domain.ParseTransition(text)
		at.at(strconv.Itoa(i)).check(err)
	}
	return transitions
}

func planLink(at place, link string) string {
	if u, err := url.Parse(link); link != "" && (err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "") {
		at.fail("it is not a URL such as https://erp.example.com/orders?key={key}")
	}
	at.check(connectors.Template(link).Check())
	return link
}

func (p *plan) planTypeQueues(at place, def *domain.Type, t *Type) {
	if len(t.Queues) == 0 {
		at.fail("name at least one queue that the type may be sent to")
	}
	for i, given := range t.Queues {
		queue := p.queueName(at.at(strconv.Itoa(i)), given)
		if !slices.Contains(def.Queues, queue) {
			def.Queues = append(def.Queues, queue)
		}
		if q := p.definitions.Queue(queue); q != nil && q.Ordering == domain.ByKey && len(def.KeyIn(q)) == 0 && t.KeyOf == nil {
			p.warn("type %s has no key, so in queue %s its messages keep no order unless their sender gives one", def.Name, queue)
		}
	}
}

func (p *plan) planPipeline(at place, def *domain.Type, t *Type) {
	handler := p.planHandler(at.at("handler"), t.Handler)
	terms := &p.doors[def.Name].Contract.Terms
	pipeline := stages.Pipeline{
		Handler: handler.Handler, HandlerID: handler.id,
		Reshapes: terms.Truncate || len(terms.Aliases)+len(terms.Exclude)+len(terms.Uppercase) > 0 || len(def.Versions) > 1,
	}
	if def.Handler = handler.kind; t.Transform != nil {
		transform := p.planHandler(at.at("transform"), t.Transform.Handler)
		if transform.Handler == nil {
			at.at("transform").fail("give it one of jq, http and exec")
		}
		pipeline.Transform, def.Transform = transform.Handler, transform.kind
		def.TransformOverrides = planOverrides(at.at("transform"), t.Transform.Retry, t.Transform.Timeout)
	}
	if p.pipelines[def.Name] = pipeline; t.Addresses != nil {
		def.Addresses = []string{}
	}
	for i, name := range t.Addresses {
		if address := p.definitions.Address(name); address != nil {
			def.Addresses = append(def.Addresses, address.Name)
		} else {
			at.at("addresses", strconv.Itoa(i)).fail("there is no address %s; %s", domain.Quote(name), domain.Suggest(name, sortedKeys(p.Addresses)))
		}
	}
	if !def.Runnable() {
		p.warn("type %s has no handler, so its messages wait for a node that has one", def.Name)
	}
}

// withResponses adds the queues and types of the follow-ups that tell response addresses.
func (p *plan) withResponses(queues []*domain.Queue, types []*domain.Type) ([]*domain.Queue, []*domain.Type) {
	for _, q := range queues {
		responses := &domain.Queue{
			Name: domain.ResponseQueue(q.Name), Label: q.Label + " (responses)", Tasks: q.Tasks, NodeTasks: q.NodeTasks, BundleSize: q.BundleSize,
			Ordering: domain.ByKey, Capacity: q.Capacity, StallAfter: q.StallAfter, Search: q.Search, RequireReason: q.RequireReason, Policy: q.Policy,
		}
		responses.OnFailure, responses.ErrorThreshold = domain.ContinueOnFailure, 0
		queues = append(queues, responses)
	}
	for _, t := range types {
		if t.Internal {
			continue
		}
		response := &domain.Type{
			Name: domain.ResponseType(t.Name), Label: t.Label + " (response)", Queues: mapAll(t.Queues, domain.ResponseQueue), Mode: domain.Async,
			Active: true, Addresses: []string{}, Internal: true, Nonrepudiation: t.Nonrepudiation, Overrides: t.Overrides,
		}
		p.doors[response.Name], types = &commands.Door{Contract: contract.New(contract.Terms{})}, append(types, response)
	}
	return queues, types
}
