package eventstore

import (
	"bytes"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// maxPeerEvents is the number of events beyond which reading them costs more than dropping the view's cache.
const maxPeerEvents = 1000

// PeerChanges is what other nodes have appended since a view's last group. The zero value means nothing.
type PeerChanges struct {
	// Anything is set if it is not known what they changed, so the view must drop all that it has cached.
	Anything bool
	// After is the position that their events follow, and Through that of the last.
	After, Through int64
	// Streams, Queues and Messages are those that their events belong to.
	Streams, Queues map[string]bool
	Messages        map[int64]bool
	// Records are their events, in order and without a gap.
	Records []*Record
}

// recordsAfter returns the statement that reads the events after a head, as far as peerChangesSince has use for them.
func recordsAfter(head *Head, records *[]*Record) sqldb.Statement {
	query := "SELECT " + eventsTable.Columns + " FROM events WHERE position > $1 ORDER BY position LIMIT $2"
	return sqldb.Statement{SQL: query, Args: []any{head.Position, maxPeerEvents}, Each: func(row sqldb.Row) error {
		record, err := scanRecord(row)
		*records = append(*records, record)
		return err
	}}
}

// peerChangesSince returns what lies between the head that a view is current with, which is nil if unknown, and the log's head.
// records are from recordsAfter.
func peerChangesSince(viewHead *Head, head Head, records []*Record) PeerChanges {
	if viewHead == nil {
		return PeerChanges{Anything: true}
	}
	if bytes.Equal(viewHead.Hash, head.Hash) {
		return PeerChanges{}
	}
	if len(records) == 0 || int64(len(records)) != head.Position-viewHead.Position {
		return PeerChanges{Anything: true}
	}
	// After a restore, the log may have forked before the view's head.
	if first := records[0]; !bytes.Equal(Chain(viewHead.Hash, first.Leaf()), first.Hash) {
		return PeerChanges{Anything: true}
	}

	changes := PeerChanges{
		After: viewHead.Position, Through: head.Position, Records: records,
		Streams: map[string]bool{}, Queues: map[string]bool{}, Messages: map[int64]bool{},
	}
	for _, record := range records {
		changes.add(record)
	}
	return changes
}

func (c *PeerChanges) add(record *Record) {
	c.Streams[record.Stream] = true
	c.Messages[record.Message] = true
	if record.Queue != "" {
		c.Queues[record.Queue] = true
	}

	// A purge or an erasure changes rows that these columns do not name.
	if record.Type == new(domain.QueuePurged).EventType() || record.Type == new(domain.ErasureRecorded).EventType() {
		c.Anything = true
	}
}
