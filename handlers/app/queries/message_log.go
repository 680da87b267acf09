package queries

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/projections/lists"
)

// LogEntry is one event in a message's history.
type LogEntry struct {
	Position int64        `json:"position"`
	Time     domain.Time  `json:"time"`
	Event    string       `json:"event"`
	Actor    domain.Actor `json:"actor"`
	// State and Revision are the message's after the event. Stage is the one that was attempted, or else reached.
	State    domain.State `json:"state"`
	Stage    domain.Stage `json:"stage"`
	Revision int          `json:"revision"`
	Attempt  int          `json:"attempt"`
	Result   string       `json:"result"`
	// Infolog is what the handler said, with its error, or what Waybill has to say of the step.
	Infolog     string           `json:"infolog"`
	Error       string           `json:"error"`
	Reason      string           `json:"reason"`
	BundleID    string           `json:"bundle_id"`
	DurationMS  int64            `json:"duration_ms"`
	RetryAt     domain.Time      `json:"retry_at,omitempty"`
	OvertakenBy domain.MessageID `json:"overtaken_by,omitempty"`
	// Until is the deadline that a hand-off or an extension set.
	Until domain.Time `json:"until,omitempty"`
	// Address is the destination that the step sent to.
	Address   string             `json:"address,omitempty"`
	FollowUps []domain.MessageID `json:"follow_ups,omitempty"`
}

// Moment is a point in the log, given as a position or as a time. The zero Moment is now.
type Moment struct {
	Position int64
	Time     domain.Time
}

// IsZero reports whether the moment is now.
func (m Moment) IsZero() bool { return m == Moment{} }

// isBefore reports whether a record was written after the moment.
func (m Moment) isBefore(record *eventstore.Record) bool {
	return (m.Position != 0 && record.Position > m.Position) || (m.Time != 0 && record.Time > m.Time)
}

// history returns a message's log up to a moment. It is never empty.
func (s *snapshot) history(m *domain.Message, asOf Moment) ([]lists.LogEntry, error) {
	log, err := lists.MessageLog(s.reader, m.Seq)
	if err != nil {
		return nil, err
	}
	log = slices.DeleteFunc(log, func(entry lists.LogEntry) bool { return asOf.isBefore(entry.Record) })
	if len(log) == 0 {
		return nil, domain.Errorf(domain.NotFound, "message_not_found",
			"message %s did not exist yet; it was accepted at position %d, at %s", m.ID, m.Seq, m.CreatedAt)
	}
	return log, nil
}

// pastDetail leaves out what depends on other messages: why it waited, and its deliveries.
func (s *snapshot) pastDetail(m *domain.Message, asOf Moment) (*MessageDetail, error) {
	log, err := s.history(m, asOf)
	if err != nil {
		return nil, err
	}
	past := &log[len(log)-1].Message
	bodies, err := eventstore.ReadBodies(s.reader, past.Error)
	if err != nil {
		return nil, err
	}
	return s.ownDetail(showMessage(past, string(bodies[past.Error])), past, false)
}

// Log returns a message's log up to a moment, oldest first.
func (q *Queries) Log(ctx context.Context, caller *domain.Caller, id domain.MessageID, asOf Moment, page Page) (List[LogEntry], error) {
	return inSnapshot(ctx, q, func(s *snapshot) (list List[LogEntry], err error) {
		m, err := s.view.Message(id, caller)
		if err != nil {
			return list, err
		}
		log, err := s.history(m, asOf)
		if err != nil {
			return list, err
		}
		log = slices.DeleteFunc(log, func(entry lists.LogEntry) bool { return entry.Record.Position <= page.After })
		log, list.Next = trimPage(log, page.limit(), func(entry lists.LogEntry) string { return recordCursor(entry.Record) })
		list.Items, err = s.showLog(log)
		return list, err
	})
}

func (s *snapshot) showLog(log []lists.LogEntry) ([]LogEntry, error) {
	var ids []domain.BodyID
	for _, entry := range log {
		ids = append(ids, domain.BodyAt(entry.Record.Position, domain.InfologSlot), domain.BodyAt(entry.Record.Position, domain.ErrorSlot))
	}
	bodies, err := s.readLargeBodies(jsonCopies, ids...)
	if err != nil {
		return nil, err
	}

	entries := make([]LogEntry, len(log))
	for i, entry := range log {
		record := entry.Record
		infolog := string(bodies[domain.BodyAt(record.Position, domain.InfologSlot)])
		errorText := string(bodies[domain.BodyAt(record.Position, domain.ErrorSlot)])
		entries[i] = LogEntry{
			Position: record.Position, Time: record.Time, Event: record.Type, Actor: record.Actor,
			State: entry.Message.State, Stage: entry.Message.Stage, Revision: entry.Message.Content.Number,
			Error: errorText, Infolog: domain.Explanation(infolog, errorText),
		}
		if entry.Event == nil {
			entries[i].Infolog = "This event cannot be decoded."
		} else {
			entries[i].explain(entry.Event.Data)
		}
	}
	return entries, nil
}

func (e *LogEntry) explainAttempt(attempt *domain.Attempt) {
	e.Stage = cmp.Or(attempt.Stage, domain.ProcessStage)
	e.Attempt = attempt.Number
	e.BundleID = attempt.Bundle.String()
	e.DurationMS = attempt.DurationMS
}

func (e *LogEntry) explain(data domain.EventData) {
	e.Result = lists.Result(data)
	if explained, ok := data.(interface{ GivenReason() string }); ok {
		e.Reason = explained.GivenReason()
	}
	if ended, ok := data.(domain.AttemptEvent); ok {
		e.explainAttempt(ended.Attempted())
	}
	if followed, ok := data.(domain.HasFollowUps); ok {
		e.FollowUps = followed.Links().FollowUpIDs
	}
	switch data := data.(type) {
	case *domain.MessageTransmitted:
		e.explainAttempt(&data.Report)
		e.Address = data.Address
		e.Stage = domain.TransmitStage
		e.RetryAt = data.RetryAt
		e.Result = string(domain.Failed)
		if data.State == domain.RecipientSent {
			e.Result = string(domain.RecipientSent)
		}
	case *domain.MessageRetrying:
		e.RetryAt = data.RetryAt
	case *domain.MessageDeferred:
		// A parked message runs when its address is back, and RetryAt is only the latest time.
		if data.AddressWait.Parked == "" {
			e.RetryAt = data.RetryAt
		}
	case *domain.MessageSnoozed:
		e.RetryAt = data.RetryAt
	case *domain.MessageHandedOff:
		e.BundleID = data.Bundle.String()
		e.Until = data.Until
		e.Infolog = strings.TrimSpace(fmt.Sprintf("It is with %s until %s.\n%s", data.Who(), data.Until, e.Infolog))
	case *domain.MessageExtended:
		e.Until = data.Until
		e.Infolog = fmt.Sprintf("Its deadline is now %s.", data.Until)
	case *domain.MessageOffered:
		if data.Withdrawn {
			e.Infolog = "It has expired or needs its transform, so a task takes it instead of a worker."
		}
	case *domain.MessageRequeued:
		e.OvertakenBy = data.OvertakenBy
	case *domain.MessageForced:
		e.OvertakenBy = data.OvertakenBy
	case *domain.MessageAbandoned:
		if !data.Shutdown {
			e.Infolog = "The node stopped while it ran this message. The handler may or may not have finished, so it is called again."
		}
	case *domain.MessageCanceled:
		if data.ReplacedBy != "" {
			e.Infolog = fmt.Sprintf("Replaced by message %s.", data.ReplacedBy)
		}
	}
	if e.OvertakenBy != "" {
		e.Infolog = fmt.Sprintf("Out of order: the later message %s of this key is already Processed.", e.OvertakenBy)
	}
}
