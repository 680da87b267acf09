// Package connectors calls handlers: over HTTP, as programs, or as Go functions.
//
// It is internal to Waybill.
package connectors

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/schemas/content"
)

// Handler does the work of a message type.
type Handler interface {
	// Handle returns soon after ctx ends. It is called for many messages at once.
	Handle(ctx context.Context, call *Call) Reply
}

// Call is one attempt at a message.
type Call struct {
	Message     *domain.Message
	Content     []byte
	ContentType string
	// Fence rises with each claim of the message's key.
	Fence domain.BundleID
}

// Attempt returns the number of this attempt, from 1.
func (c *Call) Attempt() int { return c.Message.Attempts + 1 }

// Reply is what a handler made of a call.
type Reply struct {
	Verdict domain.Verdict
	domain.Output
	// RetryAfter is the pause that a handler which is Down asked for.
	RetryAfter time.Duration
}

// attribute is something that each handler is told beside the content.
type attribute struct{ name, value string }

func (c *Call) attributes() []attribute {
	m := c.Message
	all := []attribute{
		{"queue", m.Queue}, {"attempt", strconv.Itoa(c.Attempt())}, {"revision", strconv.Itoa(m.Content.Number)},
		{"fence", c.Fence.String()}, {"company", m.Company()}, {"version", m.Version}, {"detail", m.Detail},
		{"publisher", m.Publisher}, {"process", m.Process}, {"transaction_id", m.TransactionID},
	}
	for prefix, party := range map[string]domain.Party{"source_": m.Source, "destination_": m.Destination} {
		all = append(all, attribute{prefix + "company", party.Company}, attribute{prefix + "site", party.Site},
			attribute{prefix + "warehouse", party.Warehouse}, attribute{prefix + "workload", party.Workload})
	}
	return all
}

// Noop succeeds at once.
type Noop struct{}

// Handle implements Handler.
func (Noop) Handle(context.Context, *Call) Reply { return Reply{} }

// resultType returns the type that a handler gave its result, or else the detected one.
func resultType(result []byte, given string) string {
	if len(result) == 0 || given != "" {
		return given
	}
	document, err := content.Read(result, "", content.Options{Nesting: content.MaxNesting, CheckOnly: true})
	if err != nil {
		return content.BinaryType
	}
	return document.Type
}

// withCause adds the gist of a handler's own words to an error.
func withCause(status, words string) string {
	const longest = 300
	if words = strings.Join(strings.Fields(domain.Printable(words, 4*longest)), " "); words == "" {
		return status
	}
	return status + ": " + domain.Truncate(words, longest)
}

// withNote puts a remark of Waybill's before an infolog, where no limit cuts it off.
func withNote(infolog, note string) string { return "(" + note + ")\n" + infolog }

func resultCut(limit int) string {
	return "the result went on past the limit of " + domain.ByteSize(limit) + ", and was cut there"
}
