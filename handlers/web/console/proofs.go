package console

import (
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/proof"
	"github.com/waybill/waybill/handlers/app/queries"
)

type proofsPage struct {
	Checkpoint proof.Checkpoint
	// Trouble says why there is no checkpoint.
	Trouble string
	Keys    []string
	// OverlapUntil is set while the key before the present one signs too.
	OverlapUntil domain.Time
	ETag         string
	Restore      queries.LastRestore
	// Proven is what the proof of the message that was asked for shows.
	Proven *proof.Verified
}

func (v *pageRequest) proofs() (err error) {
	var page proofsPage
	prover := v.console.api.Prover
	page.ETag, err = v.queries.LogETag(v.ctx)
	if err != nil {
		return err
	}
	page.Keys, err = prover.VerifierKeys(v.ctx)
	if err != nil {
		return err
	}
	page.Restore, err = v.queries.LastRestore(v.ctx)
	if err != nil {
		return err
	}
	page.OverlapUntil, err = prover.OverlapUntil(v.ctx)
	if err == nil {
		page.Checkpoint, err = prover.Checkpoint(v.ctx, 0)
	}
	if trouble := domain.AsError(err); trouble != nil {
		// The page is also where an admin records the restore that ends such trouble.
		page.Trouble = trouble.Detail
		return v.show("proofs", "Proofs", page)
	}
	if id := strings.TrimSpace(v.data.Param("message")); id != "" && err == nil {
		page.Proven, err = v.prove(domain.MessageID(strings.ToLower(id)), page.Keys)
	}
	return v.showList("proofs", "Proofs", page, err)
}

func (v *pageRequest) prove(id domain.MessageID, verifierKeys []string) (*proof.Verified, error) {
	keys, err := proof.ParseKeys(verifierKeys...)
	if err != nil {
		return nil, err
	}
	p, err := v.console.api.Prover.Prove(v.ctx, v.caller, id, false)
	if err != nil {
		return nil, err
	}
	return p.Verify(keys)
}
