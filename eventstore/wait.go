package eventstore

import (
	"context"
	"time"
)

// Sleep waits, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// Every calls fn after each interval, until ctx ends.
func Every(ctx context.Context, interval time.Duration, fn func()) {
	for Sleep(ctx, interval) {
		fn()
	}
}

// Await calls done after commits until it says true or fails, or ctx ends. On a busy
// log it asks less and less often.
func (s *Store) Await(ctx context.Context, done func() (bool, error)) error {
	for pause := time.Millisecond / 2; ; pause = min(2*pause, 50*time.Millisecond) {
		changed := s.Changed()
		if finished, err := done(); finished || err != nil {
			return err
		}
		Sleep(ctx, pause)
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
