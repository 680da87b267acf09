// Package stages_test tries a message's whole way from outside, and the controls for a bad day.
package stages_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill"
	"github.com/waybill/waybill/cmd/waybill/rig"
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/handlers/queries"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them can run at once than there are cores. The command line wins.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	rig.Main(m)
}

// patient keeps a server on a loaded machine from taking a large commit for a store that hangs.
const patient = "lease: 3m\n"

// start serves a config on SQLite, for what does not depend on the store.
func start(t *testing.T, config string, options ...rig.Option) *rig.Node {
	t.Helper()
	t.Parallel()
	return rig.Start(t, storetest.SQLite(t), config, options...)
}

func change(messageType string, edit func(*waybill.Type)) rig.Option {
	return func(config *waybill.Config) {
		t := config.Types[messageType]
		edit(&t)
		config.Types[messageType] = t
	}
}

// object is a send object. Each of more is a further field.
func object(messageType, key, content string, more ...string) string {
	quoted, _ := json.Marshal(key) //nolint:errchkjson // it is a string
	return fmt.Sprintf(`{"type": %q, "key": %s, "content": %s}`, messageType, quoted, strings.Join(append([]string{content}, more...), ", "))
}

func asJSON(t *testing.T, text string) string {
	t.Helper()
	quoted, err := json.Marshal(text)
	require.NoError(t, err)
	return string(quoted)
}

// rejectBad fails for good on content that has the word bad.
func rejectBad(_ context.Context, m *waybill.Message) error {
	if strings.Contains(string(m.Content), "bad") {
		return waybill.Permanent(errors.New("order " + m.Key + " is closed"))
	}
	return nil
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

func bodyOf(server *rig.API, id, query string) string {
	server.T.Helper()
	return server.Do(http.MethodGet, "messages/"+id+"/content?body="+query, "").Is(http.StatusOK).Body
}

func idsOf(server *rig.API, query string) (ids []string) {
	server.T.Helper()
	for _, m := range rig.All[queries.Message](server, "messages?order=asc&"+query) {
		ids = append(ids, string(m.ID))
	}
	return ids
}

func statesOf(server *rig.API, ids ...string) string {
	server.T.Helper()
	states := make([]string, len(ids))
	for i, id := range ids {
		states[i] = string(server.Message(id).State)
	}
	return strings.Join(states, " ")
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

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

// statusReceiver answers with the status that the returned value holds.
func statusReceiver(t *testing.T, first int32) (*rig.Receiver, *atomic.Int32) {
	t.Helper()
	var status atomic.Int32
	status.Store(first)
	return rig.NewReceiver(t, func(w http.ResponseWriter, _ rig.Call) { w.WriteHeader(int(status.Load())) }), &status
}
