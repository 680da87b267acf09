package notify

import (
	"errors"
	"fmt"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/schemas/content"
)

// occurrence is all that a business event is built from. None of it changes once the
// event is in the log, so the payload need not be stored.
type occurrence struct {
	event *domain.Event
	hash  []byte
	test  bool
	// message is as the event left it.
	message *domain.Message
	content string
	omitted bool
	infolog string
}

// readOccurrence reads the event at a position, with what it refers to.
func readOccurrence(r sqldb.Reader, d *domain.Delivery, maxContent int) (*occurrence, error) {
	if d.Message != 0 {
		return readOutcome(r, d, maxContent)
	}
	records, err := eventstore.RecordsAt(r, d.ID.Position)
	if err != nil {
		return nil, err
	}
	record := records[d.ID.Position]
	if record == nil {
		return nil, fmt.Errorf("the log has no event at position %d", d.ID.Position)
	}
	e, err := record.Decode()
	if err != nil {
		return nil, err
	}
	o := &occurrence{event: e}
	if test, isTest := e.Fact.(*domain.EndpointTested); isTest {
		o = sampleOccurrence(test.Event)
		o.event.Position, o.event.Time, o.test = e.Position, e.Time, true
	}
	o.hash = record.Hash
	return o, nil
}

// readOutcome folds the message up to the outcome, so that a later edit changes no payload.
func readOutcome(r sqldb.Reader, d *domain.Delivery, maxContent int) (*occurrence, error) {
	log, err := projections.MessageLog(r, d.Message)
	if err != nil {
		return nil, err
	}
	for _, entry := range log {
		if entry.Event == nil {
			return nil, fmt.Errorf("the event at position %d cannot be decoded", entry.Record.Position)
		}
		if entry.Event.Position == d.ID.Position {
			o := &occurrence{event: entry.Event, hash: entry.Record.Hash, message: &entry.Message}
			return o, o.readBodies(r, maxContent)
		}
	}
	return nil, errors.New("the message's log does not have the outcome")
}

func (o *occurrence) readBodies(r sqldb.Reader, maxContent int) error {
	var contentID, infologID, errorID domain.BodyID
	if o.message.Content.Size <= maxContent {
		contentID = o.message.Content.Body
	}
	switch fact := o.event.Fact.(type) {
	case domain.AttemptFact:
		attempt := fact.Attempted()
		infologID, errorID = attempt.Infolog.At(o.event.Position, domain.InfologSlot), attempt.Error.At(o.event.Position, domain.ErrorSlot)
	case *domain.MessageCanceled:
		o.infolog = fact.Reason
	}
	bodies, err := eventstore.Bodies(r, contentID, infologID, errorID)
	if err != nil {
		return err
	}
	o.infolog += domain.Explanation(string(bodies[infologID]), string(bodies[errorID]))
	body, found := bodies[contentID]
	if text, isText := content.AsText(body, o.message.Content.Type); found && isText {
		o.content = text
	} else {
		o.omitted = true
	}
	return nil
}
