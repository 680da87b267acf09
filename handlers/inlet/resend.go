package inlet

import (
	"cmp"
	"context"
	"fmt"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/commands"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/notify/broker"
	"github.com/waybill/waybill/projections/state"
	"github.com/waybill/waybill/schemas/content"
)

// Correction is what an operator changes in a message that was set aside. An empty field changes nothing.
type Correction struct {
	// Content is text in place of the message's bytes.
	Content, Type string
}

func (fix Correction) changesContent(item *queries.RefusedDetail) bool {
	return fix.Content != "" && fix.Content != string(item.Content.Data)
}

// Resend has a message accepted that an inbox has set aside. Asking again gives the same message.
func (s *Source) Resend(
	ctx context.Context, c *commands.Commands, audit commands.Audit, item *queries.RefusedDetail, fix Correction,
) (commands.Receipt, error) {
	p, err := s.prepareResend(c, audit, item, fix)
	if err != nil {
		return commands.Receipt{}, err
	}
	var receipt commands.Receipt
	var fullErr error
	err = c.Writer.Do(ctx, func(g *state.Group) error {
		fullErr = nil
		id, err := commands.Accept(g, audit.Caller.Actor, p)
		if domain.IsKind(err, domain.Overloaded) {
			// It is not returned, because the queue.full event has to be committed.
			fullErr = err
			return nil
		}
		if err != nil {
			return err
		}
		m, err := g.View.MessageWithKey(p.Queue.Name, p.Data.IdempotencyKey)
		if err != nil || m == nil {
			return err
		}
		receipt = commands.Receipt{ID: m.ID, State: m.State, Position: m.Seq, Duplicate: id == ""}
		resent := &domain.InboxResent{Refusal: item.Position, Message: m.ID, Corrected: fix.Type != "" || fix.changesContent(item)}
		resent.Reason = audit.Reason
		g.Append(audit.Caller.Actor, g.View.Inbox(s.Name).Record(resent))
		return nil
	})
	if err != nil {
		return commands.Receipt{}, err
	}
	return receipt, fullErr
}

func (s *Source) prepareResend(c *commands.Commands, audit commands.Audit, item *queries.RefusedDetail, fix Correction) (*domain.PreparedMessage, error) {
	if !item.Stored {
		return nil, domain.Errorf(domain.Conflict, "body_not_found", "this is a whole file; correct it in the folder of failed files, and put it back")
	}
	headers := Headers(item.Headers)
	payload := item.Content.Data
	if fix.changesContent(item) {
		// A signature is for the bytes that it came with.
		delete(headers, "signature")
		delete(headers, signatureHeader)
	}
	if fix.Content != "" {
		payload = []byte(fix.Content)
		headers[broker.ContentTypeKey] = content.TypeOfText(payload, headers[broker.ContentTypeKey])
	}
	draft, err := headers.Draft(payload)
	if err != nil {
		return nil, err
	}
	defs := c.Definitions.Load()
	draft.Type = cmp.Or(fix.Type, draft.Type)
	s.Defaults.Fill(defs, &draft)
	draft.Inbox = &domain.InboxOrigin{Name: s.Name}
	if item.Line != 0 {
		draft.Inbox = &domain.InboxOrigin{Name: s.Name, File: item.Item, Line: item.Line}
	}
	// The message's own key may be why it was set aside.
	draft.IdempotencyKey = fmt.Sprintf("%s refused %d", s.stream(), item.Position)
	p, err := commands.Prepare(defs, s.Caller, &draft)
	if err != nil {
		return nil, err
	}
	return p, defs.CheckOperator(audit.Caller, p.Queue.Name, audit.Reason)
}
