package domain

import (
	"time"
)

// AsksToBackOff reports whether the reply holds back the whole endpoint, and not only its own delivery.
func (r *DeliveryReply) AsksToBackOff() bool { return r.Gone() || r.Throttled() || r.RetryAfter > 0 }

// DeliveryPacing is everything that limits the requests to one endpoint at one moment.
type DeliveryPacing struct {
	Concurrency, InFlight int
	// Interval is the minimum time between two requests, or zero without a rate limit.
	Interval time.Duration
	LastSent time.Time
	// ThrottledFor is what is left of the pause that the receiver asked for.
	ThrottledFor time.Duration
	Breaker      DeliveryBreaker
	// AwaitsConsent is set until the receiver has consented, so that only one request asks.
	AwaitsConsent bool
	// Suspended is set while no request may start, for a time that is not known.
	Suspended bool
}

// Slots returns how many requests may start now. If it is the clock that allows none, wait says for how long; otherwise wait is zero.
func (p DeliveryPacing) Slots(now time.Time) (slots int, wait time.Duration) {
	wait = max(p.ThrottledFor, p.Breaker.Wait(now), p.Interval-now.Sub(p.LastSent))
	if wait > 0 || p.Suspended {
		return 0, wait
	}

	limit := p.Concurrency
	if p.Breaker.Tripped() || p.AwaitsConsent {
		limit = 1
	}
	slots = max(limit-p.InFlight, 0)
	if p.Interval > 0 {
		slots = min(slots, 1)
	}
	return slots, 0
}

// DeliveryPicker decides which of an endpoint's Pending deliveries start now.
type DeliveryPicker struct {
	// Slots is the maximum number to pick.
	Slots int
	// InFlight holds the ordering key of each delivery that has started.
	InFlight map[DeliveryID]string
	// Ordered makes a delivery wait while another with its ordering key is in flight.
	Ordered bool
	// Interval is the minimum time between two requests, or zero without a rate limit.
	Interval time.Duration
	// IdleWait is the wait that Pick returns if the candidates show no further work.
	IdleWait time.Duration
}

// Pick returns the candidates that start now, and how long until another may. Candidates must be sorted by due time.
func (p DeliveryPicker) Pick(candidates []*Delivery, now Time) (due []*Delivery, wait time.Duration) {
	var blocked map[string]bool
	if p.Ordered && len(candidates) > 0 {
		blocked = make(map[string]bool, len(p.InFlight))
		for _, key := range p.InFlight {
			blocked[key] = true
		}
	}
	for _, d := range candidates {
		if blocked[d.OrderingKey] {
			continue
		}
		if d.DueAt > now {
			return due, d.DueAt.Sub(now)
		}
		if len(due) == p.Slots {
			return due, p.Interval
		}
		due = append(due, d)
	}
	if len(due) > 0 && p.Interval > 0 {
		return due, p.Interval
	}
	return due, p.IdleWait
}
