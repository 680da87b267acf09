package eventstore

import "github.com/waybill/waybill/domain"

// Committed is what the commit hook is given. The hook may keep the events, but must copy what it wants of the view and the bodies.
type Committed[V View] struct {
	View V
	Head TimedHead
	// Notified are the events that have created deliveries.
	Notified []HashedEvent

	stored, lent map[domain.BodyID][]byte
}

// HashedEvent is an event with its hash in the chain.
type HashedEvent struct {
	*domain.Event
	Hash []byte
}

// Body returns a body that the commit has stored, or that one of its commands has lent.
func (c *Committed[V]) Body(id domain.BodyID) (body []byte, found bool) {
	if body, found := c.stored[id]; found {
		return body, true
	}
	body, found = c.lent[id]
	return body, found
}

// LendBody passes a body that an earlier group has stored on to the commit hook, which then need not have it read.
func (g *Group[V]) LendBody(id domain.BodyID, body []byte) { g.lentBodies[id] = body }

// SetCommitHook sets a function that is called after each commit that appended something, before its commands have
// their results. It must neither block nor make the view read, since the transaction has ended. nil removes it.
func (w *Writer[V]) SetCommitHook(hook func(*Committed[V])) {
	w.hookMu.Lock()
	defer w.hookMu.Unlock()
	w.commitHook = hook
}

func (w *Writer[V]) runCommitHook(g *Group[V]) {
	w.hookMu.Lock()
	hook := w.commitHook
	w.hookMu.Unlock()
	if hook != nil {
		hook(&Committed[V]{View: g.View, Head: TimedHead{Head: g.head, Now: g.Now}, Notified: g.notified, stored: g.bodies, lent: g.lentBodies})
	}
}
