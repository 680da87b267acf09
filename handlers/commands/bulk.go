package commands

import (
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections"
)

// ActOnAll cancels, queues, trashes or restores each of some messages, in one commit. For each it
// returns nil, or the refusal for which it was skipped. A dry run only checks.
func (c *Commands) ActOnAll(ctx context.Context, order Order, action domain.Action, ids []domain.MessageID, dryRun bool) ([]error, error) {
	command := &actOnAll{commands: c, order: order, action: action, ids: ids, dryRun: dryRun}
	err := c.Writer.Submit(ctx, command)
	return command.refusals, err
}

type actOnAll struct {
	commands *Commands
	order    Order
	action   domain.Action
	ids      []domain.MessageID
	dryRun   bool
	refusals []error
}

func (a *actOnAll) Need(view *projections.State) {
	for _, id := range a.ids {
		view.NeedMessage(id.Seq())
	}
}

func (a *actOnAll) Decide(g *projections.Group) error {
	a.refusals = make([]error, len(a.ids))
	// A message may have been changed with another of its unit.
	changed := map[domain.MessageID]bool{}
	for i, id := range a.ids {
		if changed[id] {
			continue
		}
		m, err := a.commands.operable(g.View, a.order, id)
		var changes []change
		if err == nil {
			changes, err = a.commands.decide(g, a.order, a.action, m)
		}
		if err == nil && !a.dryRun {
			err = a.commands.apply(g, a.order, changes)
		}
		if a.refusals[i] = err; err != nil && domain.AsRefusal(err) == nil {
			return err
		}
		for _, ch := range changes {
			changed[ch.message.ID] = true
		}
	}
	return nil
}
