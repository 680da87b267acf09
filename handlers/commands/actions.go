package commands

import (
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections"
)

// Act cancels, queues, trashes or restores a message. It returns the position of the last event.
func (c *Commands) Act(ctx context.Context, order Order, action domain.Action, id domain.MessageID) (position int64, err error) {
	err = c.Writer.Do(ctx, func(g *projections.Group) error {
		m, err := order.message(g, id)
		if err != nil {
			return err
		}
		err = c.act(g, order, action, m)
		position = m.Position
		return err
	})
	return position, err
}

// message returns a message that the caller may operate on.
func (o Order) message(g *projections.Group, id domain.MessageID) (*domain.Message, error) {
	m, err := g.View.Message(id, o.Caller)
	if err != nil {
		return nil, err
	}
	return m, o.Caller.Need(domain.Operate, m.Queue)
}

func (c *Commands) act(g *projections.Group, order Order, action domain.Action, m *domain.Message) error {
	standing, holder, err := g.View.Standing(m)
	if err != nil {
		return err
	}
	only := c.Definitions.Transitions(m.Type)
	facts := make([]domain.Fact, 1)
	switch action {
	case domain.CancelAction:
		facts[0], err = m.Cancel(only, standing, order.Reason)
	case domain.TrashAction:
		facts, err = m.Trash(only, order.Reason)
	case domain.RestoreAction:
		facts[0], err = m.Restore(order.Reason)
	case domain.QueueAction:
		if standing.OvertakenBy, err = g.View.OvertakenBy(m); err == nil {
			facts[0], err = m.Requeue(only, g.View.Queue(m.Queue).Ordering, standing, order.Reason)
		}
	default:
		err = domain.Refuse(domain.Invalid, "invalid_field", "action %s is not one of cancel, queue, trash, restore", domain.Quote(string(action)))
	}
	if err != nil {
		return err
	}
	for _, fact := range facts {
		c.Hub.Append(g, order.Caller.Actor, m.Record(fact), m)
	}
	if action == domain.QueueAction {
		return vacate(g, holder, m.Lane)
	}
	return nil
}

// Force readies a message for the one attempt that an operator asked for, and frees its
// key for the claim that must follow in the same command.
func (c *Commands) Force(g *projections.Group, order Order, id domain.MessageID) (*domain.Message, error) {
	m, err := order.message(g, id)
	if err != nil {
		return nil, err
	}
	standing, holder, err := g.View.Standing(m)
	if err == nil && m.State == domain.Failed {
		standing.OvertakenBy, err = g.View.OvertakenBy(m)
	}
	if err != nil {
		return nil, err
	}
	fact, err := m.Force(c.Definitions.Transitions(m.Type), g.View.Queue(m.Queue).Ordering, standing, order.Reason)
	if err != nil {
		return nil, err
	}
	if !c.Definitions.Handles(m.Queue, m.Kind()) {
		return nil, domain.Refuse(domain.Conflict, "no_handler", "this node has no handler for %s in queue %s; add one to the config, or ask a node that has it", m.Kind(), m.Queue)
	}
	g.Append(order.Caller.Actor, m.Record(fact))
	return m, vacate(g, holder, m.Lane)
}

// vacate takes a lane's unstarted messages out of the bundle that holds it, so that none
// of them overtakes a message that has just returned to the lane.
func vacate(g *projections.Group, holder *domain.Bundle, lane domain.Lane) error {
	if holder == nil || holder.RunOf(lane) < 0 {
		return nil
	}
	run := holder.RunOf(lane)
	running, runningIn, err := g.View.NextOpen(holder, 0)
	if err != nil {
		return err
	}
	released := &domain.BundleReleased{}
	if released.Messages, err = g.View.Unstarted(holder, running, func(i int) bool { return i == run }); err != nil {
		return err
	}
	if running == nil || runningIn != run {
		released.Runs = []int{run}
	}
	if len(released.Messages)+len(released.Runs) > 0 {
		g.Append(domain.System, holder.Record(released))
	}
	return nil
}
