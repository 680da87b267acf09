package state_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/eventstore/storetest"
	"github.com/waybill/waybill/projections/state"
	"github.com/waybill/waybill/projections/viewtest"
)

// planReader keeps the plan of a query instead of running it.
type planReader struct {
	sqldb.Reader
	plan []string
}

func (r *planReader) Query(statements ...sqldb.Statement) (err error) {
	r.plan, err = sqldb.Select(r.Reader, sqldb.Value[string], "EXPLAIN "+statements[0].SQL, statements[0].Args...)
	return err
}

func TestPostgresExpectsFewEndpointChangesInALogWithoutStatistics(t *testing.T) {
	const events = 10_000
	log := viewtest.Open(t, storetest.Postgres(t))
	log.Exec("ALTER TABLE events SET (autovacuum_enabled = false)")
	position := log.Send("a", "text")
	log.Exec(`INSERT INTO events SELECT -n, stream, version, type, schema_version, queue, message, actor, time, data, hash
		FROM events, generate_series(1, $1::int) AS n WHERE position = $2`, events, position)

	r := &planReader{Reader: log.Reader()}
	_, err := state.ReadEndpointChanges(r, position-1, position)
	require.NoError(t, err)
	match := regexp.MustCompile(`events_pkey .* rows=(\d+)`).FindStringSubmatch(strings.Join(r.plan, "\n"))
	require.NotNil(t, match, r.plan)
	expected, err := strconv.Atoi(match[1])
	require.NoError(t, err)
	assert.Less(t, expected, events/20)
}
