package connectors

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/notify/transport"
	"github.com/waybill/waybill/schemas/content"
)

// HTTP posts each message as a binary-mode CloudEvent.
type HTTP struct {
	Client *transport.Client
	// Source returns the store's name as a CloudEvents source.
	Source      func() string
	ResultLimit int
}

// Handle implements Handler.
func (h *HTTP) Handle(ctx context.Context, call *Call) Reply {
	header, body, err := transport.Encode(call.CloudEvent(h.Source()), domain.Binary)
	if err != nil {
		return Reply{Verdict: domain.Unfit, Output: domain.Output{Error: "the message cannot be sent as a CloudEvent: " + err.Error()}}
	}
	response, err := h.Client.Send(ctx, transport.Request{ID: call.webhookID(), Header: header, Body: body, ReplyLimit: h.ResultLimit})
	if err != nil {
		reply := Reply{Verdict: domain.Errored, Output: domain.Output{Error: err.Error()}}
		if failure, _ := errors.AsType[*transport.Error](err); failure != nil && failure.Unreachable {
			reply.Verdict = domain.Down
		}
		return reply
	}
	return h.replyOf(response)
}

// CloudEvent returns the message as an event whose data is its content.
func (c *Call) CloudEvent(source string) *event.Event {
	e := event.New()
	e.SetID(string(c.Message.ID))
	e.SetType(c.Message.Type)
	e.SetSource(source)
	e.SetTime(c.Message.CreatedAt.Std())
	e.SetDataContentType(c.ContentType)
	e.DataEncoded = c.Content
	for _, a := range append(c.attributes(), attribute{"partitionkey", c.Message.Key}) {
		if a.value != "" {
			e.SetExtension(strings.ReplaceAll(a.name, "_", ""), a.value)
		}
	}
	return &e
}

// webhookID changes with an edit, or a receiver that drops repeated ids would drop the correction.
func (c *Call) webhookID() string {
	if revision := c.Message.Content.Number; revision > 1 {
		return fmt.Sprintf("%s-%d", c.Message.ID, revision)
	}
	return string(c.Message.ID)
}

func (h *HTTP) replyOf(response *transport.Response) Reply {
	reply := Reply{Verdict: verdictOf(response.Status), RetryAfter: response.RetryAfter}
	reply.Result = response.Data()
	reply.ResultType = resultType(reply.Result, response.Header.Get("Content-Type"))
	if text, isText := content.AsText(reply.Result, reply.ResultType); isText {
		reply.Infolog = text
	} else if content.FormatOf(reply.ResultType) != content.Binary {
		reply.Infolog = response.Text(domain.InfologLimit)
	}
	switch status := fmt.Sprintf("HTTP %d", response.Status); {
	case response.Status >= 300 && response.Status < 400:
		reply.Error = status + ": redirects are not followed; give the handler the final URL"
	case !response.OK():
		reply.Error = withCause(status, reply.Infolog)
	}
	if response.Cut {
		reply.Infolog = withNote(reply.Infolog, resultCut(h.ResultLimit))
	} else if response.Broken {
		reply.Infolog = withNote(reply.Infolog, "the reply broke off")
	}
	return reply
}

func verdictOf(status int) domain.Verdict {
	switch {
	case status >= 200 && status < 300:
		return domain.Succeeded
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return domain.Rejected
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return domain.Down
	}
	return domain.Errored
}
