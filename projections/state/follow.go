package state

import (
	"errors"

	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/eventstore/sqldb"
)

// Where nodes take turns at the log, reading again what the others have changed takes many round trips under the lock.
// So while little is unfinished, a node caches all of it, and applies the others' events as it does its own.
const (
	// maxWholeRows is how many messages and deliveries may be unfinished for all to be loaded.
	maxWholeRows = 8192
	// A load is paid for by the groups before it, so that a cache which does not last costs each of them little.
	wholeRowsPerGroup = 64
	minGroupsPerWhole = 4
	// firstWholeCredit lets a writer load up to 1,024 rows as soon as it first meets another's events.
	firstWholeCredit = 4*minGroupsPerWhole - 1
)

var errNotCached = errors.New("the cache lacks a row")

// cacheOnly is the transaction in which other nodes' events are applied. The tables have their effects already,
// so nothing may be read from them, and nothing has to be written.
type cacheOnly struct{ sqldb.Tx }

func (cacheOnly) Exec(string, ...any)  {}
func (cacheOnly) Write(...*sqldb.Rows) {}

func (cacheOnly) Query(statements ...sqldb.Statement) error {
	if len(statements) > 0 {
		return errNotCached
	}
	return nil
}

// follow applies other nodes' events to a whole cache. It returns what is left to catch up with: nothing, or if it has failed, anything.
func (s *State) follow(changed eventstore.PeerChanges) eventstore.PeerChanges {
	// An eviction drops the empty windows, and with them the knowledge that they are empty.
	for _, b := range s.bundles.rows {
		if b.IsRunning() {
			for _, run := range b.Runs {
				windowOf(s.lanes.members, laneKey{b.Queue, run.Lane}).loadedThrough = maxSortKey
			}
		}
	}

	s.tx = cacheOnly{s.tx}
	s.r = s.tx
	if s.applyAll(changed.Records) != nil {
		return eventstore.PeerChanges{Anything: true}
	}
	return eventstore.PeerChanges{}
}

func (s *State) applyAll(records []*eventstore.Record) error {
	for _, record := range records {
		e, err := record.Decode()
		if err != nil {
			return err
		}
		if err := s.Apply(e); err != nil {
			return err
		}
	}
	return s.Flush()
}

// unfinishedRows returns about how many messages and deliveries a whole cache has.
func (s *State) unfinishedRows() (rows int64) {
	for _, queue := range s.Queues() {
		rows += queue.Counts.Queued + queue.Blocking
	}
	for _, endpoint := range s.Endpoints() {
		rows += endpoint.Counts.Pending
	}
	return rows
}

// loadWhole makes the cache whole in one round trip, if that is likely to pay.
func (s *State) loadWhole() error {
	if s.whole {
		return nil
	}
	s.wholeCredit++
	if s.wholeCredit%minGroupsPerWhole != 0 || s.unfinishedRows() > min(s.wholeCredit*wholeRowsPerGroup, maxWholeRows) {
		return nil
	}
	s.wholeCredit = 0

	err := s.r.Query(
		cacheEach(selectLanes, s.lanes.cacheRow),
		cacheEach(SelectMessages+" WHERE lane <> '' ORDER BY queue, lane, seq", s.cacheMessageRow),
		cacheEach(SelectDeliveries+" WHERE due_at <> 0", s.deliveries.cacheStored),
		sqldb.Statement{SQL: SelectBundles + " WHERE finished_at = 0", Each: func(row sqldb.Row) error {
			b, err := ScanBundle(row)
			if err == nil && s.bundles.rows[b.ID] == nil {
				s.bundles.rows[b.ID] = b
			}
			return err
		}},
	)
	if err != nil {
		return err
	}
	for name := range s.Queues() {
		s.lanes.fullyLoaded[name] = true
	}
	for key := range s.lanes.rows {
		windowOf(s.lanes.members, key).loadedThrough = maxSortKey
	}
	s.whole = true
	return nil
}

func cacheEach[T any](query string, cache func(sqldb.Row) (T, error)) sqldb.Statement {
	return sqldb.Statement{SQL: query, Each: func(row sqldb.Row) error {
		_, err := cache(row)
		return err
	}}
}
