package eventstore

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// Record is an event as it is stored.
type Record struct {
	Position int64
	Stream   string
	Version  int64
	Type     string
	Schema   int
	Queue    string
	Message  int64
	Actor    domain.Actor
	Time     domain.Time
	// Data is never encoded again, so its hash cannot drift.
	Data []byte
	Hash []byte
}

var eventsTable = sqldb.NewTable("events", 1, "position bigint", "stream text", "version bigint", "type text",
	"schema_version bigint", "queue text", "message bigint", "actor text", "time bigint", "data bytea", "hash bytea")

func (r *Record) addTo(rows *sqldb.Rows) {
	rows.Add(r.Position, r.Stream, r.Version, r.Type, int64(r.Schema), r.Queue, r.Message, string(r.Actor), int64(r.Time), r.Data, r.Hash)
}

func (r *Record) fields() []any {
	return []any{&r.Position, &r.Stream, &r.Version, &r.Type, &r.Schema, &r.Queue, &r.Message, (*string)(&r.Actor), (*int64)(&r.Time), &r.Data, &r.Hash}
}

func scanRecord(row sqldb.Row) (*Record, error) {
	r := &Record{}
	err := row.Scan(r.fields()...)
	return r, err
}

// Decode reads the record's data.
func (r *Record) Decode() (*domain.Event, error) {
	data, err := domain.DecodeEventData(r.Type, r.Schema, r.Data)
	if err != nil {
		return nil, fmt.Errorf("the event at position %d cannot be read: %w", r.Position, err)
	}
	change := domain.Change{Stream: r.Stream, Version: r.Version, Queue: r.Queue, Message: r.Message, Data: data}
	clock, err := decodeClock(r.Data)
	if err != nil {
		return nil, fmt.Errorf("the event at position %d cannot be read: %w", r.Position, err)
	}
	return &domain.Event{Change: change, Position: r.Position, Time: r.Time, ClockTime: clock, Actor: r.Actor}, nil
}

// Clock returns what Event.Clock would, without decoding all of the data.
func (r *Record) Clock() domain.Time {
	clock, _ := decodeClock(r.Data) // Decode reports damaged data
	return cmp.Or(clock, r.Time)
}

// clockPrefix begins the data of an event that has a ClockTime. Keeping that in the data puts it under the event's hash.
const clockPrefix = `{"clock":`

// encodeData returns bytes that are valid until buffer is used again.
func encodeData(buffer *bytes.Buffer, e *domain.Event) ([]byte, error) {
	// With room to spare, the salt needs no copy.
	const usualSize = 1 << 10
	buffer.Reset()
	buffer.Grow(usualSize)
	if err := json.NewEncoder(buffer).Encode(e.Data); err != nil {
		return nil, err
	}
	data := bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
	if e.NeedsSalt() {
		data = addSalt(data)
	}
	if e.ClockTime == 0 {
		return data, nil
	}
	members := data[len("{"):]
	withClock := clockPrefix + strconv.Quote(e.ClockTime.String())
	if string(members) != "}" {
		withClock += ","
	}
	return append([]byte(withClock), members...), nil
}

// addSalt ends a JSON object with a member of 128 random bits. Nothing reads it; it is there to be hashed.
func addSalt(object []byte) []byte {
	var salt [16]byte
	_, _ = rand.Read(salt[:]) // it never fails
	object = object[:len(object)-len("}")]
	if string(object) != "{" {
		object = append(object, ',')
	}
	object = append(object, `"salt":"`...)
	object = base64.RawURLEncoding.AppendEncode(object, salt[:])
	return append(object, `"}`...)
}

func decodeClock(data []byte) (domain.Time, error) {
	if !bytes.HasPrefix(data, []byte(clockPrefix)) {
		return 0, nil
	}
	var decoded struct {
		Clock domain.Time `json:"clock"`
	}
	err := json.Unmarshal(data, &decoded)
	return decoded.Clock, err
}

// Leaf returns the SHA-256 of the record's columns, in their order and without the
// hash. Each has its length before it, in four bytes; numbers take eight; all is big-endian.
func (r *Record) Leaf() [sha256.Size]byte {
	var buf [512]byte
	b := appendNumber(buf[:0], r.Position)
	b = appendField(b, r.Stream)
	b = appendNumber(b, r.Version)
	b = appendField(b, r.Type)
	b = appendNumber(b, int64(r.Schema))
	b = appendField(b, r.Queue)
	b = appendNumber(b, r.Message)
	b = appendField(b, r.Actor)
	b = appendNumber(b, int64(r.Time))
	b = appendField(b, r.Data)
	return sha256.Sum256(b)
}

func appendNumber(b []byte, number int64) []byte {
	b = binary.BigEndian.AppendUint32(b, 8)
	return binary.BigEndian.AppendUint64(b, uint64(number))
}

func appendField[T ~string | ~[]byte](b []byte, field T) []byte {
	b = binary.BigEndian.AppendUint32(b, uint32(len(field)))
	return append(b, field...)
}

// Chain returns an event's hash. Before the first event the hash is empty.
func Chain(previous []byte, leaf [sha256.Size]byte) []byte {
	var buf [2 * sha256.Size]byte
	b := append(buf[:0], previous...)
	b = append(b, leaf[:]...)
	hash := sha256.Sum256(b)
	return hash[:]
}
