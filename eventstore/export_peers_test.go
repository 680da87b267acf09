package eventstore

import "time"

// PollEvery must come before the store has a writer.
func (s *Store) PollEvery(interval time.Duration) { s.pollInterval = interval }

// HintInterval is the least time between two hints.
const HintInterval = hintInterval
