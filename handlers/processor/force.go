package processor

import (
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/projections"
)

var errNotRunning = domain.Refuse(domain.Unavailable, "not_processing", "this node is not processing messages; nothing was changed")

// Process gives a message one attempt now, and returns the position of its outcome. If ctx
// ends first, the attempt goes on.
func (p *Processor) Process(ctx context.Context, order commands.Order, id domain.MessageID) (int64, error) {
	command := &force{processor: p, order: order, id: id}
	if err := p.Writer.Submit(ctx, command); err != nil {
		return 0, err
	}
	select {
	case <-command.task.done:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	if command.task.err != nil {
		return 0, eventstore.ErrCommitUnknown
	}
	return command.task.recordedAt, nil
}

// force claims one message in a bundle of its own, beside the queue's tasks.
type force struct {
	processor *Processor
	order     commands.Order
	id        domain.MessageID
	task      *task
}

func (f *force) Need(view *projections.State) { view.NeedMessage(f.id.Seq()) }

func (f *force) Decide(g *projections.Group) error {
	if !f.processor.taking.Load() {
		return errNotRunning
	}
	m, err := f.processor.Force(g, f.order, f.id)
	if err == nil {
		f.task = f.processor.newTask(g, forced, [][]*domain.Message{{m}})
	}
	return err
}

func (f *force) Finish(err error) {
	if err == nil {
		f.processor.launch(f.task)
	}
}
