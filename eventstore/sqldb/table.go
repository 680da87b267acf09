package sqldb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Table describes a table for writing in bulk.
type Table struct {
	Name string
	// Columns lists the columns' names, for a SELECT.
	Columns string

	width, keyWidth int
	insert, replace [2]string
	remove          [2]string
}

// NewTable describes a table. Each column is "name type", where the type is bigint,
// text or bytea. The first keyWidth columns are the primary key. Replace leaves alone
// a column that is marked "name type fixed", which spares its indexes.
func NewTable(name string, keyWidth int, columns ...string) *Table {
	var names, marks, arrays, updates, matches []string
	for i, column := range columns {
		words := strings.Fields(column)
		mark := "$" + strconv.Itoa(i+1)
		names, marks, arrays = append(names, words[0]), append(marks, "?"), append(arrays, mark+"::"+words[1]+"[]")
		if i < keyWidth {
			matches = append(matches, words[0]+" = ?")
		} else if !slices.Contains(words, "fixed") {
			updates = append(updates, words[0]+" = excluded."+words[0])
		}
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	t := &Table{Name: name, Columns: list(names), width: len(columns), keyWidth: keyWidth}
	into := fmt.Sprintf("INSERT INTO %s (%s) ", name, t.Columns)
	upsert := fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s", list(names[:keyWidth]), list(updates))
	t.insert = [2]string{SQLite: into + "VALUES (" + list(marks) + ")", Postgres: into + "SELECT * FROM unnest(" + list(arrays) + ")"}
	t.replace = [2]string{SQLite: t.insert[SQLite] + upsert, Postgres: t.insert[Postgres] + upsert}
	t.remove = [2]string{
		SQLite:   fmt.Sprintf("DELETE FROM %s WHERE %s", name, strings.Join(matches, " AND ")),
		Postgres: fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (SELECT * FROM unnest(%s))", name, list(names[:keyWidth]), list(arrays[:keyWidth])),
	}
	return t
}

// Rows are values for a table, row after row.
type Rows struct {
	table  *Table
	width  int
	values []any
}

// Rows starts a set of whole rows.
func (t *Table) Rows() *Rows { return &Rows{table: t, width: t.width} }

// Keys starts a set of primary keys.
func (t *Table) Keys() *Rows { return &Rows{table: t, width: t.keyWidth} }

// Add appends one row, whose values are each an int64, a string or a []byte that is not nil.
func (r *Rows) Add(values ...any) {
	if len(values) != r.width {
		panic(fmt.Sprintf("a row of %s has %d values, not %d", r.table.Name, len(values), r.width))
	}
	r.values = append(r.values, values...)
}

// arrays returns one slice for each column.
func (r *Rows) arrays() []any {
	arrays := make([]any, r.width)
	for i := range arrays {
		switch r.values[i].(type) {
		case int64:
			arrays[i] = columnOf[int64](r, i)
		case string:
			arrays[i] = columnOf[string](r, i)
		default:
			arrays[i] = columnOf[[]byte](r, i)
		}
	}
	return arrays
}

func columnOf[T any](r *Rows, index int) []T {
	column := make([]T, 0, len(r.values)/r.width)
	for i := index; i < len(r.values); i += r.width {
		column = append(column, r.values[i].(T)) //nolint:forcetypeassert // Add's contract
	}
	return column
}

// Flag stores a bool in a bigint column.
func Flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
