package console

import (
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/queries"
)

const maxBlockers = 8

type overviewPage struct {
	Queues      []queries.Queue
	Removed     []queries.RemovedQueue
	Totals      domain.Counts
	BlockedKeys int64
	// Oldest is of the queue whose message has waited longest, or nil.
	Oldest        *queries.Stats
	Blockers      []queries.Blocker
	DownHandlers  []queries.Type
	DownAddresses []queries.AddressHealth
	Projections   []projectionSummary
	// ProjectionTrouble says why overdue rows could not be counted.
	ProjectionTrouble string
	Endpoints         []queries.Endpoint
	// UnlistedEndpoints counts the active ones of subscribers.
	UnlistedEndpoints int
	Charts            charts
}

func (v *pageRequest) overview() (err error) {
	if v.caller.Subscriber != nil {
		return v.redirectToPage("/endpoints")
	}
	if v.caller.RequireReader() != nil {
		return v.redirectToPage("/send")
	}
	var page overviewPage
	page.Queues, err = v.queries.Queues(v.ctx, v.caller)
	if err != nil {
		return err
	}
	page.Queues = slices.DeleteFunc(page.Queues, func(q queries.Queue) bool { return q.Counts == nil })
	for _, q := range page.Queues {
		page.add(q.Counts, q.Stats)
	}
	page.Removed, err = v.queries.RemovedQueues(v.ctx, v.caller)
	if err != nil {
		return err
	}
	for _, q := range page.Removed {
		page.add(&q.Counts, &q.Stats)
	}
	page.Blockers, err = v.queries.Blockers(v.ctx, v.caller, maxBlockers)
	if err != nil {
		return err
	}
	page.DownHandlers, err = v.queries.Types(v.ctx, v.caller)
	if err != nil {
		return err
	}
	page.DownHandlers = slices.DeleteFunc(page.DownHandlers, func(t queries.Type) bool { return t.HandlerDownSince == 0 })
	page.DownAddresses, err = v.queries.AddressHealth(v.ctx, v.caller)
	if err != nil {
		return err
	}
	page.DownAddresses = slices.DeleteFunc(page.DownAddresses, func(a queries.AddressHealth) bool { return a.Waiting == 0 })
	page.Projections, err = v.projectionSummaries()
	if trouble := domain.AsError(err); trouble != nil {
		page.ProjectionTrouble = trouble.Detail
	} else if err != nil {
		return err
	}
	page.Endpoints, err = v.managedEndpoints()
	if err != nil {
		return err
	}
	// Subscribers may be many, and have their own pages.
	all := len(page.Endpoints)
	page.Endpoints = slices.DeleteFunc(page.Endpoints, func(e queries.Endpoint) bool { return e.Subscriber != "" && e.State == "active" })
	page.UnlistedEndpoints = all - len(page.Endpoints)
	page.Charts, err = v.charts()
	if err != nil {
		return err
	}
	return v.show("overview", "Overview", page)
}

func (p *overviewPage) add(counts *domain.Counts, stats *queries.Stats) {
	p.Totals.Queued += counts.Queued
	p.Totals.Processed += counts.Processed
	p.Totals.Failed += counts.Failed
	p.BlockedKeys += stats.BlockedKeys
	if stats.OldestQueued != "" && (p.Oldest == nil || stats.OldestQueuedSeconds > p.Oldest.OldestQueuedSeconds) {
		p.Oldest = stats
	}
}
