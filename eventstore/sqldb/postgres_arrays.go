package sqldb

import (
	"context"
	"encoding/binary"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

var elementOIDs = map[string]uint32{"bigint": pgtype.Int8OID, "text": pgtype.TextOID, "bytea": pgtype.ByteaOID}

// array is a parameter in PostgreSQL's binary format.
type array []byte

// arrays returns one for each column. Their elements have the format that the rows' values are in already.
func (r *Rows) arrays() []any {
	const headerSize = 20
	sizes := make([]int, len(r.taken))
	for column, field := range r.fields {
		sizes[column] += len(field)
	}
	room, arrays := make([]byte, len(*r.data)+headerSize*len(sizes)), make([]array, len(sizes))
	for column, size := range sizes {
		arrays[column], room = room[:0:headerSize+size], room[headerSize+size:]
		// It has one dimension and no NULL, and counts from one.
		for _, word := range [...]uint32{1, 0, elementOIDs[r.types[column]], uint32(r.count), 1} {
			arrays[column] = binary.BigEndian.AppendUint32(arrays[column], word)
		}
	}
	for column, field := range r.fields {
		arrays[column] = append(arrays[column], field...)
	}
	args := make([]any, len(arrays))
	for i, a := range arrays {
		args[i] = a
	}
	return args
}

// passArrays has a connection send an array as it is, where the driver would encode each element by reflection.
func passArrays(_ context.Context, conn *pgx.Conn) error {
	for _, oid := range []uint32{pgtype.Int8ArrayOID, pgtype.TextArrayOID, pgtype.ByteaArrayOID} {
		stock, _ := conn.TypeMap().TypeForOID(oid)
		conn.TypeMap().RegisterType(&pgtype.Type{Name: stock.Name, OID: oid, Codec: arrayCodec{stock.Codec}})
	}
	return nil
}

type arrayCodec struct{ pgtype.Codec }

func (c arrayCodec) PlanEncode(m *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	if _, is := value.(array); is && format == pgtype.BinaryFormatCode {
		return c
	}
	return c.Codec.PlanEncode(m, oid, format, value)
}

func (arrayCodec) Encode(value any, buf []byte) ([]byte, error) {
	return append(buf, value.(array)...), nil //nolint:forcetypeassert // PlanEncode has seen to it
}
