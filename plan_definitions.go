package waybill

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain"
)

const (
	longestWait   = 365 * domain.Day
	largestBundle = 1000
)

func (p *plan) planDefinitions(top place) {
	var queues []*domain.Queue
	for _, name := range names(top.at("queues"), p.Queues) {
		queues = append(queues, planQueue(top.at("queues", name), name, p.Queues[name]))
	}
	p.definitions = domain.Define(queues, nil)
	var types []*domain.Type
	for _, name := range names(top.at("types"), p.Types) {
		types = append(types, p.planType(top.at("types", name), name, p.Types[name]))
	}
	if p.definitions = domain.Define(queues, types); len(types) == 0 {
		p.warn("the config has no types, so no message can be sent")
	}
}

func planQueue(at place, name string, q Queue) *domain.Queue {
	retry := planRetry(at.at("retry"), q.Retry)
	retry.Attempts = cmp.Or(retry.Attempts, 5)
	retry.Delay = cmp.Or(retry.Delay, min(domain.Duration(time.Second), cmp.Or(retry.MaxDelay, math.MaxInt64)))
	retry.MaxDelay = cmp.Or(retry.MaxDelay, max(domain.Duration(5*time.Minute), retry.Delay))
	return &domain.Queue{
		Name: name, Label: cmp.Or(q.Label, name),
		Tasks:      between(at.at("tasks"), q.Tasks, 8, 1, domain.MaxTasks),
		NodeTasks:  between(at.at("node_tasks"), q.NodeTasks, 0, 1, domain.MaxTasks),
		BundleSize: between(at.at("bundle_size"), q.BundleSize, 10, 1, largestBundle),
		Ordering:   oneOf(at.at("ordering"), q.Ordering, domain.ByKey, domain.FIFO, domain.Unordered),
		Capacity:   between(at.at("capacity"), q.Capacity, 1_000_000, 1, math.MaxInt32),
		StallAfter: between(at.at("stall_after"), q.StallAfter, 15*time.Minute, time.Millisecond, longestWait),
		Search:     q.Search == nil || *q.Search,
		Key:        keyParts(at.at("key"), q.Key),
		Policy: domain.Policy{
			Retry:       retry,
			Timeout:     between(at.at("timeout"), q.Timeout, 30*time.Second, time.Millisecond, longestWait),
			OnTimeout:   oneOf(at.at("on_timeout"), q.OnTimeout, domain.RetryOnTimeout, domain.FailOnTimeout),
			OnFailure:   oneOf(at.at("on_failure"), q.OnFailure, domain.BlockOnFailure, domain.ContinueOnFailure, domain.PauseOnFailure),
			OutageLimit: between(at.at("outage_limit"), q.OutageLimit, domain.Day, 0, longestWait).Truncate(time.Microsecond),
		},
	}
}

// planRetry leaves zero what is not given.
func planRetry(at place, r Retry) domain.Retry {
	if r.MaxDelay != 0 && r.MaxDelay < r.Delay {
		at.at("max_delay").fail("it is less than delay")
	}
	return domain.Retry{
		Attempts: between(at.at("attempts"), r.Attempts, 0, 1, 1_000_000),
		Delay:    domain.Duration(between(at.at("delay"), r.Delay, 0, 0, longestWait)),
		MaxDelay: domain.Duration(between(at.at("max_delay"), r.MaxDelay, 0, 0, longestWait)),
	}
}

func keyParts(at place, parts []string) []string {
	for i, part := range parts {
		if strings.HasPrefix(part, "$") {
			oneOf(at.at(strconv.Itoa(i)), part, domain.KeyHeaders...)
		} else if strings.TrimSpace(part) == "" {
			at.at(strconv.Itoa(i)).fail("it is empty; name a field")
		}
	}
	return parts
}

func (p *plan) queueName(at place, name string) string {
	queue, err := p.definitions.FindQueue(name, domain.LocalCaller)
	if at.check(err); err != nil {
		return name
	}
	return queue.Name
}

func (p *plan) planType(at place, name string, t Type) *domain.Type {
	def := &domain.Type{
		Name: name, Label: cmp.Or(t.Label, name), Key: keyParts(at.at("key"), t.Key), Dedupe: keyParts(at.at("dedupe"), t.Dedupe),
		Mode: oneOf(at.at("mode"), t.Mode, domain.Async, domain.Sync), Active: t.Active == nil || *t.Active,
		Retry: planRetry(at.at("retry"), t.Retry), Timeout: between(at.at("timeout"), t.Timeout, 0, time.Millisecond, longestWait),
	}
	if t.OnTimeout != "" {
		def.OnTimeout = oneOf(at.at("on_timeout"), t.OnTimeout, domain.RetryOnTimeout, domain.FailOnTimeout)
	}
	if len(t.Queues) == 0 {
		at.at("queues").fail("name at least one queue that the type may be sent to")
	}
	for i, given := range t.Queues {
		queue := p.queueName(at.at("queues", strconv.Itoa(i)), given)
		if !slices.Contains(def.Queues, queue) {
			def.Queues = append(def.Queues, queue)
		}
		if q := p.definitions.Queue(queue); q != nil && q.Ordering == domain.ByKey && len(def.KeyIn(q)) == 0 {
			p.warn("type %s has no key, so in queue %s its messages keep no order unless their sender gives one", name, queue)
		}
	}
	if t.Transitions != nil {
		def.Transitions = make(domain.Transitions, len(t.Transitions))
	}
	for i, text := range t.Transitions {
		var err error
		def.Transitions[i], err = domain.ParseTransition(text)
		at.at("transitions", strconv.Itoa(i)).check(err)
	}
	if p.handlers[name], def.Handler = p.planHandler(at.at("handler"), t.Handler); def.Handler == "" {
		p.warn("type %s has no handler, so its messages wait for a node that has one", name)
	}
	return def
}
