package sqldb_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/eventstore/storetest"
)

func TestReadOnlySessionsAreReplaced(t *testing.T) {
	t.Parallel()
	location := storetest.PostgresDatabase(t, "UTF8")
	admin, err := pgx.Connect(t.Context(), location)
	require.NoError(t, err)
	defer admin.Close(t.Context())
	setReadOnly := func(value string) {
		_, err := admin.Exec(t.Context(), "ALTER DATABASE "+admin.Config().Database+" SET default_transaction_read_only = "+value)
		require.NoError(t, err)
	}
	setReadOnly("on")
	db, err := sqldb.Open(t.Context(), location)
	require.NoError(t, err)
	defer db.Close()
	write := func(tx sqldb.Tx) error {
		tx.Exec("CREATE TABLE things (id BIGINT)")
		return nil
	}
	readerIsReadOnly := func() string {
		value, err := sqldb.First(db.Reader(t.Context()), sqldb.Value[string], "SHOW transaction_read_only")
		require.NoError(t, err)
		return value
	}
	require.ErrorIs(t, db.Write(t.Context(), write), sqldb.ErrOutage)
	require.True(t, db.RefusesWrites())
	require.Equal(t, "on", readerIsReadOnly())

	setReadOnly("off")
	require.NoError(t, db.Write(t.Context(), write))
	require.False(t, db.RefusesWrites())
	require.Equal(t, "off", readerIsReadOnly())
}

func TestAfterOneBrokenConnectionNoReadMeetsAnother(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	db, err := sqldb.Open(t.Context(), proxy.URL)
	require.NoError(t, err)
	defer db.Close()
	read := func(r sqldb.Reader) error {
		_, err := sqldb.First(r, sqldb.Value[int64], "SELECT 1")
		return err
	}
	readOnThreeConnections := func() error {
		return db.Snapshot(t.Context(), func(sqldb.Reader) error {
			return db.Snapshot(t.Context(), func(sqldb.Reader) error { return db.Snapshot(t.Context(), read) })
		})
	}

	for name, firstUse := range map[string]func() error{
		"a query":    func() error { return read(db.Reader(t.Context())) },
		"a snapshot": func() error { return db.Snapshot(t.Context(), read) },
	} {
		// The driver checks a connection by itself when it is used again for the first time, and after an idle second.
		require.NoError(t, readOnThreeConnections())
		require.NoError(t, readOnThreeConnections())
		proxy.Drop()
		if err := firstUse(); err != nil {
			require.ErrorIs(t, err, sqldb.ErrOutage)
		}
		require.NoError(t, readOnThreeConnections(), name)
	}
}
