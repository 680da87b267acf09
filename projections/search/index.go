package search

import (
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// Entry is one message's words.
type Entry struct {
	Message int64
	Words   []string
}

// Add indexes messages that are not in the index.
func Add(tx sqldb.Tx, entries []Entry) {
	messages, texts := make([]int64, len(entries)), make([]string, len(entries))
	for i, entry := range entries {
		messages[i], texts[i] = entry.Message, strings.Join(entry.Words, " ")
	}
	if tx.Dialect() == sqldb.Postgres {
		tx.Exec("INSERT INTO search SELECT message, string_to_array(words, ' ') FROM unnest($1::bigint[], $2::text[]) AS given (message, words)", messages, texts)
		return
	}
	for i := range entries {
		tx.Exec("INSERT INTO search (rowid, words) VALUES (?, ?)", messages[i], texts[i])
	}
}

// Remove takes messages out of the index.
func Remove(tx sqldb.Tx, messages []int64) {
	if len(messages) > 0 {
		where := sqldb.In(sqldb.NewWhere(tx), messageColumn(tx.Dialect()), messages)
		tx.Exec("DELETE FROM search"+where.String(), where.Args...)
	}
}

// Clear empties the index.
func Clear(tx sqldb.Tx) {
	if tx.Dialect() == sqldb.Postgres {
		tx.Exec("DELETE FROM search")
		return
	}
	// FTS5 would take the rows out word by word, and hold up the writer for as long.
	definition, _ := sqldb.First(tx, sqldb.Value[string], "SELECT sql FROM sqlite_schema WHERE name = 'search'") // the commit returns the error
	tx.Exec("DROP TABLE search")
	tx.Exec(definition)
	tx.Exec("INSERT INTO search (search, rank) VALUES ('secure-delete', 1)")
}

// Stored returns the words that the index has for the messages after one and up to another, joined by spaces.
func Stored(r sqldb.Reader, after, through int64) (map[int64]string, error) {
	words, column, stored := "words", messageColumn(r.Dialect()), map[int64]string{}
	if r.Dialect() == sqldb.Postgres {
		words = "array_to_string(words, ' ')"
	}
	query := "SELECT " + column + ", " + words + " FROM search WHERE " + column + " > $1 AND " + column + " <= $2"
	return stored, r.Query(sqldb.Statement{SQL: query, Args: []any{after, through}, Each: func(row sqldb.Row) error {
		var message int64
		var text string
		err := row.Scan(&message, &text)
		stored[message] = text
		return err
	}})
}

func messageColumn(dialect sqldb.Dialect) string {
	if dialect == sqldb.Postgres {
		return "search.message"
	}
	return "search.rowid"
}

// Query is what a user searches for.
type Query struct {
	// all must be there; of some, at least one.
	all, some []string
	given     bool
}

const mostQueryWords = 100

// Parse reads a search: words in double quotes must all be there, and of the others at least one.
func Parse(text string) (Query, error) {
	var parts [2][]string
	for i, part := range strings.Split(text, `"`) {
		parts[i%2] = append(parts[i%2], part)
	}
	q := Query{some: Words(parts[0]...), all: Words(parts[1]...), given: strings.TrimSpace(text) != ""}
	if len(q.all)+len(q.some) > mostQueryWords {
		return q, domain.Refuse(domain.Invalid, "limit_exceeded", "q has more than %d words; use fewer", mostQueryWords)
	}
	return q, nil
}

// IsZero reports whether nothing is searched for. A query without a word is not zero, and finds nothing.
func (q Query) IsZero() bool { return !q.given }

// Join adds the query's conditions. It returns the tables to select messages from, and
// the column to order them by.
func (q Query) Join(dialect sqldb.Dialect, where *sqldb.Where) (from, seq string) {
	switch {
	case len(q.all)+len(q.some) == 0:
		where.And("1 = 0")
	case dialect == sqldb.SQLite:
		// Words hold no quote, so nothing in them is FTS5 syntax.
		var terms []string
		for _, word := range q.all {
			terms = append(terms, `"`+word+`"`)
		}
		if len(q.some) > 0 {
			terms = append(terms, `("`+strings.Join(q.some, `" OR "`)+`")`)
		}
		where.And("search MATCH ?", strings.Join(terms, " AND "))
	default:
		if len(q.all) > 0 {
			where.And("words @> ?", q.all)
		}
		if len(q.some) > 0 {
			where.And("words && ?", q.some)
		}
	}
	seq = messageColumn(dialect)
	where.And("messages.seq = " + seq)
	return "search CROSS JOIN messages", seq
}
