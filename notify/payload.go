package notify

import (
	"fmt"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/google/uuid"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/notify/tracing"
	"github.com/waybill/waybill/projections/lists"
	"github.com/waybill/waybill/projections/state"
	"github.com/waybill/waybill/schemas"
	"github.com/waybill/waybill/schemas/content"
)

// Payload returns the body that a delivery sends, and its media type. Of a batch or a digest it gives this delivery's event alone.
// A template may hold a key, so without withTemplate it gives the event that the template would be filled from.
func (h *Hub) Payload(r sqldb.Reader, view *state.State, d *domain.Delivery, withTemplate bool) (body []byte, contentType string, err error) {
	format, err := h.payloadFormat(r, view, d.ID.Endpoint, withTemplate)
	if err != nil {
		return nil, "", err
	}
	built, err := h.buildRequest(r, d, nil, format)
	if err != nil {
		return nil, "", err
	}
	return built.Body, built.Header.Get("Content-Type"), nil
}

func (h *Hub) payloadFormat(r sqldb.Reader, view *state.State, name string, withTemplate bool) (requestFormat, error) {
	endpoint, _ := h.FindEndpoint(view, name)
	if endpoint == nil {
		// The settings of an endpoint that is gone are not known, so the defaults stand in.
		settings, err := domain.EndpointSettings{}.Normalize()
		return requestFormat{EndpointSettings: settings}, err
	}
	target, err := h.Target(r, endpoint)
	if err != nil {
		return requestFormat{}, err
	}
	if !withTemplate {
		target.Template = nil
	}
	format, err := formatOf(endpoint.EndpointSettings, target)
	format.Batch = 0
	return format, err
}

// buildRequest builds a delivery's request, the same bytes each time. It reads the source if that is nil.
func (h *Hub) buildRequest(r sqldb.Reader, d *domain.Delivery, source *payloadSource, format requestFormat) (_ request, err error) {
	if source == nil {
		source, err = readSource(r, d, format.MaxContent)
		if err != nil {
			return request{}, err
		}
	}
	e, err := h.cloudEvent(source)
	if err != nil {
		return request{}, err
	}
	built, err := h.encode(r, e, source, format)
	if source.message != nil {
		built.Trace = source.message.Trace
	}
	return built, err
}

// cloudEvent builds a business event. Every body that Waybill sends of it is made from this.
func (h *Hub) cloudEvent(source *payloadSource) (*event.Event, error) {
	source, err := h.redacted(source)
	if err != nil {
		return nil, err
	}
	source, topic, err := source.withinScope()
	if err != nil {
		return nil, err
	}
	entry, err := FindBusinessEvent(topic.Event)
	if err != nil {
		return nil, fmt.Errorf("the event at position %d gives no business event", source.event.Position)
	}
	common := commonFields{
		BusinessEventID: entry.BusinessEventID, ControlNumber: source.event.Position, EventID: eventID(source.hash),
		EventTime: fmt.Sprintf("/Date(%d)/", source.event.Time.Std().UnixMilli()), EventTimeIso8601: source.event.Time,
	}
	data, err := content.CompactJSON(h.eventData(source, &topic, common))
	if err != nil {
		return nil, err
	}

	e := event.New()
	e.SetID(common.EventID)
	e.SetType(entry.ID)
	e.SetSource(h.store.Source())
	e.SetSubject(topic.Subject)
	e.SetTime(source.event.Time.Std())
	e.SetDataSchema(h.publicURL() + "/schemas/" + schemas.BusinessEventPath(entry.ID))
	e.SetDataContentType(event.ApplicationJSON)
	e.DataEncoded = data
	for name, value := range map[string]string{
		"sequence": fmt.Sprintf("%020d", source.event.Position), "partitionkey": topic.Key, "queue": topic.Queue,
		"messagetype": topic.Type, "messagestate": string(topic.State), "company": topic.Company,
	} {
		if value != "" {
			e.SetExtension(name, value)
		}
	}
	if source.message != nil && source.message.Trace != "" {
		e.SetExtension(tracing.TraceHeader, source.message.Trace)
	}
	if source.test {
		e.SetExtension("test", true)
	}
	return &e, nil
}

// eventID comes from the event's hash, so it does not repeat after a restore from backup.
func eventID(hash []byte) string {
	var id uuid.UUID
	copy(id[:], hash)
	id[6], id[8] = id[6]&0x0f|0x80, id[8]&0x3f|0x80 // version 8, the RFC's variant
	return strings.ToUpper(id.String())
}

// eventData returns one of the structs in payload_fields.go.
func (h *Hub) eventData(source *payloadSource, topic *domain.Topic, common commonFields) any {
	queue := queueFields{MessageQueue: topic.Queue, MessageQueueLabel: topic.Queue}
	messageType := typeFields{MessageType: topic.Type, MessageTypeLabel: topic.Type}
	if q := h.definitions().Queue(topic.Queue); q != nil {
		queue.MessageQueueLabel = q.Label
	}
	if t := h.definitions().Type(topic.Type); t != nil {
		messageType.MessageTypeLabel = t.Label
	}
	link := func(id domain.MessageID) messageFields {
		return messageFields{id, h.publicURL() + source.messagePath(id)}
	}
	switch data := source.event.Data.(type) {
	case *domain.QueueFull:
		return queueFull{common, queue, data.Queued, data.Capacity}
	case *domain.QueuePaused:
		return queuePaused{common, queue, link(data.FailedMessage)}
	case *domain.QueueStalled:
		return queueStalled{common, queue, link(data.OldestMessage), data.Queued, data.WaitingSince}
	case *domain.HandlerDown:
		return handlerDown{common, queue, messageType, link(data.Message)}
	case *domain.WorkerMissing:
		return handlerDown{common, queue, messageType, link(data.Message)}
	case *domain.HandlerRecovered:
		return handlerRecovered{common, queue, messageType, data.DownSince, data.Cause != domain.EndedIdle}
	case *domain.AddressDown:
		return addressDown{common, queue, topic.Subject, link(data.Message)}
	case *domain.AddressRecovered:
		return addressRecovered{common, queue, topic.Subject, data.DownSince, data.Cause != domain.EndedIdle}
	case *domain.LogRestored:
		return logRestoredData(common, data)
	case *domain.DeadlineMissed:
		return h.projectionOverdue(common, queue, source.message, data)
	case domain.Refusal:
		return h.refusalData(common, source, data)
	case *domain.EndpointDisabled:
		return endpointDisabled{common, topic.Subject, data.Cause}
	}
	m := source.message
	result := lists.Result(source.event.Data)
	return messageProcessed{
		commonFields: common, queueFields: queue, typeFields: messageType, messageFields: link(m.ID),
		sourceFields: sourceFields(m.Source), destinationFields: destinationFields(m.Destination),
		BusinessEventLegalEntity: m.Company(), MessageKey: m.Key, MessageAttempt: m.Attempts,
		MessageQueueType: m.Type, MessageQueueTypeLabel: messageType.MessageTypeLabel,
		MessageProcessingResult: result, MessageProcessingResultLabel: result, MessageState: topic.State, MessageStateLabel: topic.State,
		MessageInfolog: source.infolog, MessageContent: source.content, MessageContentOmitted: source.omitted,
	}
}
