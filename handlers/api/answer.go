package api

import (
	"net/http"
	"strconv"
	"time"

	"github.com/waybill/waybill/handlers/queries"
	"github.com/waybill/waybill/notify/transport"
)

const jsonType = "application/json"

// write answers, and gives up on a client that does not read.
func (x *exchange) write(status int, contentType string, body []byte) error {
	_ = http.NewResponseController(x.w).SetWriteDeadline(deadlineFor(time.Now(), len(body))) // not every writer has deadlines
	x.w.Header().Set("Content-Type", contentType)
	x.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.w.WriteHeader(status)
	_, _ = x.w.Write(body) // there is nobody left to tell
	return nil
}

func (x *exchange) json(status int, value any) error {
	body, err := transport.CompactJSON(value)
	if err != nil {
		return err
	}
	return x.write(status, jsonType, append(body, '\n'))
}

// answer is 200 with a query's result, or the query's error.
func (x *exchange) answer(value any, err error) error {
	if err != nil {
		return err
	}
	return x.json(http.StatusOK, value)
}

// gone is 204, or a command's error.
func (x *exchange) gone(err error) error {
	if err == nil {
		x.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// download serves users' bytes so that no browser runs them.
func (x *exchange) download(body queries.Body, err error) error {
	if err != nil {
		return err
	}
	x.w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	x.w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	x.w.Header().Set("Content-Disposition", "attachment")
	return x.write(http.StatusOK, body.Type, body.Data)
}

// answerPage answers with a page of a list that is held whole.
func answerPage[T any](x *exchange, items []T, err error) error {
	if err != nil {
		return err
	}
	return x.answer(queries.PageOf(items, x.params))
}
