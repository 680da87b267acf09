package domain

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// Version is what an operator who changes a thing relies on. It leaves out what moves on by itself, such as
// retries and counts, so that a busy thing can still be changed.
type Version struct {
	// subject names the thing in an error.
	subject string
	parts   []versionPart
}

type versionPart struct {
	value any
	// now tells a reader with an older value what holds now.
	now string
}

// digest sees every change of a position or a small number, since CRC-32 misses no difference within four bytes.
func (p versionPart) digest() string {
	encoded, _ := json.Marshal(p.value) //nolint:errchkjson // the values are plain, or are stored as JSON too
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(encoded))
}

// ETag returns the version as an entity tag, with its quotes. It has a digest of each part, so that Check can name what differs.
func (v Version) ETag() string {
	digests := make([]string, len(v.parts))
	for i, part := range v.parts {
		digests[i] = part.digest()
	}
	return `"` + strings.Join(digests, "-") + `"`
}

// IfMatch is the entity tags of which a change needs one to be current. Without any, the change is unconditional.
type IfMatch []string

// ParseIfMatch reads the header's values. A tag may have lost its quotes, as it does in a shell.
func ParseIfMatch(values []string) (tags IfMatch) {
	for tag := range strings.SplitSeq(strings.Join(values, ","), ",") {
		tag = strings.TrimSpace(tag)
		if tag == "*" {
			return nil
		}
		if tag != "" {
			tags = append(tags, `"`+strings.Trim(tag, `"`)+`"`)
		}
	}
	return tags
}

// Check returns an error that says what has changed, unless the condition holds. It asks for the version only if there is a condition.
func (tags IfMatch) Check(version func() Version) error {
	if len(tags) == 0 {
		return nil
	}
	current := version()
	if slices.Contains(tags, current.ETag()) {
		return nil
	}
	digests := strings.Split(strings.Trim(tags[0], `"`), "-")
	if len(digests) != len(current.parts) {
		return Errorf(Stale, "stale", "If-Match is no etag of %s; send the field etag as it was read", current.subject)
	}
	var changes []string
	for i, part := range current.parts {
		if part.digest() != digests[i] && !slices.Contains(changes, part.now) {
			changes = append(changes, part.now)
		}
	}
	return Errorf(Stale, "stale", "%s has changed since it was read: %s", current.subject, strings.Join(changes, "; "))
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// CurrentVersion is not called Version, which is that of the message's type.
func (m *Message) CurrentVersion() Version {
	var failure BodyID
	if m.State == Failed {
		failure = m.Error
	}
	return Version{"message " + string(m.ID), []versionPart{
		{[]any{m.State, failure, m.ReopenedAt, m.Out != nil}, "it is " + string(m.State) + either(m.Out != nil, " and out", "") + " now"},
		{m.Content.Number, fmt.Sprintf("%s has saved revision %d", m.Editor, m.Content.Number)},
		{m.TrashedAt != 0, either(m.TrashedAt != 0, "it is in the trash", "it has been restored")},
		{len(m.FollowUps), either(m.ReplacedBy != "", "it was replaced by "+string(m.ReplacedBy), "it has a new replay or follow-up")},
	}}
}

// CheckUnchangedSince returns an error if the message has an event after a position. Zero stands for no condition.
func (m *Message) CheckUnchangedSince(position int64) error {
	if position == 0 || m.Position <= position {
		return nil
	}
	return Errorf(Stale, "stale", "message %s has changed since it was counted or shown, and is %s now", m.ID, m.State)
}

// Version covers what an operator sets.
func (q *QueueState) Version() Version {
	return Version{"queue " + q.Name, []versionPart{
		{[]any{q.Paused, q.PausedBy}, either(q.Paused, "it is paused now", "it has been resumed")},
		{q.Tasks, either(q.Tasks == 0, "its tasks follow the config again", fmt.Sprintf("its tasks are set to %d", q.Tasks))},
	}}
}

// Version covers what an admin sets.
func (t *TypeState) Version(def *Type) Version {
	return Version{"type " + def.Name, []versionPart{
		{[]any{t.Active, t.IsActive(def)}, either(t.IsActive(def), "it is active now", "it is inactive now")},
		{[]any{t.Mode, t.ModeOf(def)}, "it is " + string(t.ModeOf(def)) + " now"},
	}}
}

// Version covers the settings and secrets. Activations have ids of their own, and a pause can be repeated without harm.
func (s *EndpointState) Version(e *Endpoint) Version {
	return Version{"endpoint " + e.Name, []versionPart{
		{e.Kind, "its kind is " + string(e.Kind) + " now"},
		{e.Origin, either(e.Origin == "", "it has no host now", "it sends to "+e.Origin+" now")},
		{s.SecretsAt, "its settings or secrets have been saved"},
	}}
}

// SelectionVersion covers what picks the events of a replay or a resend. owner is the endpoint's subscriber, or nil.
func SelectionVersion(activations []Activation, owner *Subscriber) Version {
	var scope Scope
	if owner != nil {
		scope = owner.Scope
	}
	return Version{"the selection of events", []versionPart{
		{activations, "the endpoint has other activations now"},
		{scope, "the subscriber has other queues, types or companies now"},
	}}
}

// Version covers the scope and the token.
func (s *Subscriber) Version() Version {
	return Version{"subscriber " + s.Name, []versionPart{
		{s.Since, "it has been deleted and added again"},
		{s.Scope, "its queues, types or companies are others"},
		{s.Content, either(s.Content, "it gets content now", "it gets no content now")},
		{s.MaxEndpoints, fmt.Sprintf("its limit of endpoints is %d now", s.MaxEndpoints)},
		{s.TokenSHA256, "it has a new token"},
	}}
}

// Version covers the state, and not the attempts.
func (d *Delivery) Version() Version {
	return Version{"the delivery", []versionPart{
		{d.State, "it is " + string(d.State) + " now"},
		{d.RequestedAt, "it has been resent"},
	}}
}

// Version covers the restores, and the changes of the checkpoint key.
func (l *LogState) Version() Version {
	return Version{"the log", []versionPart{{l.StreamVersion, "it has a new key, or a restore has been recorded"}}}
}
