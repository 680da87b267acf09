package domain_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
)

func TestWhatEachStateAllows(t *testing.T) {
	actions := []domain.Action{"process", "cancel", "queue", "edit", "trash", "restore"}
	for state, allowed := range map[domain.State][]domain.Action{
		domain.Queued:    {"process", "cancel"},
		domain.Processed: {"trash"},
		domain.Failed:    {"process", "cancel", "queue", "edit", "trash"},
		domain.Canceled:  {"queue", "edit", "trash"},
	} {
		for _, action := range actions {
			err := domain.Transitions(nil).Check(&domain.Message{State: state}, action)
			if slices.Contains(allowed, action) {
				require.NoError(t, err)
			} else {
				require.True(t, domain.IsKind(err, domain.Conflict), "%s from %s", action, state)
				require.ErrorContains(t, err, string(state))
				require.ErrorContains(t, err, "allowed now: "+string(allowed[0]))
			}
		}
		assert.Equal(t, []domain.Action{"restore"}, domain.Transitions(nil).Allowed(&domain.Message{State: state, TrashedAt: 1}))
	}
}

func TestATypeNarrowsWhatOperatorsMayDo(t *testing.T) {
	requeue, err := domain.ParseTransition("failed > QUEUED")
	require.NoError(t, err)
	only, failed := domain.Transitions{requeue}, &domain.Message{State: domain.Failed, Type: "Invoice"}
	require.Equal(t, []domain.Action{"queue", "edit", "replay"}, only.Allowed(failed))
	require.ErrorContains(t, only.Check(failed, domain.TrashAction), "type Invoice", "trashing would cancel it")
	_, err = domain.ParseTransition("Processed>Queued")
	require.ErrorContains(t, err, "Failed>Queued")
}
