package projections

import (
	"strings"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

var messagesTable = sqldb.NewTable("messages", 1,
	"seq bigint", "id text fixed", "queue text fixed", "type text fixed", "key text fixed", "company text fixed",
	"idempotency_key text fixed", "created_at bigint fixed", "lane text", "state text", "stage text", "error_group text",
	"error_body bigint", "waiting_since bigint", "updated_at bigint", "trashed_at bigint", "version bigint", "position bigint", "details bytea")

var selectMessages = "SELECT " + messagesTable.Columns + " FROM messages"

// rowJSON gives the faster codec the meaning that the standard one gives to omitempty.
var rowJSON = jsonv1.OmitEmptyWithLegacySemantics(true)

func addMessage(rows *sqldb.Rows, m *domain.Message) error {
	details, err := json.Marshal(m, rowJSON)
	rows.Add(m.Seq, string(m.ID), m.Queue, m.Type, m.Key, foldCompany(m.Company()), m.IdempotencyKey, int64(m.CreatedAt),
		string(m.Lane), string(m.State), string(m.Stage), m.ErrorGroup, int64(m.Error), int64(m.WaitingSince),
		int64(m.UpdatedAt), int64(m.TrashedAt), m.StreamVersion, m.Position, details)
	return err
}

// scanMessage marks a row whose details cannot be decoded, so that it fails alone.
func scanMessage(row sqldb.Row) (*domain.Message, error) {
	m := &domain.Message{}
	var company string
	var details []byte
	err := row.Scan(&m.Seq, (*string)(&m.ID), &m.Queue, &m.Type, &m.Key, &company, &m.IdempotencyKey, (*int64)(&m.CreatedAt),
		(*string)(&m.Lane), (*string)(&m.State), (*string)(&m.Stage), &m.ErrorGroup, (*int64)(&m.Error), (*int64)(&m.WaitingSince),
		(*int64)(&m.UpdatedAt), (*int64)(&m.TrashedAt), &m.StreamVersion, &m.Position, &details)
	if err == nil && (json.Unmarshal(details, m) != nil || m.Content.Number == 0) {
		m.Damaged = true
	}
	return m, err
}

func foldCompany(company string) string { return strings.ToLower(company) }

// Messages returns those of the messages that exist.
func Messages(r sqldb.Reader, seqs ...int64) (map[int64]*domain.Message, error) {
	if len(seqs) == 0 {
		return map[int64]*domain.Message{}, nil
	}
	where := sqldb.In(sqldb.NewWhere(r), "seq", seqs)
	list, err := sqldb.Select(r, scanMessage, selectMessages+where.String(), where.Args...)
	found := make(map[int64]*domain.Message, len(list))
	for _, m := range list {
		found[m.Seq] = m
	}
	return found, err
}
