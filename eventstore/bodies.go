package eventstore

import (
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

var bodiesTable = sqldb.NewTable("bodies", 1, "id bigint", "data bytea")

// Bodies returns those of the bodies that exist.
func Bodies(r sqldb.Reader, ids ...domain.BodyID) (map[domain.BodyID][]byte, error) {
	wanted := make([]int64, 0, len(ids))
	for _, id := range ids {
		if id != 0 {
			wanted = append(wanted, int64(id))
		}
	}
	bodies := make(map[domain.BodyID][]byte, len(wanted))
	if len(wanted) == 0 {
		return bodies, nil
	}
	where := sqldb.In(sqldb.NewWhere(r), "id", wanted)
	return bodies, r.Query(sqldb.Statement{SQL: "SELECT id, data FROM bodies" + where.String(), Args: where.Args, Each: func(row sqldb.Row) error {
		var id domain.BodyID
		var data []byte
		err := row.Scan(&id, &data)
		bodies[id] = data
		return err
	}})
}

func addBodies(rows *sqldb.Rows, e *domain.Event) {
	carrier, carries := e.Fact.(domain.Carrier)
	if !carries {
		return
	}
	for slot, body := range carrier.Bodies() {
		if !body.IsZero() {
			rows.Add(int64(domain.BodyAt(e.Position, domain.Slot(slot))), notNil(body.Bytes))
		}
	}
}

func notNil(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}
