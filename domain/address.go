package domain

import (
	"cmp"
	"slices"
	"time"
)

// Role says what an address is sent.
type Role string

// A destination gets the content. A response address is told the final outcome.
const (
	DestinationRole Role = "destination"
	ResponseRole    Role = "response"
)

// Address is a place that messages can be sent on to, as the config defines it.
type Address struct {
	Name      string
	Role      Role
	Connector string
	// Sender and Receiver are for people, and hold no secret.
	Sender, Receiver string
	// Queue is where a queue connector sends.
	Queue        string
	ExpiresAfter time.Duration
	// Overrides are those of the message's policy.
	Overrides
}

// LineState is where one of a message's addresses stands.
type LineState string

// The states of a line.
const (
	LinePending LineState = "Pending"
	LineSent    LineState = "Sent"
	LineFailed  LineState = "Failed"
)

// Line is one of a message's addresses.
type Line struct {
	Address string `json:"address"`
	// Response is set if the line is told the outcome, by a follow-up, and not sent the content.
	Response bool `json:"response,omitempty"`
	// Lifetime is how long after the message was accepted the line expires, or zero.
	Lifetime Duration `json:"lifetime,omitempty"`
	Progress
}

// Progress is what has been tried for a line. The zero Progress is Pending.
type Progress struct {
	Outcome LineState `json:"state,omitempty"`
	Effort
	Parties
	Error     BodyID `json:"error,omitempty"`
	Reply     BodyID `json:"reply,omitempty"`
	ReplyType string `json:"reply_type,omitempty"`
	SentAt    Time   `json:"sent_at,omitempty"`
}

// Parties are what the config said of a line when it was last attempted.
type Parties struct {
	Sender      string `json:"sender,omitempty"`
	Receiver    string `json:"receiver,omitempty"`
	MaxAttempts int    `json:"max_attempts,omitempty"`
}

// State returns where the line stands.
func (l *Line) State() LineState { return cmp.Or(l.Outcome, LinePending) }

// NewLine returns the line of a new message.
func (a *Address) NewLine() Line {
	return Line{Address: a.Name, Response: a.Role == ResponseRole, Lifetime: Duration(a.ExpiresAfter)}
}

// Expiry returns when a line of the message expires, or zero.
func (m *Message) Expiry(l *Line) Time {
	if l.Lifetime == 0 || l.Response {
		return m.ExpiresAt
	}
	return min(m.CreatedAt.Add(l.Lifetime.Std()), cmp.Or(m.ExpiresAt, Never))
}

func hasDestination(lines []Line) bool {
	return slices.ContainsFunc(lines, func(l Line) bool { return !l.Response })
}

// DueLines returns the destinations to send to now.
func (m *Message) DueLines(now Time) (due []Line) {
	for _, l := range m.Lines {
		if !l.Response && l.State() == LinePending && l.DueAt <= now {
			due = append(due, l)
		}
	}
	return due
}

// changeLines leaves the old list as it is, since copies of the message share it.
func (m *Message) changeLines(change func(*Line)) {
	m.Lines = slices.Clone(m.Lines)
	for i := range m.Lines {
		change(&m.Lines[i])
	}
}

// MessageTransmitted records one attempt to send to a destination. What that means for the
// message follows in the same commit.
type MessageTransmitted struct {
	Address string `json:"address"`
	// State is the line's after the attempt.
	State LineState `json:"state"`
	// Report has the reply as its result.
	Report  Attempt `json:"report"`
	RetryAt Time    `json:"retry_at,omitempty"`
	// Deferred is set if the destination was down, which uses no attempt.
	Deferred bool `json:"deferred,omitempty"`
	Parties
	Sequel
}

// EventType implements Fact.
func (*MessageTransmitted) EventType() string { return "message.transmitted" }

// Bodies implements Carrier.
func (f *MessageTransmitted) Bodies() Bodies { return f.Report.Bodies() }

func (f *MessageTransmitted) applyTo(m *Message, e *Event) {
	m.changeLines(func(l *Line) {
		if l.Address != f.Address {
			return
		}
		effort := Effort{Attempts: f.Report.Number, DueAt: f.RetryAt}
		if f.Deferred {
			effort = Effort{Attempts: l.Attempts, DueAt: f.RetryAt, Deferrals: l.Deferrals + 1, DeferredSince: cmp.Or(l.DeferredSince, e.Time)}
		}
		l.Progress = Progress{
			Outcome: f.State, Effort: effort, Parties: f.Parties, Error: f.Report.Error.At(e.Position, ErrorSlot),
			Reply: f.Report.Result.At(e.Position, ResultSlot), ReplyType: f.Report.ResultType,
		}
		if f.State == LineSent {
			l.SentAt = e.Time
		}
	})
}

// Transmitted decides what an outcome means for a line. Only the line waits for a
// destination that is down, since the type's other destinations may be well.
func (m *Message) Transmitted(l *Line, o *Outcome, bundle BundleID, policy Policy, now Time, jitter float64) *MessageTransmitted {
	fact := &MessageTransmitted{Address: l.Address, State: LinePending, Report: o.report, Parties: Parties{MaxAttempts: policy.Retry.Attempts}}
	fact.Report.Bundle, fact.Report.Number = bundle, l.Attempts+1
	asked := min(o.RetryAfter, longestRetryAfter)
	switch {
	case o.Verdict == Succeeded:
		fact.State = LineSent
	case m.LastChance || o.isFinal(policy):
		fact.State = LineFailed
	case o.Verdict == Down && now.Sub(cmp.Or(l.DeferredSince, now)) < policy.OutageLimit:
		wait := max(policy.Retry.After(l.Deferrals+1, jitter), policy.Retry.probeAfter(l.Deferrals+1, asked))
		fact.RetryAt, fact.Deferred = min(now.Add(wait), cmp.Or(m.Expiry(l), Never)), true
	case fact.Report.Number >= policy.Retry.Attempts:
		fact.State = LineFailed
	default:
		fact.RetryAt = min(now.Add(max(policy.Retry.After(fact.Report.Number, jitter), asked)), cmp.Or(m.Expiry(l), Never))
	}
	return fact
}

// ConcludeLines decides what the state of its lines means for a message. The outcome gives the error, if there is one.
func (m *Message) ConcludeLines(o *Outcome, bundle BundleID, policy Policy, deferred bool) AttemptFact {
	attempt := o.report
	attempt.Bundle, attempt.Number, attempt.Stage = bundle, m.Attempts+1, TransmitStage
	retryAt, failed := Never, false
	for _, l := range m.Lines {
		if failed = failed || l.State() == LineFailed; !l.Response && l.State() == LinePending {
			retryAt = min(retryAt, l.DueAt)
		}
	}
	switch {
	case o.Verdict == Interrupted:
		return &MessageAbandoned{Attempt: attempt, Shutdown: true}
	case retryAt != Never && deferred:
		return &MessageDeferred{Attempt: attempt, RetryAt: retryAt}
	case retryAt != Never:
		return &MessageRetrying{Attempt: attempt, RetryAt: retryAt}
	case failed:
		return m.fail(attempt, policy)
	}
	return &MessageProcessed{Attempt: attempt}
}
