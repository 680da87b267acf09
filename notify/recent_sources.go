package notify

import (
	"sync"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/memory"
	"github.com/waybill/waybill/projections/state"
)

const (
	// maxRecentBytes holds a few thousand small messages, which is more than a second of a busy endpoint.
	maxRecentBytes = 8 << 20
	// sourceOverhead is about what a source takes without its bodies.
	sourceOverhead = 2 << 10
)

// recentSources keeps the sources of the outcomes that this node has lately committed. The writer has them in hand, and
// reading them again would take three queries. It is safe for concurrent use.
type recentSources struct {
	// mu guards the rest. When newer has half of the bytes, it takes the place of older. A source never changes.
	mu           sync.Mutex
	newer, older map[int64]*payloadSource
	newerBytes   int
}

// add keeps the sources of a commit. It runs on the writer goroutine.
func (c *recentSources) add(commit *state.Committed) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range commit.Notified {
		source, size := sourceInHand(commit, e)
		if source == nil {
			continue
		}
		if c.newer == nil || c.newerBytes+size > maxRecentBytes/2 {
			c.older = c.newer
			c.newer = make(map[int64]*payloadSource, len(c.older))
			c.newerBytes = 0
		}
		c.newer[e.Position] = source
		c.newerBytes += size
	}
}

// sourceInHand returns an event's source and the memory that it holds, or nil if it is large or would need a query.
func sourceInHand(commit *state.Committed, e eventstore.HashedEvent) (source *payloadSource, size int) {
	m := commit.View.CachedMessage(e.Message)
	if m == nil || m.Damaged || m.Position != e.Position {
		return nil, 0
	}
	size = m.Content.Size
	if data, ok := e.Data.(domain.HasBodies); ok {
		for _, body := range data.Bodies() {
			size += body.Size
		}
	}
	_, hasContent := commit.Body(m.Content.Body)
	if !hasContent || size > memory.Uncounted {
		return nil, 0
	}

	source = &payloadSource{event: e.Event, hash: e.Hash, message: new(*m)}
	source.setBodies(memory.Uncounted, commit.Body)
	return source, size + len(source.infolog) + sourceOverhead
}

// get returns a delivery's source, or nil if that has to be read. The caller must just have seen the delivery Pending,
// since its message may have been erased. A subscriber's source is always read, with its present scope.
func (c *recentSources) get(d *domain.Delivery, maxContent int) *payloadSource {
	if owner, _ := domain.SplitEndpointName(d.ID.Endpoint); owner != "" {
		return nil
	}
	c.mu.Lock()
	source := c.newer[d.ID.Position]
	if source == nil {
		source = c.older[d.ID.Position]
	}
	c.mu.Unlock()

	// The time tells the delivery from one that has its position since a failover lost the end of the log.
	if source == nil || source.event.Clock() != d.RequestedAt {
		return nil
	}
	if source.message.Content.Size <= maxContent {
		return source
	}
	bare := *source
	bare.content = ""
	bare.omitted = true
	return &bare
}

// clear drops all sources. The dispatcher calls it after an erasure and once a minute, so that no removed content stays in memory.
func (c *recentSources) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.newer = nil
	c.older = nil
}
