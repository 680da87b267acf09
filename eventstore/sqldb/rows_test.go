package sqldb_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/eventstore/storetest"
)

var things = sqldb.NewTable("things", 1, "id bigint", "made text fixed", "name text", "data bytea")

type thing struct {
	id               int64
	made, name, data string
}

// trickyThing has what a text format would have to escape, and empty values, which must not become NULL.
func trickyThing(id int64, round string) thing {
	names := []string{"", "NULL", "\\N", "a\tb\nc", "{\"x\",'y'}", "größe 大"}
	return thing{id, round, names[uint64(id)%6] + round[:id&1], strings.Repeat(string([]byte{0, 0xff, byte(id)}), int(id&3))}
}

func (v thing) addTo(rows *sqldb.Rows) { rows.Add(v.id, v.made, v.name, []byte(v.data)) }

func openThings(t *testing.T, location string) *sqldb.DB {
	t.Helper()
	db, err := sqldb.Open(t.Context(), location)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	require.NoError(t, db.PrepareForWriting(t.Context()))
	require.NoError(t, db.Write(t.Context(), func(tx sqldb.Tx) error {
		tx.Exec("CREATE TABLE things (id BIGINT PRIMARY KEY, made TEXT NOT NULL, name TEXT NOT NULL, data BYTEA NOT NULL)")
		return nil
	}))
	return db
}

func requireThings(t *testing.T, r sqldb.Reader, want map[int64]thing) {
	t.Helper()
	stored, err := sqldb.Select(r, func(row sqldb.Row) (v thing, err error) {
		var data []byte
		err = row.Scan(&v.id, &v.made, &v.name, &data)
		v.data = string(data)
		return v, err
	}, "SELECT "+things.Columns+" FROM things ORDER BY id")
	require.NoError(t, err)
	require.Len(t, stored, len(want))
	for i, id := range slices.Sorted(maps.Keys(want)) {
		require.Equal(t, want[id], stored[i])
	}
}

// eachConnection runs a test on SQLite, on PostgreSQL, and through PgBouncer.
func eachConnection(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	storetest.Each(t, test)
	t.Run("pgbouncer", func(t *testing.T) { test(t, storetest.Pooler(t, storetest.Postgres(t), "")) })
}

// Few rows, many rows and their remainders each take another way to the database.
func TestWrite_StoresAnyNumberOfRows(t *testing.T) {
	eachConnection(t, func(t *testing.T, location string) {
		db := openThings(t, location)
		want := map[int64]thing{}
		first := int64(-3)
		counts := []int64{1, 5, 63, 64, 65, 341}
		if !testing.Short() {
			counts = append(counts, 2000)
		}
		for _, count := range counts {
			require.NoError(t, db.Write(t.Context(), func(tx sqldb.Tx) error {
				inserts := things.Inserts()
				updates := things.Updates()
				upserts := things.Upserts()
				deletes := things.Deletes()
				for id := first; id < first+count; id++ {
					trickyThing(id, "inserted").addTo(inserts)
					changed := trickyThing(id+1, "updated")
					changed.id = id
					changed.addTo(updates)
					changed.made = "inserted"
					want[id] = changed
				}
				tx.Write(inserts, updates)
				require.Zero(t, inserts.Len())
				requireThings(t, tx, want)
				for id := first + count/2; id < first+count/2+count; id++ {
					next := trickyThing(id, "upserted")
					next.addTo(upserts)
					if id < first+count {
						next.made = "inserted"
					}
					want[id] = next
					if id%3 == 0 {
						deletes.Add(id)
						delete(want, id)
					}
				}
				tx.Write(upserts, deletes)
				return nil
			}))
			requireThings(t, db.Reader(t.Context()), want)
			first += 2 * count
		}
	})
}

func TestWrite_AsyncErrorRollsBack(t *testing.T) {
	eachConnection(t, func(t *testing.T, location string) {
		db := openThings(t, location)
		insert := func(ids ...int64) error {
			return db.Write(t.Context(), func(tx sqldb.Tx) error {
				rows := things.Inserts()
				for _, first := range ids {
					for id := first; id < first+1100; id++ {
						trickyThing(id, "inserted").addTo(rows)
					}
					tx.Write(rows)
				}
				return nil
			})
		}
		require.ErrorContains(t, insert(0, 1099, 3000), "things")
		requireThings(t, db.Reader(t.Context()), nil)
		require.NoError(t, insert(0, 1100))
	})
}

func TestOnlyWriteUnsyncedSkipsFsync(t *testing.T) {
	eachConnection(t, func(t *testing.T, location string) {
		db := openThings(t, location)
		query, full := "SELECT synchronous || '' FROM pragma_synchronous", "2"
		if db.Dialect() == sqldb.Postgres {
			query, full = "SHOW synchronous_commit", "on"
		}
		var synced []bool
		ask := func(tx sqldb.Tx) error {
			setting, err := sqldb.First(tx, sqldb.Value[string], query)
			synced = append(synced, setting == full)
			return err
		}
		require.NoError(t, db.WriteUnsynced(t.Context(), ask))
		require.NoError(t, db.Write(t.Context(), ask))
		require.Error(t, db.WriteUnsynced(t.Context(), func(tx sqldb.Tx) error {
			tx.Exec("DELETE FROM nowhere")
			return nil
		}))
		require.NoError(t, db.Write(t.Context(), ask))
		require.Equal(t, []bool{false, true, true}, synced)
	})
}

// A table that is nearly always empty, and full of dead rows while a snapshot is open, tempts the planner to read its whole index.
func TestWrite_FindsRowsByKeyWhateverTheStatisticsSay(t *testing.T) {
	db := openThings(t, storetest.Postgres(t))
	require.NoError(t, db.Write(t.Context(), func(tx sqldb.Tx) error {
		entriesRead := func() int64 {
			count, err := sqldb.First(tx, sqldb.Value[int64], "SELECT pg_stat_get_xact_tuples_returned('things_pkey'::regclass)")
			require.NoError(t, err)
			return count
		}
		tx.Exec("INSERT INTO things SELECT generate_series(1, 500), '', '', ''")
		tx.Exec("DELETE FROM things WHERE id > 1")
		tx.Exec("ANALYZE things")
		tx.Exec("SET LOCAL plan_cache_mode = force_generic_plan")
		before := entriesRead()

		updates := things.Updates()
		trickyThing(1, "updated").addTo(updates)
		deletes := things.Deletes()
		deletes.Add(int64(1))
		tx.Write(updates, deletes)
		require.Less(t, entriesRead()-before, int64(10))
		requireThings(t, tx, nil)
		return nil
	}))
}

func TestPostgresKeepsItsPlanForTheUpdateOfOneRow(t *testing.T) {
	db := openThings(t, storetest.Postgres(t))
	require.NoError(t, db.Write(t.Context(), func(tx sqldb.Tx) error {
		const rounds, plansToCompare = 20, 5
		for range rounds {
			rows := things.Updates()
			trickyThing(1, "x").addTo(rows)
			tx.Write(rows)
		}
		planned, err := sqldb.First(tx, sqldb.Value[int64], "SELECT custom_plans FROM pg_prepared_statements WHERE statement LIKE 'UPDATE things%'")
		require.EqualValues(t, plansToCompare, planned)
		return err
	}))
}
