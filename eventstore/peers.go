package eventstore

import (
	"context"
	"strconv"
	"time"

	"github.com/waybill/waybill/eventstore/sqldb"
)

const (
	// pollInterval is how soon a node notices another's commit without a hint.
	pollInterval = 200 * time.Millisecond
	// hintInterval is the least time between two hints of a node. One stands for all commits since the last.
	hintInterval = 25 * time.Millisecond
)

// watchPeers has this node notice the commits of the others, and them its own. Polling alone is correct.
func (w *Writer[V]) watchPeers(ctx context.Context) {
	s, channel := w.store, "waybill "+w.store.ID
	hinted := make(chan struct{}, 1)
	w.running.Go(func() {
		s.Listen(ctx, channel, func(text string) {
			if position, _ := strconv.ParseInt(text, 10, 64); position > s.lastSeen() {
				signal(hinted)
			}
		})
	})
	w.running.Go(func() {
		for await(ctx, w.appended, nil) {
			s.Hint(ctx, channel, strconv.FormatInt(s.lastSeen(), 10))
			Sleep(ctx, hintInterval)
		}
	})
	w.running.Go(func() {
		for await(ctx, hinted, time.After(s.pollInterval)) {
			if position, err := s.poll(ctx); err == nil && s.announce(position) {
				w.Nudge()
			}
		}
	})
}

func (s *Store) poll(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, s.stallLimit())
	defer cancel()
	return sqldb.First(s.Reader(ctx), sqldb.Value[int64], "SELECT position FROM log_head")
}
