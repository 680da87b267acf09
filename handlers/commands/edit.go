package commands

import (
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/projections"
)

// Correction is new content for a Failed or Canceled message.
type Correction struct {
	Content     []byte
	ContentType string
	// Resend cancels the message and sends the content as a new one, which may have another key.
	Resend bool
}

// Edit corrects a message. It returns the message that has the content now.
func (c *Commands) Edit(ctx context.Context, order Order, id domain.MessageID, correction Correction) (domain.MessageID, error) {
	p, err := c.prepareEdit(ctx, order, id, correction)
	if err != nil {
		return "", err
	}
	corrected := id
	err = c.Writer.Do(ctx, func(g *projections.Group) error {
		m, err := order.message(g, id)
		if err != nil {
			return err
		}
		if correction.Resend {
			corrected, err = c.replace(g, order, m, p)
			return err
		}
		fact, err := m.Edit(p.fact.Submission, p.fact.Key, order.Reason)
		if err == nil {
			g.Append(order.Caller.Actor, m.Record(fact))
		}
		return err
	})
	return corrected, err
}

// prepareEdit checks the content under the message's header, which never changes.
func (c *Commands) prepareEdit(ctx context.Context, order Order, id domain.MessageID, correction Correction) (*prepared, error) {
	view, err := projections.Read(c.Store.Reader(ctx))
	if err != nil {
		return nil, err
	}
	m, err := view.Message(id, order.Caller)
	if err != nil {
		return nil, err
	}
	if err := order.Caller.Need(domain.Operate, m.Queue); err != nil {
		return nil, err
	}
	if err := domain.Transitions(nil).Check(m, domain.EditAction); err != nil {
		return nil, err
	}
	p := newPrepared(c.Definitions.Type(m.Type), c.Definitions.Queue(m.Queue))
	if p.def == nil || p.queue == nil {
		return nil, domain.Refuse(domain.Conflict, "no_handler", "this node's config has no type %s in queue %s, so it cannot check the content", m.Type, m.Queue)
	}
	if err := domain.CheckLine("Content-Type", correction.ContentType, longestHeader); err != nil {
		return nil, err
	}
	p.fact = domain.MessageQueued{Type: m.Type, Header: m.Header}
	if m.KeyGiven {
		p.fact.Key = m.Key
	}
	err = c.submit(p, correction.Content, correction.ContentType)
	// The correction is the operator's: it belongs to no batch, and answers no repeat of the sender's.
	p.fact.IdempotencyKey, p.fact.TransactionID, p.fact.Replaces = "", "", m.ID
	return p, err
}

func (c *Commands) replace(g *projections.Group, order Order, m *domain.Message, p *prepared) (domain.MessageID, error) {
	canceled, err := m.Replace(c.Definitions.Transitions(m.Type), p.nextID(g), order.Reason)
	if err != nil {
		return "", err
	}
	if err := g.View.Type(p.def.Name).CheckActive(p.def); err != nil {
		return "", err
	}
	id := p.appendTo(g, order.Caller.Actor)
	if m.State == domain.Canceled {
		// Its cancellation has been told of already.
		g.Append(order.Caller.Actor, m.Record(canceled))
	} else {
		c.Hub.Append(g, order.Caller.Actor, m.Record(canceled), m)
	}
	return id, nil
}
