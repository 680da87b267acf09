package sqldb

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"
)

func TestClassify(t *testing.T) {
	tests := map[string]struct {
		err    error
		outage bool
	}{
		"no error":         {nil, false},
		"unique violation": {&pgconn.PgError{Code: "23505"}, false},
		"disk full":        {&pgconn.PgError{Code: "53100"}, true},
		"read-only":        {&pgconn.PgError{Code: "25006"}, true},
		"fatal":            {&pgconn.PgError{Code: "28000", SeverityUnlocalized: "FATAL"}, true},
		"network":          {io.ErrUnexpectedEOF, true},
	}
	for name, tt := range tests {
		err := Classify(tt.err)
		require.ErrorIs(t, err, tt.err, name)
		require.Equal(t, tt.outage, errors.Is(err, ErrOutage), name)
	}
}

func TestArrays_AreEncodedAsTheDriverWould(t *testing.T) {
	rows := NewTable("t", 1, "id bigint", "name text", "data bytea").Updates()
	rows.Add(int64(-1), "", []byte{0, 0xff})
	rows.Add(int64(2), "größe", []byte{})

	// An update takes the key last.
	oids := []uint32{pgtype.TextArrayOID, pgtype.ByteaArrayOID, pgtype.Int8ArrayOID}
	columns := []any{[]string{"", "größe"}, [][]byte{{0, 0xff}, {}}, []int64{-1, 2}}
	types := pgtype.NewMap()
	for i, arg := range rows.arrays() {
		want, err := types.Encode(oids[i], pgtype.BinaryFormatCode, columns[i], nil)
		require.NoError(t, err)
		got, err := arrayCodec{}.PlanEncode(types, oids[i], pgtype.BinaryFormatCode, arg).Encode(arg, nil)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

// dialPipe returns a dialer of a set, whose peers echo what they get.
func dialPipe(set *socketSet) func() (net.Conn, error) {
	dial := set.wrapDial(func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go func() { _, _ = io.Copy(server, server) }()
		return client, nil
	})
	return func() (net.Conn, error) { return dial(context.Background(), "", "") }
}

func TestSocketSet_ReportsUnansweredSocket(t *testing.T) {
	set := newSocketSet()
	conn, err := dialPipe(set)()
	require.NoError(t, err)
	s, ok := conn.(*socket)
	require.True(t, ok)
	s.backendPID.Store(42)

	_, err = conn.Write([]byte{1})
	require.NoError(t, err)
	for range maxSilentIntervals {
		require.Empty(t, set.overdue())
	}
	require.Equal(t, map[int64]*socket{42: s}, set.overdue())

	_, err = conn.Read(make([]byte, 1))
	require.NoError(t, err)
	require.Empty(t, set.overdue())
	require.True(t, set.alive.Load())

	require.NoError(t, conn.Close())
	require.Empty(t, set.open)
}

func TestWatchdog_ClosesSocketsOfSilentDatabase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := newSocketSet()
		dial := dialPipe(set)
		conn, err := dial()
		require.NoError(t, err)
		go (&watchdog{sockets: set}).silenceLoop(t.Context())

		for range 2 * maxSilentIntervals {
			set.alive.Store(true)
			time.Sleep(watchInterval)
		}
		_, err = dial()
		require.NoError(t, err, "it has given signs of life")

		_, err = conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.ErrClosedPipe)
		_, err = dial()
		require.ErrorIs(t, err, errSilent)

		set.unblock()
		conn, err = dial()
		require.NoError(t, err)
		require.NoError(t, conn.Close())
	})
}

func TestLatency_OneQuickAnswerMakesADatabaseNearForAWhile(t *testing.T) {
	var l latency
	now := time.Now()
	l.noteRoundTrip(now.Add(-2*time.Millisecond), now)
	require.False(t, l.near(now))

	l.noteRoundTrip(now.Add(-200*time.Microsecond), now)
	l.noteRoundTrip(now, now.Add(time.Second))
	require.True(t, l.near(now.Add(time.Second)))
	require.False(t, l.near(now.Add(nearFor)))
}

func TestPostgresTx_KeepsRowsForTheCommitWhileItHasRoom(t *testing.T) {
	// It has no connection, so it cannot send any early.
	tx := &postgresTx{batch: &pgx.Batch{}, bufferRoom: maxBufferedRows}
	rows := NewTable("numbers", 1, "n bigint").Inserts()
	for n := range int64(maxBufferedRows) {
		rows.Add(n)
	}
	tx.Write(rows)
	require.Equal(t, 1, tx.batch.Len())
	require.Zero(t, tx.bufferRoom)
}
