package domain

import (
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Ordering says which messages of a queue wait for each other.
type Ordering string

// The orderings. Events leave out ByKey, so the empty ordering means the same.
const (
	ByKey     Ordering = "key"
	FIFO      Ordering = "fifo"
	Unordered Ordering = "unordered"
)

// Lane is a message's effective key. Within a queue, the messages of one lane run
// one after another.
type Lane string

const wholeQueue Lane = "*"

// The prefixes of the other lanes.
const keyLane, ownLane = "k", "m"

// LaneOf returns the lane that an ordering gives a message.
func LaneOf(ordering Ordering, key string, seq int64) Lane {
	switch {
	case ordering == FIFO:
		return wholeQueue
	case ordering == Unordered || key == "":
		return Lane(ownLane + strconv.FormatInt(seq, 36))
	}
	return Lane(keyLane + key)
}

// Shared reports whether other messages can be in the lane.
func (l Lane) Shared() bool { return l != "" && !strings.HasPrefix(string(l), ownLane) }

// NormalizeKey makes the spellings of one key equal.
func NormalizeKey(key string) string { return norm.NFC.String(strings.TrimSpace(key)) }

// JoinKey makes one key of several values, leaving out the empty ones.
func JoinKey(values []string) string {
	parts := make([]string, 0, len(values))
	for _, value := range values {
		if value = NormalizeKey(value); value != "" {
			parts = append(parts, value)
		}
	}
	return strings.Join(parts, "|")
}

// KeyHeaders are the parts of a key that do not come from the content.
var KeyHeaders = []string{"$type", "$company", "$detail", "$publisher", "$process"}

// KeyPart returns the value of one of the KeyHeaders.
func (h *Header) KeyPart(name, messageType string) string {
	switch strings.ToLower(name) {
	case "$type":
		return messageType
	case "$company":
		return h.Company()
	case "$detail":
		return h.Detail
	case "$publisher":
		return h.Publisher
	case "$process":
		return h.Process
	}
	return ""
}
