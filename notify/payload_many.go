package notify

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/memory"
	"github.com/waybill/waybill/schemas/cloudevent"
)

const (
	// sourcesPerRead bounds how many small contents are in memory at once.
	sourcesPerRead = 100
	// maxArrayBytes is the size that a batch or a pulled page stays within, unless its one event is larger.
	maxArrayBytes = 4 << 20
)

// errFull is how the callback of eachEvent declines an event, and all after it.
var errFull = errors.New("there is no room for the event")

// eachEvent builds the deliveries' events in order, within the account of memory, and returns the deliveries that take accepted.
// One whose event cannot be built is recorded as Failed, since it would hold up all the others.
func (h *Hub) eachEvent(
	ctx context.Context, deliveries []*domain.Delivery, maxContent int, take func(*event.Event, *payloadSource) error,
) (taken []*domain.Delivery, err error) {
	for page := range slices.Chunk(deliveries, sourcesPerRead) {
		sources := h.findSources(ctx, page, maxContent)
		for _, d := range page {
			var takeErr error
			buildErr := h.withEvent(ctx, d, sources[d.ID], maxContent, func(e *event.Event, source *payloadSource) { takeErr = take(e, source) })
			switch {
			case buildErr != nil:
				if err := h.failUnbuilt(ctx, d, buildErr); err != nil {
					return nil, err
				}
			case errors.Is(takeErr, errFull):
				return taken, nil
			case takeErr != nil:
				return nil, takeErr
			default:
				taken = append(taken, d)
			}
		}
	}
	return taken, nil
}

// findSources is readSources for deliveries that were Pending a moment ago. It reads only those that are not among the recent ones.
func (h *Hub) findSources(ctx context.Context, deliveries []*domain.Delivery, maxContent int) map[domain.DeliveryID]*payloadSource {
	sources := make(map[domain.DeliveryID]*payloadSource, len(deliveries))
	var unread []*domain.Delivery
	for _, d := range deliveries {
		sources[d.ID] = h.recent.get(d, maxContent)
		if sources[d.ID] == nil {
			unread = append(unread, d)
		}
	}
	if len(unread) > 0 {
		maps.Copy(sources, readSources(h.store.Reader(ctx), unread, maxContent))
	}
	return sources
}

// withEvent builds a delivery's event, and holds the memory for a large content while use runs. source may be nil, and is then read here.
func (h *Hub) withEvent(ctx context.Context, d *domain.Delivery, source *payloadSource, maxContent int, use func(*event.Event, *payloadSource)) (err error) {
	r := h.store.Reader(ctx)
	if source == nil {
		source, err = readSource(r, d, maxContent)
	} else if source.hasLargeContent(maxContent) {
		size := source.message.Content.Size
		held, acquireErr := h.memory().Acquire(ctx, memory.Need{Use: memory.Parsing, Size: size, Bytes: PayloadCopies * size})
		if acquireErr != nil {
			return acquireErr
		}
		defer held.Release()
		// With a copy, the content is not kept with its page.
		source = new(*source)
		err = readBodies(r, maxContent, source)
	}
	if err != nil {
		return err
	}
	e, err := h.cloudEvent(source)
	if err != nil {
		return err
	}
	use(e, source)
	return nil
}

// failUnbuilt records that a delivery's event cannot be built. It returns the cause instead if that may pass.
func (h *Hub) failUnbuilt(ctx context.Context, d *domain.Delivery, cause error) error {
	reply, err := notSent(ctx, cause)
	if err != nil {
		return err
	}
	return h.record(ctx, &recordAttempt{sent: []*domain.Delivery{d}, reply: reply, startPosition: d.LastEvent})
}

// writeEventArray writes the first deliveries that fit a size as a JSON array of CloudEvents, and returns those.
func (h *Hub) writeEventArray(ctx context.Context, out *memory.Buffer, deliveries []*domain.Delivery, maxContent, size int) ([]*domain.Delivery, error) {
	if _, err := out.Write([]byte("[")); err != nil {
		return nil, err
	}
	var separator []byte
	written, err := h.eachEvent(ctx, deliveries, maxContent, func(e *event.Event, _ *payloadSource) error {
		_, body, err := cloudevent.Encode(e, domain.Structured)
		if err != nil {
			return err
		}
		if separator != nil && out.Len()+len(body)+len(",]") > size {
			return errFull
		}
		if _, err := out.Write(separator); err != nil {
			return err
		}
		separator = []byte(",")
		_, err = out.Write(body)
		return err
	})
	if err != nil {
		return nil, err
	}
	_, err = out.Write([]byte("]"))
	return written, err
}
