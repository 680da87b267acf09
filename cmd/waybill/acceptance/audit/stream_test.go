package audit_test

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/cmd/waybill/rig"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/queries"
)

// stream is a client of the server-sent events.
type stream struct {
	t      testing.TB
	lines  *bufio.Scanner
	lastID string
	close  func()
}

func openStream(server *rig.API, query, lastID string) *stream {
	t := server.T
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+"/api/v1/events/stream?"+query, nil)
	require.NoError(t, err)
	request.Header.Set("Last-Event-ID", lastID)
	if server.Token != "" {
		request.Header.Set("Authorization", "Bearer "+server.Token)
	}
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // the context closes it
	require.NoError(t, err)
	require.Equal(t, "text/event-stream", response.Header.Get("Content-Type"))
	return &stream{t: t, lines: bufio.NewScanner(response.Body), close: cancel}
}

func (s *stream) next() (e queries.Event) {
	for s.lines.Scan() {
		if id, is := strings.CutPrefix(s.lines.Text(), "id: "); is {
			s.lastID = id
		} else if data, is := strings.CutPrefix(s.lines.Text(), "data: "); is {
			require.NoError(s.t, json.Unmarshal([]byte(data), &e))
			require.Equal(s.t, strconv.FormatInt(e.Position, 10), s.lastID)
			return e
		}
	}
	s.t.Fatalf("the stream ended: %v", s.lines.Err())
	return e
}

func TestTheStreamResumesWithNoGapAndNoRepeat(t *testing.T) {
	storetest.Each(t, func(t *testing.T, store string) {
		node := rig.Start(t, store, plain)
		var got []queries.Event
		lastID, processed := "", 0
		for round := 1; round <= 4; round++ {
			s := openStream(node.API, "after=0", lastID)
			sendMany(node.API, 300, 20)
			// The connection is dropped while the rest is still being processed.
			for processed < round*300-100 {
				if got = append(got, s.next()); got[len(got)-1].Type == "message.processed" {
					processed++
				}
			}
			lastID = s.lastID
			s.close()
		}
		require.Equal(t, events(node.API, "")[:len(got)], got)
	})
}

func TestTheStreamFiltersAndCanBeginAtTheEnd(t *testing.T) {
	storetest.Each(t, func(t *testing.T, store string) {
		node := rig.Start(t, store, `
queues: {Q: {}, Other: {}}
types: {T: {queues: [Q, Other], handler: {noop: {}}}}
access: [{name: ops, token: ops-0123456789abcdef, admin: true}, {name: narrow, token: narrow-0123456789abcdef, queues: {Q: [read]}}]`)
		ops := node.As("ops-0123456789abcdef")
		ops.Await(ops.Send("T", "1"), "Processed")
		s := openStream(node.As("narrow-0123456789abcdef"), "live=true&type=message.processed", "")
		ops.Await(ops.SendObject(`{"type": "T", "queue": "Other", "content": 2}`), "Processed")
		id := ops.Send("T", "3")
		e := s.next()
		require.Equal(t, []string{"message/" + id, "message.processed"}, []string{e.Stream, e.Type})

		ops.Do(http.MethodGet, "events/stream", "", "Last-Event-ID", "soon").Refused(400, "invalid_parameter", "Last-Event-ID")
		ops.Do(http.MethodGet, "events/stream", "", "Last-Event-ID", "9999").Refused(409, "position_ahead")
		ops.Do(http.MethodGet, "events/stream?limit=1", "").Refused(400, "unknown_parameter")
		node.Do(http.MethodGet, "events/stream", "").Is(401)
		node.Stop()
		for s.lines.Scan() {
			require.Empty(t, s.lines.Text())
		}
		require.NoError(t, s.lines.Err(), "a shutdown ends the stream")
	})
}
