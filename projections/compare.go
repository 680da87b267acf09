package projections

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/search"
)

// Drift is the first row in which a view is not what the log makes of it.
type Drift struct {
	View, Row, Cause string
}

func (d *Drift) Error() string {
	return fmt.Sprintf("the view %s is not what the log says: its row %s %s; the log is sound, so `waybill rebuild %[1]s` mends it", d.View, d.Row, d.Cause)
}

// The ways in which a row drifts, beside a column that differs.
const rowMissing, rowExtra = "is missing", "should not be there"

// CompareInline holds the live inline views against replayed ones. A difference is a *Drift.
func CompareInline(live, replayed sqldb.Reader) error {
	for _, table := range inlineTables {
		if err := table.compare(live, replayed); err != nil {
			return err
		}
	}
	return nil
}

// row holds an int64, a string or bytes for each column.
type row []any

func (t inlineTable) compare(live, replayed sqldb.Reader) error {
	next, stop := iter.Pull2(t.rows(replayed))
	defer stop()
	for got, err := range t.rows(live) {
		want, wantErr, more := next()
		if err != nil || wantErr != nil {
			return cmp.Or(err, wantErr)
		} else if !more {
			return t.drift(got, rowExtra)
		}
		for column := range got {
			switch order := compareValues(got[column], want[column]); {
			case order == 0:
			case column >= t.key:
				return t.drift(got, "has a wrong "+strings.Split(t.Columns, ", ")[column])
			case order < 0:
				return t.drift(got, rowExtra)
			default:
				return t.drift(want, rowMissing)
			}
		}
	}
	want, err, more := next()
	if err == nil && more {
		return t.drift(want, rowMissing)
	}
	return err
}

var errEnough = errors.New("no more rows are wanted")

// rows yields the table in the order of its key, each row in the place of the one before.
func (t inlineTable) rows(r sqldb.Reader) iter.Seq2[row, error] {
	columns := strings.Split(t.Columns, ", ")
	query := "SELECT " + t.Columns + " FROM " + t.Name + " ORDER BY " + strings.Join(columns[:t.key], ", ")
	return func(yield func(row, error) bool) {
		values, into := make(row, len(columns)), make([]any, len(columns))
		for i := range values {
			into[i] = &values[i]
		}
		err := r.Query(sqldb.Statement{SQL: query, Each: func(stored sqldb.Row) error {
			err := stored.Scan(into...)
			if err == nil && !yield(values, nil) {
				return errEnough
			}
			return err
		}})
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}
}

func compareValues(a, b any) int {
	switch value := a.(type) {
	case int64:
		other, _ := b.(int64)
		return cmp.Compare(value, other)
	case string:
		other, _ := b.(string)
		return cmp.Compare(value, other)
	}
	value, _ := a.([]byte)
	other, _ := b.([]byte)
	return bytes.Compare(value, other)
}

func (t inlineTable) drift(r row, cause string) error {
	return &Drift{View: t.view, Row: fmt.Sprintf("%v of the table %s", []any(r[:t.key]), t.Name), Cause: cause}
}

// CompareSearch holds the search index against the messages, as far as it has followed the log.
func CompareSearch(r sqldb.Reader, defs *domain.Definitions) error {
	checkpoints, err := eventstore.Checkpoints(r)
	if err != nil {
		return err
	}
	view, err := Read(r)
	if err != nil {
		return err
	}
	check := searchCheck{r: r, defs: defs, indexed: checkpoints[SearchView]}
	for _, queue := range view.Queues() {
		check.purgeAhead = check.purgeAhead || queue.LastPurge > check.indexed
	}
	for after := int64(0); err == nil && after < math.MaxInt64; {
		after, err = check.page(after)
	}
	return err
}

type searchCheck struct {
	r       sqldb.Reader
	defs    *domain.Definitions
	indexed int64
	// purgeAhead is set while the index may still have messages that are gone.
	purgeAhead bool
}

func (c *searchCheck) page(after int64) (through int64, err error) {
	const size = 1000
	messages, err := sqldb.Select(c.r, scanMessage, selectMessages+" WHERE seq > $1 ORDER BY seq LIMIT $2", after, size)
	if through = math.MaxInt64; err != nil {
		return 0, err
	} else if len(messages) == size {
		through = messages[size-1].Seq
	}
	stored, err := search.Stored(c.r, after, through)
	if err != nil {
		return 0, err
	}
	messages = slices.DeleteFunc(messages, func(m *domain.Message) bool {
		_, found := stored[m.Seq]
		// Of a queue that the config does not have, it is not known whether it was searched.
		q := c.defs.Queue(m.Queue)
		skip := m.Position > c.indexed || q == nil && !found || q != nil && !q.Search
		if skip {
			delete(stored, m.Seq)
		}
		return skip
	})
	entries, err := entriesOf(c.r, messages)
	drift := func(seq int64, cause string) error { return &Drift{SearchView, fmt.Sprint([]int64{seq}), cause} }
	for _, entry := range entries {
		if words, found := stored[entry.Message]; !found {
			return 0, drift(entry.Message, rowMissing)
		} else if !search.SameWords(words, entry.Words) {
			return 0, drift(entry.Message, "has wrong words")
		}
		delete(stored, entry.Message)
	}
	for seq := range stored {
		if err == nil && !c.purgeAhead {
			return 0, drift(seq, rowExtra)
		}
	}
	return through, err
}
