package state

import (
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// EndpointChanges is what a stretch of the log has done to the endpoints.
type EndpointChanges struct {
	// Latest has each endpoint that has an event, a new delivery, or an event of a delivery, with the position of the last.
	Latest map[string]int64
	// CreatedOrDeleted is set if the set of endpoints, or the kind of one, may be another.
	CreatedOrDeleted bool
	// Erased is set if Pending deliveries of any endpoint may be gone, so that others have moved up.
	Erased bool
}

// ReadEndpointChanges looks at the events in (after, through], but not at purges. Its cost does not depend on the number of endpoints.
func ReadEndpointChanges(r sqldb.Reader, after, through int64) (EndpointChanges, error) {
	changes := EndpointChanges{Latest: map[string]int64{}}
	// Without an upper bound and statistics, PostgreSQL expects a third of the log, and starts parallel workers for each call.
	const query = `SELECT position, stream, type FROM events
		WHERE position > $1 AND position <= $2 AND (stream LIKE 'endpoint/%' OR stream LIKE 'delivery/%' OR type = 'erasure.recorded')
		UNION ALL SELECT position, 'endpoint/' || endpoint, '' FROM deliveries WHERE position > $1 AND position <= $2`
	err := r.Query(sqldb.Statement{SQL: query, Args: []any{after, through}, Each: changes.addRow})
	return changes, err
}

func (c *EndpointChanges) addRow(row sqldb.Row) error {
	var position int64
	var stream, eventType string
	if err := row.Scan(&position, &stream, &eventType); err != nil {
		return err
	}
	if stream == domain.ErasureStream {
		c.Erased = true
		return nil
	}
	name, isEndpoint := strings.CutPrefix(stream, domain.EndpointStream)
	if !isEndpoint {
		name = domain.ParseDeliveryID(strings.TrimPrefix(stream, domain.DeliveryStream)).Endpoint
	}
	c.Latest[name] = max(c.Latest[name], position)

	switch eventType {
	case (*domain.EndpointCreated)(nil).EventType(), (*domain.EndpointChanged)(nil).EventType(), (*domain.EndpointDeleted)(nil).EventType():
		c.CreatedOrDeleted = true
	}
	return nil
}
