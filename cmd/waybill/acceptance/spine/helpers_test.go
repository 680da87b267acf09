package spine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill"
	"github.com/waybill/waybill/cmd/waybill/rig"
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/queries"
)

// oneQueue is a config with the queue Q and the type Work. Each argument is the inside of a YAML mapping.
func oneQueue(queue, work string) string {
	return fmt.Sprintf("queues: {Q: {%s}}\ntypes: {Work: {queues: [Q], %s}}\n", queue, work)
}

const noop = "handler: {noop: {}}"

// work is a send object of the type Work.
func work(key, content string) string {
	return fmt.Sprintf(`{"type": "Work", "key": %q, "content": %s}`, key, content)
}

// rejectBad fails for good on content that has the word bad.
func rejectBad(_ context.Context, m *waybill.Message) error {
	if strings.Contains(string(m.Content), "bad") {
		return waybill.Permanent(errors.New("order " + m.Key + " is closed"))
	}
	return nil
}

// gate is a handler that holds each message whose content has the word hold, until it is opened.
type gate struct {
	held chan string
	open chan struct{}
}

func newGate() *gate { return &gate{held: make(chan string, 100), open: make(chan struct{})} }

func (g *gate) handle(ctx context.Context, m *waybill.Message) error {
	if strings.Contains(string(m.Content), "hold") {
		g.held <- m.ID
		select {
		case <-g.open:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return rejectBad(ctx, m)
}

func idsOf(server *rig.API, query string) (ids []string) {
	server.T.Helper()
	for _, m := range rig.All[queries.Message](server, "messages?"+query) {
		ids = append(ids, string(m.ID))
	}
	return ids
}

// story returns the events of a message's log, without their prefix.
func story(server *rig.API, id string) string {
	server.T.Helper()
	var events []string
	for _, step := range server.Steps(id) {
		events = append(events, strings.TrimPrefix(step.Event, "message."))
	}
	return strings.Join(events, " ")
}

func lastStep(server *rig.API, id string) queries.LogEntry {
	server.T.Helper()
	steps := server.Steps(id)
	return steps[len(steps)-1]
}

func contentOf(server *rig.API, id, query string) string {
	server.T.Helper()
	return server.Do(http.MethodGet, "messages/"+id+"/content"+query, "").Is(http.StatusOK).Body
}

func logLength(server *rig.API) int {
	server.T.Helper()
	return len(rig.All[queries.Event](server, "events"))
}

// pass moves the store's clock, and has the processor look at it now. Resuming a queue that runs records nothing.
func pass(server *rig.API, d time.Duration) {
	server.T.Helper()
	rig.AdvanceClock(server.T, server.Store, d)
	server.Post("queues/Q/resume", "")
}

func awaitCounts(server *rig.API, want domain.Counts) {
	server.T.Helper()
	rig.Until(server.T, fmt.Sprintf("the counts are %+v", want), func() bool { return *server.Queue("Q").Counts == want })
}

// offline runs the binary in a folder of its own, with no server.
func offline(t *testing.T) *rig.API {
	t.Helper()
	return &rig.API{T: t, Dir: t.TempDir()}
}
