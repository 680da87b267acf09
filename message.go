package waybill

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/connectors"
)

// Party is the source or the destination of a message.
type Party struct {
	Company, Site, Warehouse, Workload string
}

// Message is what a handler gets. After a crash it may get the same one again, and
// can tell by ID and Revision.
type Message struct {
	ID, Queue, Type, Key string
	Content              []byte
	ContentType          string
	// Attempt counts from 1. Revision is 1 for the content as sent, and rises with each edit.
	Attempt, Revision int
	// Fence rises with each claim of the key, so a call with a lower one than seen before is stale.
	Fence int64
	// Company is the destination's, else the source's.
	Company                             string
	Version, Detail, Publisher, Process string
	TransactionID                       string
	Source, Destination                 Party
	CreatedAt                           time.Time

	mu         sync.Mutex
	infolog    strings.Builder
	result     []byte
	resultType string
}

func newMessage(call *connectors.Call) *Message {
	m := call.Message
	return &Message{
		ID: string(m.ID), Queue: m.Queue, Type: m.Type, Key: m.Key, Content: call.Content, ContentType: call.ContentType,
		Attempt: call.Attempt(), Revision: m.Content.Number, Fence: int64(call.Fence), Company: m.Company(),
		Version: m.Version, Detail: m.Detail, Publisher: m.Publisher, Process: m.Process, TransactionID: m.TransactionID,
		Source: Party(m.Source), Destination: Party(m.Destination), CreatedAt: m.CreatedAt.Std(),
	}
}

// Logf adds a line to the attempt's infolog, of which the first 16 KiB are kept.
func (m *Message) Logf(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.infolog.Len() < domain.InfologLimit {
		m.infolog.WriteString(strings.TrimSuffix(fmt.Sprintf(format, args...), "\n") + "\n")
	}
}

// SetResult sets what a waiting sender is answered with. An empty contentType is detected.
func (m *Message) SetResult(result []byte, contentType string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.result, m.resultType = append([]byte(nil), result...), contentType
}

func (m *Message) reply() connectors.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	return connectors.Reply{Output: domain.Output{Infolog: strings.TrimSuffix(m.infolog.String(), "\n"), Result: m.result, ResultType: m.resultType}}
}
