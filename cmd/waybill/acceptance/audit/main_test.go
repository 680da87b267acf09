// Package audit_test uses the log as an auditor and an operator would, on both databases.
package audit_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/waybill/waybill"
	"github.com/waybill/waybill/cmd/waybill/rig"
	"github.com/waybill/waybill/handlers/queries"
)

func TestMain(m *testing.M) {
	// Much of each test's time is waiting. The command line wins over this.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	rig.Main(m)
}

const plain = `
queues: {Q: {}}
types: {T: {queues: [Q], key: [order], handler: {noop: {}}}}
`

// failBad fails the messages whose content has the word bad, and keeps a result of the others.
var failBad = rig.Handle("T", func(_ context.Context, m *waybill.Message) error {
	if strings.Contains(string(m.Content), "bad") {
		return waybill.Permanent(errors.New("cannot take " + string(m.Content)))
	}
	return nil
})

func order(key string) string { return fmt.Sprintf(`{"order": %q}`, key) }

// sendMany sends messages of type T over some keys in one batch.
func sendMany(server *rig.API, count, keys int) []string {
	objects := make([]string, count)
	for i := range objects {
		objects[i] = fmt.Sprintf(`{"type": "T", "content": {"order": "P%06d", "n": %d}}`, i%keys, i)
	}
	return server.SendBatch(objects...)
}

// awaitIdle waits until nothing in queue Q runs or could, and the trailing views have caught up.
func awaitIdle(server *rig.API) {
	server.T.Helper()
	rig.Until(server.T, "the queue is idle", func() bool {
		q := server.Queue("Q")
		return q.Stats.Delivering == 0 && (q.Counts.Queued == 0 || q.Paused)
	})
	awaitViews(server)
}

func awaitViews(server *rig.API) {
	server.T.Helper()
	rig.Until(server.T, "no view is behind", func() bool {
		var lag int64
		for _, view := range rig.All[queries.Projection](server, "projections") {
			lag += view.Lag
		}
		return lag == 0
	})
}

func events(server *rig.API, query string) []queries.Event {
	server.T.Helper()
	return rig.All[queries.Event](server, "events?"+query)
}
