package console

import (
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/queries"
)

type deliveriesPage struct {
	queries.List[queries.Delivery]
	Queues, Endpoints []string
}

func (v *pageRequest) deliveries() error {
	page := deliveriesPage{Queues: v.filterOptions().Queues}
	if v.caller.Subscriber != nil {
		page.Queues = v.caller.Subscriber.Queues
	}
	var err error
	if v.data.ManagesEndpoints() {
		page.Endpoints, err = v.queries.EndpointNames(v.ctx, v.caller)
		if err != nil {
			return err
		}
	}
	page.List, err = v.listDeliveries()
	return v.showList("deliveries", "Deliveries", page, err)
}

func (v *pageRequest) listDeliveries() (queries.List[queries.Delivery], error) {
	p := v.params()
	filter, page := p.Deliveries()
	if err := p.Err(); err != nil {
		return queries.List[queries.Delivery]{}, err
	}
	return v.scanDeliveries(filter, page)
}

// scanDeliveries lists deliveries in a bounded time. A subscriber's list needs no scan for that.
func (v *pageRequest) scanDeliveries(filter queries.DeliveryFilter, page queries.DeliveryPage) (queries.List[queries.Delivery], error) {
	if v.caller.Subscriber != nil {
		return v.queries.Deliveries(v.ctx, v.caller, filter, page)
	}
	return v.queries.ScanDeliveries(v.ctx, v.caller, filter, page)
}

type deliveryPage struct {
	*queries.Delivery
	// To is its endpoint, or nil if that is gone.
	To      *queries.Endpoint
	Payload code
	// NoPayload says why there is none to show.
	NoPayload string
	// TemplateWithheld is set if the caller gets the event in place of what the endpoint's template makes of it.
	TemplateWithheld bool
}

// FitsSchema reports whether the payload is the event, and not an alert or a template's output.
func (p deliveryPage) FitsSchema() bool {
	return p.To == nil || p.TemplateWithheld || len(p.To.Template) == 0 && !p.To.Kind.IsChat()
}

func (v *pageRequest) delivery() error {
	d, err := v.queries.Delivery(v.ctx, v.caller, v.pathParam("id"))
	if err != nil {
		return err
	}
	page := deliveryPage{Delivery: d}
	if !d.Predecessor {
		page.To, err = v.queries.Endpoint(v.ctx, v.caller, d.Endpoint)
		if err != nil && !domain.IsKind(err, domain.NotFound) {
			return err
		}
	}
	page.TemplateWithheld = page.To != nil && len(page.To.Template) > 0 && !v.data.ManagesEndpoints()
	payload, err := v.queries.Payload(v.ctx, v.caller, d.ID)
	switch domainErr := domain.AsError(err); {
	case domainErr != nil:
		page.NoPayload = domainErr.Detail
	case err != nil:
		return err
	default:
		page.Payload = codeOf(payload)
	}
	return v.show("delivery", "Delivery to "+d.Endpoint, page)
}
