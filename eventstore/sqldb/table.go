package sqldb

import (
	"fmt"
	"slices"
	"strings"
)

// Table describes a table for writing in bulk.
type Table struct {
	Name string
	// Columns lists the columns' names, for a SELECT.
	Columns string

	insert, upsert, update, remove *operation
}

// operation is one way to write rows of a table.
type operation struct {
	table *Table
	// width is the number of values that Rows.Add takes.
	width int
	// params are the indexes of the values that the statements use, in their order, and types are their SQL types.
	params []int
	types  []string
	// postgresSQL takes an array for each parameter. copySQL, if it is set, takes the rows as they are.
	postgresSQL, copySQL string
	// sqliteSQL holds the statements for 1, 4, 16… rows. Only inserts and upserts have more than the first.
	sqliteSQL []string
}

// maxRowsPerStatement bounds the size of the statements that SQLite keeps prepared.
const maxRowsPerStatement = 64

// numeric is the type of a decimal number. Its values are sent as text, and converted by the database, so they cannot be copied in binary.
const numeric = "numeric"

// NewTable describes a table. Each column is "name type", where the type is bigint, text,
// bytea or numeric. The first keyWidth columns are the primary key. A column that is marked
// "name type fixed" is written only with a new row, which spares its indexes.
func NewTable(name string, keyWidth int, columns ...string) *Table {
	all, mutable := parseColumns(keyWidth, columns)
	key := all[:keyWidth]

	t := &Table{Name: name, Columns: all.join("NAME", ", ")}
	t.insert = newInsert(t, all, "")
	if !slices.Contains(t.insert.types, numeric) {
		t.insert.copySQL = fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)", name, t.Columns)
	}
	t.upsert = newInsert(t, all, " ON CONFLICT ("+key.join("NAME", ", ")+") DO UPDATE SET "+mutable.join("NAME = excluded.NAME", ", "))

	// Given a join by the key, PostgreSQL reads the whole index of a table that it takes for nearly empty, dead rows included.
	// A subquery leaves it no choice. The row must not be changed by another transaction meanwhile, so writers of a table share a lock.
	postgresWhere := " WHERE stored.ctid = (SELECT ctid FROM " + name + " AS found WHERE " + key.join("found.NAME = given.NAME", " AND ") + ")"
	sqliteWhere := " WHERE " + key.join("NAME = ?", " AND ")

	updateParams := slices.Concat(mutable, key)
	t.update = newOperation(t, len(all), updateParams)
	t.update.postgresSQL = "UPDATE " + name + " AS stored SET " + mutable.join("NAME = given.NAME", ", ") + " FROM " + updateParams.unnest() + postgresWhere
	t.update.sqliteSQL = []string{"UPDATE OR FAIL " + name + " SET " + mutable.join("NAME = ?", ", ") + sqliteWhere}

	t.remove = newOperation(t, keyWidth, key)
	t.remove.postgresSQL = "DELETE FROM " + name + " AS stored USING " + key.unnest() + postgresWhere
	t.remove.sqliteSQL = []string{"DELETE FROM " + name + sqliteWhere}
	return t
}

func parseColumns(keyWidth int, columns []string) (all, mutable columnList) {
	for i, definition := range columns {
		words := strings.Fields(definition)
		c := tableColumn{index: i, name: words[0], sqlType: words[1]}
		all = append(all, c)
		if i >= keyWidth && !slices.Contains(words, "fixed") {
			mutable = append(mutable, c)
		}
	}
	return all, mutable
}

func newOperation(t *Table, width int, params columnList) *operation {
	op := &operation{table: t, width: width}
	for _, c := range params {
		op.params = append(op.params, c.index)
		op.types = append(op.types, c.sqlType)
	}
	return op
}

func newInsert(t *Table, columns columnList, onConflict string) *operation {
	op := newOperation(t, len(columns), columns)
	into := fmt.Sprintf("INTO %s (%s) ", t.Name, t.Columns)
	op.postgresSQL = "INSERT " + into + "SELECT * FROM " + columns.unnest() + onConflict

	row := "(" + columns.join("?", ", ") + ")"
	for rows := 1; rows <= maxRowsPerStatement; rows *= 4 {
		// An error ends the transaction anyway, so with OR FAIL the statement needs no journal of its own.
		op.sqliteSQL = append(op.sqliteSQL, "INSERT OR FAIL "+into+"VALUES "+row+strings.Repeat(", "+row, rows-1)+onConflict)
	}
	return op
}

type tableColumn struct {
	// index is the column's place in its table.
	index         int
	name, sqlType string
}

type columnList []tableColumn

// join expands a pattern for each column, in which NAME stands for the column's name, and joins the results.
func (l columnList) join(pattern, separator string) string {
	items := make([]string, len(l))
	for i, c := range l {
		items[i] = strings.ReplaceAll(pattern, "NAME", c.name)
	}
	return strings.Join(items, separator)
}

// unnest returns the PostgreSQL subquery that turns an array for each column into rows. The calls
// are in the select list, since in a FROM clause each array would first be copied to a tuple store.
func (l columnList) unnest() string {
	items := make([]string, len(l))
	for i, c := range l {
		sentAs, cast := c.sqlType, ""
		if c.sqlType == numeric {
			sentAs, cast = "text", "::numeric"
		}
		array := fmt.Sprintf("$%d::%s[]", i+1, sentAs)
		if i == 0 {
			array = HideLength(array)
		}
		items[i] = "unnest(" + array + ")" + cast + " AS " + c.name
	}
	return "(SELECT " + strings.Join(items, ", ") + ") AS given"
}

// HideLength keeps the length of an array parameter from PostgreSQL's planner. With fewer than ten elements a plan
// for the values looks cheaper than the cached one, so the statement would be planned again in each small commit.
func HideLength(array string) string { return "(SELECT " + array + ")" }

// BoolToInt stores a bool in a bigint column.
func BoolToInt(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
