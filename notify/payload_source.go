package notify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
	"github.com/waybill/waybill/schemas/content"
)

// payloadSource is all that a business event is built from. None of it changes once the
// event is in the log, so the payload need not be stored.
type payloadSource struct {
	event *domain.Event
	hash  []byte
	// test is set for a sample event.
	test bool
	// subscriber is whose endpoint it is for, as of now. It is nil for an endpoint of the admins.
	subscriber *domain.Subscriber
	// message has the content and the attempts as of the event. It is nil for an event about a queue, type or endpoint.
	message *domain.Message
	content string
	// omitted is set if the content is too large, not text, or erased.
	omitted bool
	infolog string
}

// readSource reads the event that a delivery reports, with its message and bodies.
func readSource(r sqldb.Reader, d *domain.Delivery, maxContent int) (*payloadSource, error) {
	if d.Message != 0 {
		return readMessageSource(r, d, maxContent)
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
	source := &payloadSource{event: e}
	if err := source.readCause(r); err != nil {
		return nil, err
	}
	if test, ok := e.Data.(*domain.EndpointTested); ok {
		source = testSource(test.Event, test.Sample)
		source.event.Position = e.Position
		source.event.Time = e.Time
	}
	source.hash = record.Hash
	return source, applyScopes(r, map[domain.DeliveryID]*payloadSource{d.ID: source})
}

func readMessageSource(r sqldb.Reader, d *domain.Delivery, maxContent int) (*payloadSource, error) {
	sources, err := readMessageSources(r, []*domain.Delivery{d}, maxContent)
	if err != nil {
		return nil, err
	}
	source := sources[d.ID]
	if source.hasLargeContent(maxContent) {
		err = readBodies(r, maxContent, source)
	}
	return source, err
}

// readSources is readSource for many deliveries, as a rule in three queries. It leaves out those that are not about a message.
// After an error it returns none: they are then read one by one, which reports the error for the delivery that has it.
func readSources(r sqldb.Reader, deliveries []*domain.Delivery, maxContent int) map[domain.DeliveryID]*payloadSource {
	aboutMessages := slices.DeleteFunc(slices.Clone(deliveries), func(d *domain.Delivery) bool { return d.Message == 0 })
	sources, _ := readMessageSources(r, aboutMessages, maxContent)
	return sources
}

// readMessageSources leaves the bodies of a source with large content unread.
func readMessageSources(r sqldb.Reader, deliveries []*domain.Delivery, maxContent int) (map[domain.DeliveryID]*payloadSource, error) {
	var positions, seqs []int64
	for _, d := range deliveries {
		positions = append(positions, d.ID.Position)
		seqs = append(seqs, d.Message)
	}
	records, err := eventstore.RecordsAt(r, positions...)
	if err != nil {
		return nil, err
	}
	messages, err := state.ReadMessages(r, seqs...)
	if err != nil {
		return nil, err
	}

	sources := make(map[domain.DeliveryID]*payloadSource, len(deliveries))
	for _, d := range deliveries {
		record := records[d.ID.Position]
		if record == nil {
			return nil, errors.New("the message's log does not have the outcome")
		}
		e, err := record.Decode()
		if err != nil {
			return nil, fmt.Errorf("the event at position %d cannot be decoded", record.Position)
		}
		m, err := messageAfter(r, e, messages[d.Message])
		if err != nil {
			return nil, err
		}
		sources[d.ID] = &payloadSource{event: e, hash: record.Hash, message: m}
	}
	if err := applyScopes(r, sources); err != nil {
		return nil, err
	}
	if err := readBodies(r, maxContent, smallSources(sources, maxContent)...); err != nil {
		return nil, err
	}
	return sources, nil
}

// messageAfter returns a message with the content and the attempts that it had right after an event, so that nothing later
// changes a payload. current is its row, or nil. The earlier attempts are not read, or notifying each would be quadratic.
func messageAfter(r sqldb.Reader, e *domain.Event, current *domain.Message) (*domain.Message, error) {
	sound := current != nil && !current.Damaged
	if sound && current.Position == e.Position {
		return current, nil
	}
	attempt, isAttempt := e.Data.(domain.AttemptEvent)
	if !sound || !isAttempt {
		return lists.MessageAsOf(r, e.Message, e.Position)
	}

	m := *current
	m.Attempts = attempt.Attempted().Number
	if m.Content.Body < domain.BodyAt(e.Position, domain.ContentSlot) {
		return &m, nil
	}
	var err error
	m.Content, err = lists.RevisionAsOf(r, current, e.Position)
	return &m, err
}

// bodyIDs returns the bodies that the payload shows. The id of one that it does not show is zero.
func (source *payloadSource) bodyIDs(maxContent int) (contentID, infologID, errorID domain.BodyID) {
	if source.message.Content.Size <= maxContent {
		contentID = source.message.Content.Body
	}
	if data, ok := source.event.Data.(domain.AttemptEvent); ok {
		attempt := data.Attempted()
		infologID = attempt.Infolog.At(source.event.Position, domain.InfologSlot)
		errorID = attempt.Error.At(source.event.Position, domain.ErrorSlot)
	}
	return contentID, infologID, errorID
}

// readBodies fills in each source's content and infolog, with one query.
func readBodies(r sqldb.Reader, maxContent int, sources ...*payloadSource) error {
	var ids []domain.BodyID
	for _, source := range sources {
		contentID, infologID, errorID := source.bodyIDs(maxContent)
		ids = append(ids, contentID, infologID, errorID)
	}
	bodies, err := eventstore.ReadBodies(r, ids...)
	if err != nil {
		return err
	}

	for _, source := range sources {
		source.setBodies(maxContent, func(id domain.BodyID) ([]byte, bool) {
			body, found := bodies[id]
			return body, found
		})
	}
	return nil
}

// setBodies fills in the content and the infolog, with copies of what find returns.
func (source *payloadSource) setBodies(maxContent int, find func(domain.BodyID) ([]byte, bool)) {
	contentID, infologID, errorID := source.bodyIDs(maxContent)
	if canceled, ok := source.event.Data.(*domain.MessageCanceled); ok {
		source.infolog = canceled.Reason
	}
	infolog, _ := find(infologID)
	errorText, _ := find(errorID)
	source.infolog += domain.Explanation(string(infolog), string(errorText))

	body, found := find(contentID)
	text, isText := content.AsText(content.RootPart(body, source.message.Content.Type))
	if found && isText {
		source.content = text
	} else {
		source.omitted = true
	}
}
