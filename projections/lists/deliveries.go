package lists

import (
	"cmp"
	"math"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/state"
)

// DeliveryFilter narrows the list of deliveries. What is nil or zero does not narrow.
type DeliveryFilter struct {
	Endpoint string
	// Since is the endpoint's, and leaves out the deliveries of an earlier endpoint of the same name.
	Since   int64
	Message int64
	Queues  []string
	State   domain.DeliveryState
	// EventsAfter selects those whose event lies after a position.
	EventsAfter int64
	// RequestedBefore selects those that have been waiting since before a time.
	RequestedBefore domain.Time
	// DueAfter selects those whose next attempt is later than a time.
	DueAfter domain.Time
	// After is the last delivery of the page before.
	After     domain.DeliveryID
	Ascending bool
	// Through is the last position to look at, or zero for no bound.
	Through int64
}

// Deliveries returns the first deliveries that pass a filter, newest first unless it says otherwise.
func Deliveries(r sqldb.Reader, f DeliveryFilter, limit int) ([]*domain.Delivery, error) {
	where := sqldb.NewWhere(r)
	if f.Endpoint != "" {
		where.And("endpoint = ?", f.Endpoint)
	}
	if f.Since != 0 {
		where.And("last_event > ?", f.Since)
	}
	if f.Message != 0 {
		where.And("message <> 0 AND message = ?", f.Message)
	}
	if f.Queues != nil {
		sqldb.In(where, "queue", f.Queues)
	}
	if f.State != "" {
		where.And("state = ?", string(f.State))
	}
	if f.EventsAfter != 0 {
		where.And("position > ?", f.EventsAfter)
	}
	if f.RequestedBefore != 0 {
		where.And("requested_at < ?", int64(f.RequestedBefore))
	}
	if f.DueAfter != 0 {
		where.And("due_at > ?", int64(f.DueAfter))
	}
	comparison, order := "<", "ORDER BY position DESC, endpoint DESC"
	if f.Ascending {
		comparison, order = ">", "ORDER BY position, endpoint"
	}
	if f.After.Position != 0 {
		where.And("position "+comparison+"= ? AND (position, endpoint) "+comparison+" (?, ?)", f.After.Position, f.After.Position, f.After.Endpoint)
	}
	Page{Through: f.Through, Ascending: f.Ascending}.bound(where, "position")
	end := order + " LIMIT " + where.Arg(limit)
	return sqldb.Select(r, state.ScanDelivery, state.SelectDeliveries+where.String()+end, where.Args...)
}

// NextDeliveries returns an endpoint's Pending deliveries that fall due first, except those at some positions.
// If they are to be in order, it leaves out those behind another. The cost does not grow with the backlog.
func NextDeliveries(r sqldb.Reader, endpoint string, ordered bool, except []int64, limit int) ([]*domain.Delivery, error) {
	var next []*domain.Delivery
	// The index is ordered by due time within each value of behind, so each value is a query of its own.
	behindValues := []int64{0, 1}
	if ordered {
		behindValues = []int64{0}
	}
	for _, behind := range behindValues {
		where := sqldb.NotIn(sqldb.NewWhere(r).And("due_at <> 0 AND endpoint = ? AND behind = ?", endpoint, behind), "position", except)
		end := "ORDER BY due_at, position LIMIT " + where.Arg(limit)
		found, err := sqldb.Select(r, state.ScanDelivery, state.SelectDeliveries+where.String()+end, where.Args...)
		if err != nil {
			return nil, err
		}
		next = append(next, found...)
	}
	slices.SortFunc(next, func(a, b *domain.Delivery) int {
		return cmp.Or(cmp.Compare(a.DueAt, b.DueAt), cmp.Compare(a.ID.Position, b.ID.Position))
	})
	return next[:min(limit, len(next))], nil
}

// DeliveryHistory returns the events on the deliveries' own streams, oldest first.
func DeliveryHistory(r sqldb.Reader, deliveries []*domain.Delivery) (map[domain.DeliveryID][]*domain.Event, error) {
	var seqs []int64
	var streams []string
	for _, d := range deliveries {
		if d.Message != 0 {
			seqs = append(seqs, d.Message)
		} else {
			streams = append(streams, domain.DeliveryStream+d.ID.String())
		}
	}
	history := map[domain.DeliveryID][]*domain.Event{}
	for _, where := range []*sqldb.Where{
		eventstore.OfMessages(r, seqs...),
		sqldb.In(sqldb.NewWhere(r).And("message = 0"), "stream", streams),
	} {
		records, err := eventstore.Records(r, where.And("type LIKE 'delivery.%'"), math.MaxInt32)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			if e, err := record.Decode(); err == nil {
				id := domain.ParseDeliveryID(state.StreamName(e))
				history[id] = append(history[id], e)
			}
		}
	}
	return history, nil
}
