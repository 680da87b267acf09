package lists

import (
	"regexp"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
	"github.com/waybill/waybill/projections/state"
)

const (
	// maxCountedRows is how many rows of an index are counted at most in order to choose between indexes.
	maxCountedRows = 20_000
	// maxScannedEvents is the longest tail of the log that is scanned to find the messages that have changed.
	maxScannedEvents = 50_000
	// maxUnionBranches keeps a query below SQLite's limit on compound selects.
	maxUnionBranches = 200
)

// queryPlan is the way to find the messages that pass a filter, apart from its search words, Since and Until.
// It is chosen here, from the queues' exact counts, because the database's statistics lag behind a queue.
//
// The first of these that applies is used:
//  1. changed: scan the tail of the log for the messages that have changed.
//  2. index: follow the index on key, error group or company.
//  3. allBuckets: scan the table in order.
//  4. Otherwise merge the index buckets; see state.IndexBucket.
type queryPlan struct {
	r      sqldb.Reader
	filter MessageFilter

	// buckets hold all messages that can pass, and bucketRows is the number of messages in them.
	buckets    []int64
	bucketRows int64
	// allBuckets is set if every other bucket is empty, apart from a small trash.
	allBuckets bool

	// indexed are the filter's conditions that have an index of their own. index is the one to follow, if any.
	indexed []indexedCondition
	index   *indexedCondition

	// changed is the part of the log that is scanned, if any is.
	changed *sqldb.Span
}

// indexedCondition holds for a message if any of its equalities does.
type indexedCondition []equality

// equality is column = value, for a column whose index leaves out the empty value.
type equality struct{ column, value string }

var errorGroupPattern = regexp.MustCompile(`^[0-9a-f]{16}$`)

func newQueryPlan(view *state.State, f MessageFilter) (*queryPlan, error) {
	p := &queryPlan{r: view.Reader(), filter: f}
	if f.ignoreOtherQueues {
		p.chooseBuckets(map[string]*domain.QueueState{f.Queues[0]: view.Queue(f.Queues[0])})
		p.allBuckets = false
	} else {
		p.chooseBuckets(view.Queues())
	}
	if f.Key != "" {
		key := domain.NormalizeKey(f.Key)
		p.indexed = append(p.indexed, indexedCondition{{"key", key}, {"folded_key", domain.FoldKey(key)}})
	}
	if group := f.Error; group != "" {
		if !errorGroupPattern.MatchString(group) {
			group = domain.ErrorGroupOf(group)
		}
		p.indexed = append(p.indexed, indexedCondition{{"error_group", group}})
	}
	if f.Company != "" {
		p.indexed = append(p.indexed, indexedCondition{{"company", state.FoldCompany(f.Company)}})
	}
	if err := p.chooseIndex(); err != nil {
		return nil, err
	}
	return p, nil
}

// allows reports whether a value passes one of a filter's lists. A nil list allows all.
func allows[T comparable](values []T, value T) bool {
	return values == nil || slices.Contains(values, value)
}

func (f *MessageFilter) allowsCategory(queue string, c domain.Category) bool {
	return allows(f.Queues, queue) && allows(f.Types, c.Type) && allows(f.States, c.State) && allows(f.Stages, c.Stage)
}

func (p *queryPlan) chooseBuckets(queues map[string]*domain.QueueState) {
	if p.filter.Trashed {
		p.buckets = []int64{state.TrashBucket}
		for _, queue := range queues {
			p.bucketRows += queue.Trashed
		}
		return
	}
	p.allBuckets = true
	for name, queue := range queues {
		if queue.Trashed >= maxCountedRows {
			p.allBuckets = false
		}
		for _, counted := range queue.Categories {
			if !p.filter.allowsCategory(name, counted.Category) {
				p.allBuckets = false
				continue
			}
			p.buckets = append(p.buckets, state.IndexBucket(name, counted.Category))
			p.bucketRows += counted.Count
		}
	}
}

// chooseIndex takes the index with the fewest rows. If all have many, the first of indexed is the likeliest to be selective.
func (p *queryPlan) chooseIndex() error {
	manyInBuckets := p.allBuckets || p.bucketRows >= maxCountedRows
	if len(p.indexed) > 0 && manyInBuckets {
		p.index = &p.indexed[0]
	}
	noAlternative := p.allBuckets && len(p.indexed) == 1 && p.filter.UpdatedSince == 0
	if noAlternative {
		return nil
	}

	fewest := min(p.bucketRows, maxCountedRows)
	for i, c := range p.indexed {
		count, err := c.countEntries(p.r, fewest)
		if err != nil {
			return err
		}
		if count < fewest {
			fewest = count
			p.index = &p.indexed[i]
		}
	}
	if p.filter.UpdatedSince == 0 || fewest < maxCountedRows {
		return nil
	}
	return p.considerLogScan()
}

// countEntries returns how many entries of indexes have to be read for the condition. It stops counting each index at a limit.
func (c indexedCondition) countEntries(r sqldb.Reader, limit int64) (total int64, err error) {
	for _, e := range c {
		count, err := sqldb.First(r, sqldb.Value[int64],
			"SELECT count(*) FROM (SELECT 1 FROM messages WHERE "+e.column+" <> '' AND "+e.column+" = $1 LIMIT $2) AS named", e.value, limit)
		if err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}

// considerLogScan chooses the log if few events have been written since UpdatedSince.
func (p *queryPlan) considerLogScan() error {
	head, err := eventstore.ReadHead(p.r)
	if err != nil {
		return err
	}
	before, err := eventstore.PositionBefore(p.r, p.filter.UpdatedSince)
	if err != nil {
		return err
	}
	if head.Position-before <= maxScannedEvents {
		p.changed = &sqldb.Span{First: before + 1, Last: head.Position}
	}
	return nil
}

// passesNearlyAll reports whether the filter excludes hardly any message.
func (p *queryPlan) passesNearlyAll() bool {
	return p.allBuckets && len(p.indexed) == 0 && p.filter.UpdatedSince == 0 && p.filter.idleSince == 0
}
