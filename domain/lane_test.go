package domain_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/waybill/waybill/domain"
)

func TestWhichMessagesWaitForEachOther(t *testing.T) {
	for _, c := range []struct {
		ordering      domain.Ordering
		first, second string
		wait          bool
	}{
		{domain.ByKey, "A", "A", true},
		{domain.ByKey, "A", "a", false},
		{domain.ByKey, "", "", false},
		// No key may pass for a keyless message's own lane.
		{domain.ByKey, "", string(domain.LaneOf(domain.ByKey, "", 1)), false},
		{domain.FIFO, "A", "", true},
		{domain.Unordered, "A", "A", false},
	} {
		assert.Equal(t, c.wait, domain.LaneOf(c.ordering, c.first, 1) == domain.LaneOf(c.ordering, c.second, 2), "%+v", c)
	}
}

func TestKeyPartsAreTrimmedNormalizedAndJoined(t *testing.T) {
	assert.Equal(t, "USMF|\u00c5", domain.JoinKey([]string{" USMF\t", "", "\u00a0", "A\u030a"}))
	assert.Empty(t, domain.JoinKey([]string{"", " "}))
}
