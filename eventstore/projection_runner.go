package eventstore

import (
	"encoding/json"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
)

const (
	// maxPageEvents is the maximum number of events that a projection commits at once.
	maxPageEvents = 4096
	// slowPageTime is how long a page may take before the next is made smaller.
	slowPageTime = 10 * time.Second
	// pageRetryDelay is the wait after a page has failed.
	pageRetryDelay = time.Second
)

// projectionRunner applies pages to one projection. It makes them smaller while they are slow or fail, so that the view
// advances under a timeout of the database, and stops right before an event that it cannot take. It handles one page at a time.
type projectionRunner struct {
	store      *Store
	projection Projection
	logger     *slog.Logger
	failures   *FailureLog
	// pageSize is the maximum number of events in the next page. The subscriber's goroutine reads it.
	pageSize atomic.Int64
	// overtaken is set if another node has committed the latest page first. The subscriber's goroutine clears it.
	overtaken atomic.Bool
	// failedThrough is where the latest page that failed ended.
	failedThrough int64
}

func (s *Store) newProjectionRunner(p Projection) *projectionRunner {
	logger := s.logger.With("view", p.Name)
	failures := NewFailureLog(logger, "a trailing view could not take a page of events, and will try again", "a trailing view advances again")
	r := &projectionRunner{store: s, projection: p, logger: logger, failures: failures}
	r.pageSize.Store(maxPageEvents)
	return r
}

// handle is a Watermill handler. It acks a page even if that failed: the checkpoint has not moved, so the subscriber then
// selects the next page from the same place. After a nack it would send the same page for ever, inside one transaction.
func (r *projectionRunner) handle(msg *message.Message) error {
	var page Page
	if err := json.Unmarshal(msg.Payload, &page); err != nil {
		return err
	}
	ctx := msg.Context()
	began := time.Now()
	warning := time.AfterFunc(slowPageTime, func() {
		r.logger.Warn("a trailing view is slow to take a page of events, so the next will be smaller",
			"after", page.After, "through", page.Through, "running_for", slowPageTime)
	})
	err := r.apply(msg, page)
	warning.Stop()
	r.overtaken.Store(errors.Is(err, errOvertaken))
	err = ignoreOvertaken(err)

	r.resize(page, err, time.Since(began))
	// A smaller page that works says nothing about the rest of the one that failed.
	if err != nil || page.Through >= r.failedThrough {
		r.failures.Note(ctx, err, "after", page.After, "through", page.Through)
	}
	if err != nil {
		r.failedThrough = page.Through
		Sleep(ctx, pageRetryDelay)
	}
	return nil
}

// apply turns a panic into an error here, and not in the router, so that the page is made smaller like any that fails.
func (r *projectionRunner) apply(msg *message.Message, page Page) error {
	recovering := middleware.Recoverer(func(msg *message.Message) ([]*message.Message, error) {
		return nil, r.store.applyPage(msg.Context(), r.projection, page)
	})
	_, err := recovering(msg)
	return err
}

// resize sets the size of the next page from how one went.
func (r *projectionRunner) resize(page Page, err error, took time.Duration) {
	size := r.pageSize.Load()
	switch {
	case err != nil || took >= slowPageTime:
		size = max(min(size, page.Through-page.After)/4, 1)
	case took < slowPageTime/2:
		size = min(2*size, maxPageEvents)
	}
	r.pageSize.Store(size)
}
