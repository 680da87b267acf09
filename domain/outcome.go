package domain

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Verdict is how a call of a handler ended.
type Verdict int

// The verdicts.
const (
	Succeeded Verdict = iota
	// Errored may go better another time.
	Errored
	// Rejected will not.
	Rejected
	TimedOut
	// Down says nothing about the message: the handler could not be reached.
	Down
	// Unfit means that the handler was not called, for a fault in the message itself.
	Unfit
	// Interrupted means that a shutdown could not wait for the handler.
	Interrupted
)

// Limits on what is kept of a handler's output.
const (
	InfologLimit = 16 << 10
	errorLimit   = 1 << 10
)

// Outcome is what one call of a handler came to.
type Outcome struct {
	Verdict Verdict
	// RetryAfter is the pause that a handler which is Down asked for.
	RetryAfter time.Duration
	report     Attempt
}

// Output is what a handler said, as it said it.
type Output struct {
	Error      string
	Infolog    string
	Result     []byte
	ResultType string
}

// NewOutcome makes a handler's output fit to store.
func NewOutcome(verdict Verdict, out Output, took time.Duration) Outcome {
	report := Attempt{
		DurationMS: took.Milliseconds(),
		Infolog:    OptionalBody([]byte(Printable(out.Infolog, InfologLimit))),
		Result:     OptionalBody(out.Result),
	}
	if len(out.Result) > 0 {
		report.ResultType = Printable(out.ResultType, 256)
	}
	if verdict != Succeeded {
		text := cmp.Or(strings.TrimSpace(Printable(out.Error, errorLimit)), "the handler gave no reason")
		report.Error, report.ErrorGroup = NewBody([]byte(text)), ErrorGroupOf(text)
	}
	return Outcome{Verdict: verdict, report: report}
}

// ErrorText returns the error as it will be stored.
func (o *Outcome) ErrorText() string { return string(o.report.Error.Bytes) }

// Size returns the number of bytes that the outcome stores.
func (o *Outcome) Size() int { return o.report.Result.Size + o.report.Infolog.Size }

// Status codes and exit codes tell errors apart; other numbers name the order or item at hand.
var errorVariable = regexp.MustCompile(`^(HTTP|exit status) \d+|[\pL\pN_-]*\pN[\pL\pN_.-]*`)

// ErrorGroupOf returns a value that errors share if they differ only in words with digits.
func ErrorGroupOf(text string) string {
	shape := errorVariable.ReplaceAllStringFunc(text, func(word string) string {
		if strings.Contains(word, " ") {
			return word
		}
		return "#"
	})
	digest := sha256.Sum256([]byte(shape))
	return hex.EncodeToString(digest[:8])
}

// Policy is what a message's queue and type say about its attempts.
type Policy struct {
	Retry       Retry
	Timeout     time.Duration
	OnTimeout   TimeoutRule
	OnFailure   FailureRule
	OutageLimit time.Duration
}

// Conclude decides what an outcome means for the message that ran in a bundle.
func (m *Message) Conclude(o *Outcome, bundle BundleID, policy Policy, handler *TypeState, now Time, jitter float64) AttemptFact {
	attempt := o.report
	attempt.Bundle, attempt.Number = bundle, m.Attempts+1
	switch {
	case o.Verdict == Succeeded:
		return &MessageProcessed{Attempt: attempt}
	case o.Verdict == Interrupted:
		return &MessageAbandoned{Attempt: attempt, Shutdown: true}
	case m.LastChance, o.Verdict == Rejected, o.Verdict == Unfit, o.Verdict == TimedOut && policy.OnTimeout == FailOnTimeout:
		return m.fail(attempt, policy)
	case o.Verdict == Down && m.outage(handler, now) < policy.OutageLimit:
		return &MessageDeferred{Attempt: attempt, RetryAt: now.Add(policy.Retry.probeAfter(m.Deferrals+1, o.RetryAfter))}
	case attempt.Number >= policy.Retry.Attempts:
		return m.fail(attempt, policy)
	}
	return &MessageRetrying{Attempt: attempt, RetryAt: now.Add(policy.Retry.After(attempt.Number, jitter))}
}

// outage is how long the handler has been down. It is also measured for the message
// alone, so that one which is always answered with 503 does fail in the end.
func (m *Message) outage(handler *TypeState, now Time) time.Duration {
	return now.Sub(min(cmp.Or(handler.DownSince, now), cmp.Or(m.DeferredSince, now)))
}

func (m *Message) fail(attempt Attempt, policy Policy) *MessageFailed {
	return &MessageFailed{Attempt: attempt, Blocks: policy.OnFailure != ContinueOnFailure && m.Lane.Shared()}
}

const (
	suspectAfter = 2
	fatalAfter   = suspectAfter + 3
)

// Suspect reports whether the message may be what kills nodes. A node runs one suspect
// at a time, so that the guilty one fails and its neighbours do not.
func (m *Message) Suspect() bool { return m.Abandonments >= suspectAfter }

// Abandon decides what becomes of the message that was running when its node died.
func (m *Message) Abandon(bundle BundleID, policy Policy) AttemptFact {
	if m.Abandonments+1 < fatalAfter {
		return &MessageAbandoned{Attempt: Attempt{Bundle: bundle, Number: m.Attempts + 1}}
	}
	cause := fmt.Sprintf("the process died %d times while running this message", fatalAfter)
	attempt := NewOutcome(Unfit, Output{Error: cause}, 0).report
	attempt.Bundle, attempt.Number = bundle, m.Attempts+1
	return m.fail(attempt, policy)
}

// Explanation joins an attempt's infolog and its error, unless the infolog says it already.
func Explanation(infolog, errorText string) string {
	_, cause, _ := strings.Cut(errorText, ": ")
	switch trimmed := strings.TrimSpace(infolog); {
	case strings.Contains(infolog, errorText):
		return infolog
	case trimmed == "" || trimmed == cause:
		return errorText
	}
	return strings.TrimRight(infolog, "\r\n") + "\n" + errorText
}
