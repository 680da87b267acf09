package waybill

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/api"
	"github.com/waybill/waybill/handlers/maintenance"
	"github.com/waybill/waybill/handlers/maintenance/archive"
)

const longestRetention = 100 * 365 * domain.Day

// auditPlan is the part of the plan that is about retention and the archive.
type auditPlan struct {
	archive archive.Archive
	// subscriptions is read-locked by each of the program's own readers of the log.
	subscriptions sync.RWMutex
}

func (p *plan) planAudit(top place) {
	p.archive.Dir = p.path(cmp.Or(p.ArchiveDir, "archive"))
	p.IdempotencyWindow = between(top.at("idempotency_window"), p.IdempotencyWindow, domain.Day, 0, longestRetention)
	for _, name := range sortedKeys(p.Queues) {
		given := p.Queues[name].Retention
		keep := func(field string, value, standard time.Duration) domain.Duration {
			if value == Never {
				return domain.Forever
			}
			return domain.Duration(between(top.at("queues", name, "retention", field), value, standard, 0, longestRetention))
		}
		retention := domain.Retention{
			Processed: keep("processed", given.Processed, Never), Canceled: keep("canceled", given.Canceled, Never),
			Failed: keep("failed", given.Failed, Never), Trashed: keep("trashed", given.Trashed, 7*domain.Day),
			Archive: given.Archive == nil || *given.Archive,
		}
		for _, queue := range p.definitions.Queues {
			if queue.Name == name || queue.Name == domain.ResponseQueue(name) {
				queue.Retention = retention
			}
		}
	}
}

func (w *Waybill) wireAudit(options *api.Options) error {
	p := w.plan
	options.Purger = &maintenance.Purger{
		Commands: w.commands, Node: w.node, Archive: p.archive, IdempotencyWindow: p.IdempotencyWindow, Logger: p.Logger,
	}
	w.chores = append(w.chores, options.Purger.Run, func(stopping context.Context) {
		<-stopping.Done()
		// The subscribers save their checkpoints before the store is closed.
		p.subscriptions.Lock()
		defer p.subscriptions.Unlock()
	})
	return nil
}
