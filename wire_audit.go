package waybill

import "github.com/waybill/waybill/handlers/api"

// auditPlan is the part of the plan that is about retention and the archive.
type auditPlan struct{}

func (p *plan) planAudit(place) {}

func (w *Waybill) wireAudit(*api.Options) error { return nil }
