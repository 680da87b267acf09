package domain

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/waybill/waybill/domain/textutil"
)

// Activation subscribes an endpoint to a business event. A field that is empty matches everything.
type Activation struct {
	ID      string   `json:"id"`
	Event   string   `json:"event"`
	States  []State  `json:"states"`
	Company string   `json:"company"`
	Queues  []string `json:"queues"`
	Types   []string `json:"types"`
	// Filters must all match.
	Filters []Filter `json:"filters"`
}

// Normalize fills in an activation's defaults and spells its names as they are defined.
// It returns an error for one that could never match.
func (a Activation) Normalize(defs *Definitions) (Activation, error) {
	return a.normalizeWith(defs.ChoicesOf(nil))
}

func (a Activation) normalizeWith(choices Choices) (Activation, error) {
	var err error
	a.Event, err = textutil.OneOf(cmp.Or(a.Event, MessageProcessedEvent), choices.Events...)
	if err != nil {
		return a, FieldError("event", err)
	}

	if a.States == nil && a.Event == MessageProcessedEvent {
		a.States = []State{Processed, Failed}
	}
	a.States, err = mapEach(a.States, func(s State) (State, error) { return ParseState(string(s)) })
	if err != nil {
		return a, FieldError("states", err)
	}

	a.Queues, err = mapEach(a.Queues, nameResolver("queue", choices.Queues))
	if err != nil {
		return a, FieldError("queues", err)
	}
	a.Types, err = mapEach(a.Types, nameResolver("type", choices.Types))
	if err != nil {
		return a, FieldError("types", err)
	}
	a.Filters, err = mapEach(a.Filters, func(f Filter) (Filter, error) { return f, f.validate(1) })
	if err != nil {
		return a, FieldError("filters", err)
	}

	a.Company = strings.TrimSpace(a.Company)
	if err := CheckText("company", a.Company, 256); err != nil {
		return a, FieldError("company", err)
	}
	if a.Company != "" && len(choices.Companies) > 0 {
		a.Company, err = nameResolver("company", choices.Companies)(a.Company)
		if err != nil {
			return a, FieldError("company", err)
		}
	}
	return a, a.checkFieldsApply()
}

// CanNarrow reports whether the activations for a business event may have a field, given by its name in JSON.
func CanNarrow(event, field string) bool {
	aboutMessage := event == MessageProcessedEvent
	hasCompany := aboutMessage || event == ProjectionOverdueEvent
	switch field {
	case "states":
		return aboutMessage
	case "company":
		return hasCompany
	case "types":
		return hasCompany || event == HandlerDownEvent || event == HandlerRecoveredEvent
	case "queues":
		return event != EndpointDisabledEvent && event != InboxRefusedEvent && event != LogRestoredEvent
	}
	return true
}

// checkFieldsApply rejects a field that the activation's event does not have.
func (a *Activation) checkFieldsApply() error {
	given := map[string]bool{"states": len(a.States) > 0, "company": a.Company != "", "types": len(a.Types) > 0, "queues": len(a.Queues) > 0}
	for _, field := range []string{"states", "company", "types", "queues"} {
		if given[field] && !CanNarrow(a.Event, field) {
			return FieldError(field, fmt.Errorf("%s cannot be narrowed by this; leave it out", a.Event))
		}
	}
	return nil
}

// SameAs reports whether two normalized activations have the same conditions, whatever their ids and the order of their names.
func (a *Activation) SameAs(other *Activation) bool {
	return a.Event == other.Event && strings.EqualFold(a.Company, other.Company) &&
		sameSet(a.States, other.States) && sameSet(a.Queues, other.Queues) && sameSet(a.Types, other.Types) &&
		slices.EqualFunc(a.Filters, other.Filters, func(x, y Filter) bool { return reflect.DeepEqual(x, y) })
}

func sameSet[T cmp.Ordered](a, b []T) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}

// Matches reports whether the activation covers a business event.
func (a *Activation) Matches(t *Topic, source string) bool {
	return a.Event == t.Event &&
		emptyOrContains(a.States, t.State) &&
		emptyOrContains(a.Queues, t.Queue) &&
		emptyOrContains(a.Types, t.Type) &&
		(a.Company == "" || strings.EqualFold(a.Company, t.Company)) &&
		allFiltersMatch(a.Filters, t, source)
}

func emptyOrContains[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}

// nameResolver returns a function that gives the defined spelling of a name.
func nameResolver(noun string, known []string) func(string) (string, error) {
	return func(name string) (string, error) {
		found, err := textutil.OneOf(name, known...)
		if err != nil {
			return "", fmt.Errorf("there is no %s %s; %s", noun, textutil.Quote(name), textutil.Suggest(name, known))
		}
		return found, nil
	}
}

// mapEach converts every item, and stops at the first error. An empty list gives an empty result, not nil.
func mapEach[T any](list []T, convert func(T) (T, error)) ([]T, error) {
	results := make([]T, len(list))
	for i, item := range list {
		result, err := convert(item)
		if err != nil {
			return nil, err
		}
		results[i] = result
	}
	return results, nil
}
