package queries

import (
	"cmp"
	"context"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
)

// Body is stored bytes and their media type.
type Body struct {
	Data []byte
	Type string
}

var bodyNames = []string{"content", "original", "result"}

// Body returns one of a message's bodies. The parameters say which.
func (q *Queries) Body(ctx context.Context, caller *domain.Caller, id domain.MessageID, p *Params) (Body, error) {
	return read(ctx, q, func(s *snapshot) (Body, error) {
		name := cmp.Or(Parse(p, "body", func(text string) (string, error) { return domain.OneOf(text, bodyNames...) }), "content")
		revision, asOf := int(p.Number("revision", 1, 1<<30)), p.Moment("as_of")
		if err := p.Err(); err != nil {
			return Body{}, err
		}
		m, err := s.view.Message(id, caller)
		if err != nil {
			return Body{}, err
		}
		if name == "original" {
			revision = 1
		}
		if revision != 0 || !asOf.IsZero() || m.Damaged {
			if m, err = s.atRevision(m, revision, asOf); err != nil {
				return Body{}, err
			}
		}
		bodyID, bodyType := m.Content.Body, m.Content.Type
		if name == "result" {
			bodyID, bodyType = m.Result, m.ResultType
		}
		bodies, err := eventstore.Bodies(s.r, bodyID)
		data, found := bodies[bodyID]
		if err == nil && !found {
			err = domain.Refuse(domain.NotFound, "body_not_found", "message %s has no %s body", id, name)
		}
		return Body{data, bodyType}, err
	})
}

// atRevision returns a message as it last was with a revision, or with zero as it last was at all.
func (s *snapshot) atRevision(m *domain.Message, revision int, asOf Moment) (*domain.Message, error) {
	log, err := s.history(m, asOf)
	if err != nil {
		return nil, err
	}
	for i := len(log) - 1; i >= 0; i-- {
		if revision == 0 || log[i].Message.Content.Number == revision {
			return &log[i].Message, nil
		}
	}
	return nil, domain.Refuse(domain.NotFound, "body_not_found", "message %s has no revision %d; its latest is %d", m.ID, revision, m.Content.Number)
}
