package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/handlers/maintenance"
	"github.com/waybill/waybill/handlers/queries"
)

// AuditOptions are what the routes for audit and retention work with.
type AuditOptions struct {
	Purger *maintenance.Purger
}

func (s *Server) auditRoutes() []route {
	return []route{
		{"GET", v1 + "/events/stream", reader, withParams, (*exchange).streamEvents},
		{"GET", v1 + "/events/export", reader, withParams, (*exchange).exportEvents},
		{"POST", v1 + "/projections/{name}/rebuild", admin, noParams, (*exchange).rebuildProjection},
		{"POST", v1 + "/queues/{queue}/purge", known, noParams, (*exchange).purgeQueue},
		{"POST", v1 + "/messages/{id}/purge", known, noParams, (*exchange).purgeMessage},
	}
}

// rebuildProjection answers at once. The view's lag in GET /projections is its progress.
func (x *exchange) rebuildProjection() error {
	order, err := x.order(&reasoned{})
	if err != nil {
		return err
	}
	name, err := maintenance.Restart(x.ctx, x.Queries.Store, x.Queries.Definitions, x.part("name"))
	if err != nil {
		return err
	}
	x.Logger.Info("a view is being rebuilt", "view", name, "actor", order.Caller.Actor, "reason", order.Reason)
	views, err := x.Queries.Projections(x.ctx)
	if err != nil {
		return err
	}
	return x.json(http.StatusAccepted, views[slices.IndexFunc(views, func(view queries.Projection) bool { return view.Name == name })])
}

func (x *exchange) purgeQueue() error {
	order, err := x.order(&reasoned{})
	if err != nil {
		return err
	}
	ctx, cancel := x.untilShutdown(0)
	defer cancel()
	done, err := x.Purger.PurgeQueue(ctx, order, x.part("queue"))
	if err != nil && done.Purged > 0 {
		if errors.Is(err, context.Canceled) || errors.Is(err, sqldb.ErrOutage) {
			err = domain.Refuse(domain.Unavailable, "store_unavailable", "the server is stopping, or the store is not available; ask again for the rest")
		}
		return domain.Within(fmt.Sprintf("the purge stopped after %d messages", done.Purged), err)
	}
	return x.answer(done, err)
}

func (x *exchange) purgeMessage() error {
	order, err := x.order(&reasoned{})
	if err != nil {
		return err
	}
	return x.answer(x.Purger.PurgeMessage(x.ctx, order, x.messageID()))
}
