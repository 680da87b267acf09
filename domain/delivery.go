package domain

import (
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/textutil"
)

// DeliveryState says how far a delivery has come.
type DeliveryState string

// The states of a delivery.
const (
	DeliveryPending DeliveryState = "Pending"
	Delivered       DeliveryState = "Delivered"
	DeliveryFailed  DeliveryState = "Failed"
)

// DeliveryID names one business event on its way to one endpoint.
type DeliveryID struct {
	// Position is that of the log event which the delivery reports.
	Position int64
	Endpoint string
}

func (id DeliveryID) String() string { return strconv.FormatInt(id.Position, 10) + "-" + id.Endpoint }

// ParseDeliveryID parses the format of DeliveryID.String. For any other text it returns the zero id, which matches no delivery.
func ParseDeliveryID(text string) DeliveryID {
	number, endpoint, _ := strings.Cut(text, "-")
	position, err := strconv.ParseInt(number, 10, 64)
	if err != nil || CheckEndpointName(endpoint) != nil {
		return DeliveryID{}
	}
	return DeliveryID{Position: position, Endpoint: endpoint}
}

// NoSuchDelivery returns the error for a delivery that does not exist, or that the caller may not see.
func NoSuchDelivery(id string) error {
	return Errorf(NotFound, "delivery_not_found", "there is no delivery %s", textutil.Quote(id))
}

// Delivery is one business event on its way to one endpoint. Its state comes from the event that
// requested it and from its own stream.
type Delivery struct {
	ID    DeliveryID
	Event string
	Queue string
	// Message is the Seq of the message that it is about, if any.
	Message int64
	// OrderingKey is shared by the deliveries that must arrive in order.
	OrderingKey string
	State       DeliveryState
	// Test is set for a sample event, which is attempted once.
	Test bool
	// Failures counts the failed attempts since it was last requested.
	Failures int
	DueAt    Time
	// RequestedAt is when it last became Pending.
	RequestedAt   Time
	StreamVersion int64
	// LastEvent is the position of its latest event.
	LastEvent int64
}

// NewDelivery returns the delivery that an event requests for an endpoint. m is the event's message, if any.
func NewDelivery(e *Event, endpoint string, m *Message) *Delivery {
	topic, _ := TopicOf(&e.Change, m)
	d := &Delivery{
		ID:          DeliveryID{e.Position, endpoint},
		Event:       topic.Event,
		Queue:       e.Queue,
		Message:     e.Message,
		OrderingKey: orderingKey(&e.Change, m),
		State:       DeliveryPending,
		DueAt:       e.Clock(),
		RequestedAt: e.Clock(),
		LastEvent:   e.Position,
	}
	if test, ok := e.Data.(*EndpointTested); ok {
		d.Event = test.Event
		d.Test = true
		d.OrderingKey = "test/" + d.ID.String()
		// The node that requested the test sends it at once. It becomes due only if that node dies first.
		d.DueAt = e.Clock().Add(time.Hour)
	}
	return d
}

// orderingKey returns the key within which the business event of a change is delivered in order:
// its message's key, or else the queue, type or endpoint that it is about.
func orderingKey(c *Change, m *Message) string {
	if m == nil {
		return c.Stream
	}
	rule := m.LaneRule
	if rule.Ordering == Unordered {
		rule.Ordering = ByKey
	}
	return m.Queue + " " + string(rule.LaneOf(m.Key, m.Seq))
}

// TookPlaceOf reports whether the delivery only has the id of the one that was sent, which a failover has lost with the end of the log.
// startPosition is the log's position when the request began.
func (d *Delivery) TookPlaceOf(sent *Delivery, startPosition int64) bool {
	changedSince := d.StreamVersion > sent.StreamVersion && d.LastEvent > startPosition
	return d.RequestedAt != sent.RequestedAt && !changedSince
}

// DeliveryStream is the prefix of every delivery's stream.
const DeliveryStream = "delivery/"

// Record returns the change that appends data to the delivery's stream.
func (d *Delivery) Record(data EventData) Change {
	return Change{Stream: DeliveryStream + d.ID.String(), Version: d.StreamVersion + 1, Queue: d.Queue, Message: d.Message, Data: data}
}

// DeliveryEvent is the data of an event on a delivery's stream.
type DeliveryEvent interface {
	EventData
	applyToDelivery(d *Delivery, e *Event)
}

// Apply updates the delivery with one event of its stream.
func (d *Delivery) Apply(e *Event, data DeliveryEvent) {
	data.applyToDelivery(d, e)
	d.StreamVersion = e.Version
	d.LastEvent = e.Position
}

// InStateSince returns the position at which the delivery took its present state, from the events of its stream, oldest first.
func (d *Delivery) InStateSince(history []*Event) int64 {
	since := d.ID.Position
	replayed := Delivery{State: DeliveryPending}
	for i, e := range history {
		data, ok := e.Data.(DeliveryEvent)
		if !ok {
			continue
		}
		before := replayed.State
		replayed.Apply(e, data)
		// A stream that begins with a request may be that of a delivery which a replay has created.
		_, requested := data.(*DeliveryRequested)
		if replayed.State != before || requested && i == 0 {
			since = e.Position
		}
	}
	return since
}

// DeliveryAttempted records one request to a receiver.
type DeliveryAttempted struct {
	// State is the delivery's state after the attempt.
	State      DeliveryState `json:"state"`
	Status     int           `json:"status,omitempty"`
	DurationMS int64         `json:"duration_ms"`
	Error      Body          `json:"error,omitzero"`
	Reply      Body          `json:"reply,omitzero"`
	RetryAt    Time          `json:"retry_at,omitempty"`
	// Excused is set if the attempt does not count against the delivery's retries.
	Excused bool `json:"excused,omitempty"`
	// Batch is the id of the request, if that was a batch or a digest.
	Batch string `json:"batch,omitempty"`
}

// EventType implements EventData.
func (*DeliveryAttempted) EventType() string { return "delivery.attempted" }

// Bodies implements HasBodies.
func (data *DeliveryAttempted) Bodies() Bodies {
	return Bodies{ErrorSlot: data.Error, ReplySlot: data.Reply}
}

func (data *DeliveryAttempted) applyToDelivery(d *Delivery, _ *Event) {
	d.State = data.State
	d.DueAt = data.RetryAt
	if data.State != Delivered && !data.Excused {
		d.Failures++
	}
}

// DeliveryAcknowledged records that the reader of a pull endpoint has the event.
type DeliveryAcknowledged struct{}

// EventType implements EventData.
func (*DeliveryAcknowledged) EventType() string { return "delivery.acknowledged" }

func (*DeliveryAcknowledged) applyToDelivery(d *Delivery, _ *Event) {
	d.State = Delivered
	d.DueAt = 0
}

// DeliveryRequested records a resend or a replay: the delivery is due now, with fresh attempts.
type DeliveryRequested struct {
	// Event and OrderingKey let a replay create a delivery that did not exist before.
	Event       string `json:"event"`
	OrderingKey string `json:"line"`
	OperatorReason
}

// EventType implements EventData.
func (*DeliveryRequested) EventType() string { return "delivery.requested" }

func (data *DeliveryRequested) applyToDelivery(d *Delivery, e *Event) {
	d.Event = data.Event
	d.OrderingKey = data.OrderingKey
	d.Queue = e.Queue
	d.Message = e.Message
	d.State = DeliveryPending
	d.Failures = 0
	d.DueAt = e.Clock()
	d.RequestedAt = e.Clock()
}

// DeliveryExpired records that a delivery failed without a last attempt.
type DeliveryExpired struct {
	Cause string `json:"cause"`
	OperatorReason
}

// EventType implements EventData.
func (*DeliveryExpired) EventType() string { return "delivery.expired" }

func (*DeliveryExpired) applyToDelivery(d *Delivery, _ *Event) {
	d.State = DeliveryFailed
	d.DueAt = 0
}
