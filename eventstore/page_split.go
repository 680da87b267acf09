package eventstore

import (
	"context"
	"errors"
	"fmt"
)

// ErrPageTooLarge is what a Projection's Prepare returns if a page would take too much memory. The page is then
// applied in halves. It must not be returned for a page that has only one event.
var ErrPageTooLarge = errors.New("the page is too large to apply at once")

// SplitError is what a Projection's Prepare returns if the first part of a page has to be committed before the rest is prepared.
type SplitError struct {
	// Through is the last position of the first part. It must be within the page, and before its end.
	Through int64
}

func (e *SplitError) Error() string {
	return fmt.Sprintf("the page has to end at position %d", e.Through)
}

// ApplyPage prepares and commits a page, in as many parts as the projection asks for.
// It commits nothing unless the projection's checkpoint is at the start of the page.
func (s *Store) ApplyPage(ctx context.Context, p Projection, page Page) error {
	return ignoreOvertaken(s.applyPage(ctx, p, page))
}

func (s *Store) applyPage(ctx context.Context, p Projection, page Page) error {
	write, err := p.Prepare(s.followerReader(ctx), page)
	if split, ok := errors.AsType[*SplitError](err); ok {
		return s.applyParts(ctx, p, page, split.Through)
	}
	if errors.Is(err, ErrPageTooLarge) && page.Through-page.After > 1 {
		return s.applyHalves(ctx, p, page)
	}
	if err != nil {
		return err
	}
	return s.commitPage(ctx, p.Name, page, write)
}

func (s *Store) applyHalves(ctx context.Context, p Projection, page Page) error {
	return s.applyParts(ctx, p, page, (page.After+page.Through)/2)
}

func (s *Store) applyParts(ctx context.Context, p Projection, page Page, middle int64) error {
	if err := s.applyPage(ctx, p, Page{After: page.After, Through: middle}); err != nil {
		return err
	}
	return s.applyPage(ctx, p, Page{After: middle, Through: page.Through})
}
