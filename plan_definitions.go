package waybill

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/handlers/scheduler"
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
	p.planAddresses(top.at("addresses"))
	addresses := p.definitions.Addresses
	var types []*domain.Type
	for _, name := range names(top.at("types"), p.Types) {
		types = append(types, p.planType(top.at("types", name), name, p.Types[name])...)
	}
	if slices.ContainsFunc(addresses, func(a *domain.Address) bool { return a.Role == domain.ResponseRole }) {
		queues, types = p.withResponses(queues, types)
	}
	p.definitions = domain.Define(queues, types)
	p.definitions.Addresses = addresses
	p.checkForwarding(top)
	if len(types) == 0 {
		p.warn("the config has no types, so no message can be sent")
	}
}

func planQueue(at place, name string, q Queue) *domain.Queue {
	retry := planRetry(at.at("retry"), q.Retry)
	retry.Attempts = cmp.Or(retry.Attempts, 5)
	retry.Delay = cmp.Or(retry.Delay, min(domain.Duration(time.Second), cmp.Or(retry.MaxDelay, math.MaxInt64)))
	retry.MaxDelay = cmp.Or(retry.MaxDelay, max(domain.Duration(5*time.Minute), retry.Delay))
	schedule, err := domain.ParseSchedule(q.Schedule)
	at.at("schedule").check(err)
	rate, err := domain.ParseRate(q.Rate)
	at.at("rate").check(err)
	def := &domain.Queue{
		Schedule: schedule, Rate: rate, PerTransaction: q.CommitPerTransaction, RequireReason: q.RequireReason,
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
			Retry:          retry,
			Timeout:        between(at.at("timeout"), q.Timeout, 30*time.Second, time.Millisecond, longestWait),
			OnTimeout:      oneOf(at.at("on_timeout"), q.OnTimeout, domain.RetryOnTimeout, domain.FailOnTimeout),
			OnFailure:      oneOf(at.at("on_failure"), q.OnFailure, domain.BlockOnFailure, domain.ContinueOnFailure, domain.PauseOnFailure),
			OutageLimit:    between(at.at("outage_limit"), q.OutageLimit, domain.Day, 0, longestWait),
			ErrorThreshold: between(at.at("error_threshold"), q.ErrorThreshold, 0, 1, math.MaxInt32),
		},
	}
	if def.PerTransaction && def.Ordering == domain.Unordered {
		at.at("commit_per_transaction").fail("it groups a batch by key, and an unordered queue heeds no keys; use ordering key or fifo")
	}
	if rate.Count > 0 {
		// Each call is claimed by itself, so that all nodes can count it.
		def.BundleSize = 1
	}
	if !schedule.Continuous() && q.StallAfter == 0 {
		def.StallAfter = longestWait
	}
	return def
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

func (p *plan) planJobs(at place) {
	for _, name := range names(at, p.Jobs) {
		given, at := p.Jobs[name], at.at(name)
		party := domain.Party{Company: given.Company}
		job := scheduler.Job{Name: name, Draft: commands.Draft{
			Type: given.Type, Queue: given.Queue, Key: given.Key, Version: given.Version, Process: name,
			Content: []byte(cmp.Or(given.Content, "{}")), Source: party, Destination: party,
		}}
		var err error
		if job.Schedule, err = domain.ParseSchedule(given.Schedule); err == nil && job.Schedule.Next(1) == 0 {
			err = errors.New(`give a cron expression, such as "0 6 * * *"`)
		}
		if at.at("schedule").check(err); len(p.faults) > 0 {
			// The types may not be fit to check a message with.
			continue
		}
		prepared, err := (&commands.Commands{Definitions: p.definitions, Limits: p.limits, Doors: p.doors}).Prepare(commands.System, &job.Draft)
		if err != nil {
			at.fail("its message would be refused: %v", err)
			continue
		}
		job.Draft.Queue = prepared.Queue().Name
		p.jobs = append(p.jobs, job)
	}
}
