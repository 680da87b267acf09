package prover

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/handlers/app/commands"
	"github.com/waybill/waybill/projections/state"
)

// DefaultOverlap is how long a key that has been replaced goes on signing, so that watchers have time to get the new one.
const DefaultOverlap = 7 * domain.Day

const maxOverlap = 365 * domain.Day

// errBadKeys quotes nothing, since the cause would show a private key.
var errBadKeys = errors.New("the stored checkpoint key cannot be read")

// keyring is the secret eventstore.CheckpointKeySecret. Its keys are in the text form of signed notes.
type keyring struct {
	SignerKey   string `json:"signer_key"`
	VerifierKey string `json:"verifier_key"`
	// PreviousSignerKey signs too, until PreviousUntil.
	PreviousSignerKey string      `json:"previous_signer_key,omitempty"`
	PreviousUntil     domain.Time `json:"previous_until,omitempty"`
}

func (p *Prover) newKeyring() (k keyring, err error) {
	k.SignerKey, k.VerifierKey, err = note.GenerateKey(rand.Reader, domain.FirstOrigin(p.Store.ID))
	return k, err
}

func parseKeyring(stored []byte) (k keyring, err error) {
	if json.Unmarshal(stored, &k) != nil {
		return k, errBadKeys
	}
	return k, nil
}

func (p *Prover) readKeyring(r sqldb.Reader) (keyring, error) {
	stored, err := p.Store.Secret(r, eventstore.CheckpointKeySecret)
	if err != nil {
		return keyring{}, err
	}
	return parseKeyring(stored)
}

// EnsureKey gives the store a checkpoint key unless it has one. A node calls it as it starts, so that every backup has the key.
func (p *Prover) EnsureKey(ctx context.Context) error {
	fresh, err := p.newKeyring()
	if err != nil {
		return err
	}
	candidate, err := json.Marshal(fresh)
	if err != nil {
		return err
	}
	stored, err := p.Store.EnsureSecret(ctx, eventstore.CheckpointKeySecret, candidate)
	if err != nil {
		return err
	}
	keys, err := parseKeyring(stored)
	if err != nil {
		return err
	}
	published, err := p.VerifierKeys(ctx)
	if err != nil || slices.Contains(published, keys.VerifierKey) {
		return err
	}
	return p.Store.Write(ctx, func(tx sqldb.Tx) error {
		eventstore.AddVerifierKey(tx, keys.VerifierKey)
		return nil
	})
}

// VerifierKeys returns every key that has signed the store's checkpoints, the present one first.
func (p *Prover) VerifierKeys(ctx context.Context) ([]string, error) {
	return eventstore.VerifierKeys(p.Store.Reader(ctx))
}

// OverlapUntil returns when the key before the present one stops signing, or zero if only the present one signs.
func (p *Prover) OverlapUntil(ctx context.Context) (domain.Time, error) {
	r := p.Store.Reader(ctx)
	keys, err := p.readKeyring(r)
	if err != nil {
		return 0, err
	}
	return p.overlapUntil(r, keys)
}

func (p *Prover) overlapUntil(r sqldb.Reader, keys keyring) (domain.Time, error) {
	if keys.PreviousSignerKey == "" {
		return 0, nil
	}
	head, err := p.Store.ReadTimedHead(r)
	if err != nil || head.Now >= keys.PreviousUntil {
		return 0, err
	}
	return keys.PreviousUntil, nil
}

func (p *Prover) signers(r sqldb.Reader) ([]note.Signer, error) {
	keys, err := p.readKeyring(r)
	if err != nil {
		return nil, err
	}
	overlapUntil, err := p.overlapUntil(r, keys)
	if err != nil {
		return nil, err
	}
	texts := []string{keys.SignerKey}
	if overlapUntil != 0 {
		texts = append(texts, keys.PreviousSignerKey)
	}

	signers := make([]note.Signer, len(texts))
	for i, text := range texts {
		signers[i], err = note.NewSigner(text)
		if err != nil {
			return nil, errBadKeys
		}
	}
	return signers, nil
}

// CheckpointKey is a new verifier key.
type CheckpointKey struct {
	Key string `json:"key"`
	// PreviousUntil is when the key before it stops signing.
	PreviousUntil domain.Time `json:"previous_until"`
}

// RotateKey makes a new key. The present one signs beside it for the overlap, and any older one stops at once.
func (p *Prover) RotateKey(ctx context.Context, audit commands.Audit, overlap time.Duration) (CheckpointKey, error) {
	if overlap < 0 || overlap > maxOverlap {
		return CheckpointKey{}, domain.FieldError("overlap", fmt.Errorf("it has to be from 0s to %s", domain.Duration(maxOverlap)))
	}
	next, err := p.newKeyring()
	if err != nil {
		return CheckpointKey{}, err
	}
	err = p.Writer.Do(ctx, func(g *state.Group) error {
		if err := audit.IfMatch.Check(g.View.Log().Version); err != nil {
			return err
		}
		present, err := p.readKeyring(g.Tx)
		if err != nil {
			return err
		}
		next.PreviousUntil = g.Now.Add(overlap)
		if overlap > 0 {
			next.PreviousSignerKey = present.SignerKey
		}
		secret, err := json.Marshal(next)
		if err != nil {
			return err
		}
		if err := p.Store.PutSecret(g.Tx, eventstore.CheckpointKeySecret, secret); err != nil {
			return err
		}
		g.Append(audit.Caller.Actor, g.View.Log().Record(&domain.LogKeyRotated{
			Key: next.VerifierKey, PreviousKey: present.VerifierKey, PreviousUntil: next.PreviousUntil,
			OperatorReason: domain.OperatorReason{Reason: audit.Reason},
		}))
		eventstore.AddVerifierKey(g.Tx, next.VerifierKey)
		return nil
	})
	return CheckpointKey{Key: next.VerifierKey, PreviousUntil: next.PreviousUntil}, err
}
