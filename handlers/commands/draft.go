package commands

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
	"strings"

	"github.com/waybill/waybill/domain"
)

// Draft is a message as a sender hands it in.
type Draft struct {
	Type, Queue         string
	Key, IdempotencyKey string
	Version             string
	Detail, Process     string
	NotBefore           domain.Time
	ExpiresAt           domain.Time
	Source, Destination domain.Party
	Content             []byte
	// ContentType is detected if it is empty.
	ContentType string
}

// longestHeader bounds each of the short texts that a sender puts on a message.
const longestHeader = 256

// prepared is a draft that has passed every check that needs no lock.
type prepared struct {
	def    *domain.Type
	queue  *domain.Queue
	fact   domain.MessageQueued
	random uint64
}

func newPrepared(def *domain.Type, queue *domain.Queue) *prepared {
	return &prepared{def: def, queue: queue, random: rand.Uint64()}
}

func (c *Commands) prepare(caller *domain.Caller, d *Draft) (*prepared, error) {
	def, queue, err := c.Definitions.Route(d.Type, d.Queue, caller.Knows)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(caller.Need(domain.Send, queue.Name), d.checkHeaders(c.Limits)); err != nil {
		return nil, err
	}
	p := newPrepared(def, queue)
	p.fact = domain.MessageQueued{
		Type: def.Name, Key: domain.NormalizeKey(d.Key), IdempotencyKey: d.IdempotencyKey, NotBefore: d.NotBefore,
		Header: domain.Header{
			Version: d.Version, Publisher: caller.Name, Process: d.Process, Detail: d.Detail,
			Source: trimmed(d.Source), Destination: trimmed(d.Destination), ExpiresAt: d.ExpiresAt,
		},
	}
	p.fact.KeyGiven = p.fact.Key != ""
	if p.fact.Contract, err = def.Contract(d.Version); err != nil {
		return nil, err
	}
	p.fact.Version = cmp.Or(p.fact.Contract, d.Version)
	return p, c.submit(p, d.Content, d.ContentType)
}

// submit checks a message's content, and takes its keys from it.
func (c *Commands) submit(p *prepared, data []byte, contentType string) error {
	fact := &p.fact
	var key, dedupe []string
	if !fact.KeyGiven {
		key = p.def.KeyIn(p.queue)
	}
	if fact.IdempotencyKey == "" {
		dedupe = p.def.Dedupe
	}
	in, err := c.inspect(p, data, contentType, len(key)+len(dedupe) > 0)
	if err != nil {
		return err
	}
	fact.Submission = in.submission
	if len(key) > 0 {
		values, err := in.values(key, fact)
		if err != nil {
			return domain.Within("the key of type "+fact.Type, err)
		}
		fact.Key = domain.JoinKey(values)
	}
	if len(dedupe) > 0 {
		values, err := in.values(dedupe, fact)
		if err != nil {
			return domain.Within("dedupe of type "+fact.Type, err)
		}
		fact.IdempotencyKey = dedupeKey(fact.Type, values)
	}
	return domain.CheckLine("the key", fact.Key, c.Limits.Key)
}

// dedupeKey is a digest, so that values of any length and content fit, and no two lists of them meet.
func dedupeKey(messageType string, values []string) string {
	hash := sha256.New()
	for _, value := range values {
		digest := sha256.Sum256([]byte(value))
		hash.Write(digest[:])
	}
	return messageType + "#" + hex.EncodeToString(hash.Sum(nil)[:16])
}

func (d *Draft) checkHeaders(limits domain.Limits) error {
	if d.ExpiresAt != 0 && d.ExpiresAt <= d.NotBefore {
		return domain.Refuse(domain.Invalid, "invalid_field", "expires_at is not after not_before, so the message could never run")
	}
	return cmp.Or(
		domain.CheckLine("idempotency_key", d.IdempotencyKey, limits.Key),
		domain.CheckLine("content_type", d.ContentType, longestHeader),
		domain.CheckLine("version", d.Version, longestHeader),
		domain.CheckLine("detail", d.Detail, longestHeader),
		domain.CheckLine("process", d.Process, longestHeader),
		domain.Within("source", checkParty(trimmed(d.Source))),
		domain.Within("destination", checkParty(trimmed(d.Destination))),
	)
}

func checkParty(p domain.Party) error {
	return cmp.Or(
		domain.CheckLine("company", p.Company, longestHeader), domain.CheckLine("site", p.Site, longestHeader),
		domain.CheckLine("warehouse", p.Warehouse, longestHeader), domain.CheckLine("workload", p.Workload, longestHeader),
	)
}

func trimmed(p domain.Party) domain.Party {
	return domain.Party{
		Company: strings.TrimSpace(p.Company), Site: strings.TrimSpace(p.Site),
		Warehouse: strings.TrimSpace(p.Warehouse), Workload: strings.TrimSpace(p.Workload),
	}
}
