package api

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/handlers/queries"
	"github.com/waybill/waybill/notify/transport"
)

const (
	// heartbeat keeps proxies from closing a quiet stream.
	heartbeat = 15 * time.Second
	// streamPace lets a busy log's commits gather, so that a reader does not cost a query for each.
	streamPace = 20 * time.Millisecond
)

// streamEvents follows the log as server-sent events, until the client or the server leaves.
func (x *exchange) streamEvents() error {
	cursor, err := x.resume()
	if err != nil {
		return err
	}
	ctx, cancel := x.untilShutdown(0)
	defer cancel()
	x.w.Header().Set("Content-Type", "text/event-stream")
	x.w.Header().Set("X-Accel-Buffering", "no")
	// The id lets a client resume that loses the connection before its first event.
	if x.push(fmt.Appendf(nil, "retry: 1000\nid: %d\n\n", cursor.Position())) == nil && x.r.Method != http.MethodHead {
		// Whatever ends the stream, the client resumes where it was.
		_ = x.follow(ctx, cursor)
	}
	return nil
}

// resume finds where a stream begins. A client that reconnects repeats its URL, so the header wins.
func (x *exchange) resume() (*queries.EventCursor, error) {
	live := x.params.Bool("live")
	cursor, err := x.Queries.EventCursor(x.ctx, x.caller, x.params)
	if err != nil {
		return nil, err
	}
	position := cursor.Position()
	if last := x.r.Header.Get("Last-Event-ID"); last != "" {
		if position, err = strconv.ParseInt(last, 10, 64); err != nil || position < 0 {
			return nil, domain.Refuse(domain.Malformed, "invalid_parameter", "Last-Event-ID is %s, and not a position in the log", domain.Quote(last))
		}
	} else if live {
		position = max(position, cursor.Head)
	}
	return cursor, cursor.MoveTo(position)
}

func (x *exchange) follow(ctx context.Context, cursor *queries.EventCursor) error {
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for {
		changed := x.Queries.Store.Changed()
		records, caughtUp, err := cursor.Next(ctx)
		if err != nil {
			return err
		}
		var page bytes.Buffer
		for _, record := range records {
			data, err := transport.CompactJSON(queries.ShowEvent(record))
			if err != nil {
				return err
			}
			fmt.Fprintf(&page, "id: %d\ndata: %s\n\n", record.Position, data)
		}
		if err = x.push(page.Bytes()); err == nil && caughtUp && eventstore.Sleep(ctx, streamPace) {
			select {
			case <-changed:
			case <-ctx.Done():
			case <-beat.C:
				err = x.push([]byte(":\n\n"))
			}
		}
		if err != nil {
			return err
		}
	}
}

// push sends a part of a long answer, and gives up on a client that does not read.
func (x *exchange) push(part []byte) error {
	if len(part) == 0 {
		return nil
	}
	control := http.NewResponseController(x.w)
	_ = control.SetWriteDeadline(deadlineFor(time.Now(), len(part))) // not every writer has deadlines
	// Over HTTP/2 a deadline that passes ends the answer, even between writes.
	defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // as above
	if _, err := x.w.Write(part); err != nil {
		return err
	}
	return control.Flush()
}

// exportEvents answers with the log as it is now, one CloudEvent a line.
func (x *exchange) exportEvents() error {
	cursor, err := x.Queries.EventCursor(x.ctx, x.caller, x.params)
	if err != nil {
		return err
	}
	x.w.Header().Set("Content-Type", "application/jsonl")
	x.w.Header().Set("Content-Disposition", `attachment; filename="events.jsonl"`)
	for err == nil && cursor.Position() < cursor.Head {
		err = x.exportPage(cursor)
	}
	if err != nil {
		x.Logger.Warn("an export of events was cut short", "error", err)
		// The status is out. Breaking the answer off keeps a part from being taken for the whole.
		_ = http.NewResponseController(x.w).SetWriteDeadline(time.Unix(1, 0))
	}
	return nil
}

func (x *exchange) exportPage(cursor *queries.EventCursor) error {
	records, _, err := cursor.Next(x.ctx)
	if err != nil {
		return err
	}
	var page []byte
	for _, record := range records {
		if record.Position > cursor.Head {
			break
		}
		_, line, err := transport.Encode(queries.CloudEvent(record, x.Queries.Store.Source(), x.link("")), domain.Structured)
		if err != nil {
			return fmt.Errorf("position %d: %w", record.Position, err)
		}
		page = append(append(page, line...), '\n')
	}
	return x.push(page)
}
