package domain

import "time"

// Retry says how often, and how far apart, a message is attempted.
type Retry struct {
	// Attempts is the number in all, the first included.
	Attempts int      `json:"attempts"`
	Delay    Duration `json:"delay"`
	MaxDelay Duration `json:"max_delay"`
}

// After returns the wait after the given number of failed attempts. jitter, from
// 0 to 1, adds up to a fifth, or takes as much off a wait that is at its maximum.
func (r Retry) After(failures int, jitter float64) time.Duration {
	wait := doubled(r.Delay.Std(), failures-1, r.MaxDelay.Std())
	spread := time.Duration(jitter * float64(wait) / 5)
	if wait == r.MaxDelay.Std() && wait > r.Delay.Std() {
		return max(wait-spread, r.Delay.Std())
	}
	return min(wait+spread, r.MaxDelay.Std())
}

func doubled(wait time.Duration, times int, most time.Duration) time.Duration {
	for ; times > 0 && wait < most; times-- {
		wait *= 2
	}
	return min(wait, most)
}

const (
	// ProbeInterval is the longest wait between two calls of a handler that is down,
	// unless it asks for more.
	ProbeInterval = 30 * time.Second
	// longestRetryAfter keeps one wrong header from stopping a type for days.
	longestRetryAfter = time.Hour
)

// probeAfter returns the wait after the given number of calls that found a handler down.
func (r Retry) probeAfter(misses int, asked time.Duration) time.Duration {
	first := min(max(r.Delay.Std(), 10*time.Millisecond), time.Second)
	return max(doubled(first, misses-1, ProbeInterval), min(asked, longestRetryAfter))
}
