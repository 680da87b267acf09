package processor

import (
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections"
)

// loner returns the message of a kind that may run now in a bundle of its own, or nil:
// the probe of a handler that is down, or a suspect.
func (c *claimer) loner(g *projections.Group, queue *domain.Queue, kind domain.Kind) (*domain.Message, error) {
	ask := projections.Readiness{Queue: queue.Name, Kinds: []domain.Kind{kind}, DueBy: g.Now, Count: 1, Depth: 1}
	if kind == projections.Suspects {
		// They are of any type, so some may be another node's.
		ask.Count = 64
	}
	lines, next, err := g.View.Ready(ask)
	if err != nil {
		return nil, err
	}
	c.wakeBy(next)
	for _, line := range lines {
		if len(line) > 0 && c.mayRunAlone(g, line[0]) {
			return line[0], nil
		}
	}
	return nil, nil //nolint:nilnil // nothing to run is no error
}

func (c *claimer) mayRunAlone(g *projections.Group, m *domain.Message) bool {
	if !c.Definitions.Handles(m.Queue, m.Kind()) || m.Suspect() && slices.ContainsFunc(c.busy, func(t *task) bool { return t.suspect }) {
		return false
	}
	handler := g.View.Type(m.Type)
	if !handler.Down() {
		return true
	}
	probeAt := handler.ProbeAt
	for _, t := range c.busy {
		if t.probes == m.Type {
			// A probe that hangs holds the next one back only for so long.
			probeAt = max(probeAt, t.claimedAt.Add(domain.ProbeInterval))
		}
	}
	if probeAt > g.Now {
		c.wakeBy(probeAt)
	}
	return probeAt <= g.Now
}
