package waybill

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain"
)

// place is a field of the config, at which faults can be noted.
type place struct {
	plan *plan
	path []string
}

func (at place) at(names ...string) place { return place{at.plan, slices.Concat(at.path, names)} }

func (at place) fail(format string, args ...any) {
	at.plan.faults = append(at.plan.faults, &ConfigError{at.path, fmt.Sprintf(format, args...)})
}

// check notes an error, at the field that it names if it names one.
func (at place) check(err error) {
	if refusal := domain.AsRefusal(err); refusal != nil && len(refusal.Violations) == 1 {
		at.at(strings.Split(refusal.Violations[0].Path, ".")...).fail("%s", refusal.Violations[0].Reason)
	} else if err != nil {
		at.fail("%v", err)
	}
}

// between returns a value within bounds, or the default for zero.
func between[T int | time.Duration](at place, value, standard, least, most T) T {
	show := func(v T) string {
		if d, isDuration := any(v).(time.Duration); isDuration {
			return domain.Duration(d).String()
		}
		return fmt.Sprint(v)
	}
	if value != 0 && (value < least || value > most) {
		at.fail("%s is not between %s and %s", show(value), show(least), show(most))
	}
	return cmp.Or(value, standard)
}

// oneOf returns one of the choices, the first for an empty value.
func oneOf[T ~string](at place, value string, choices ...T) T {
	choice, err := domain.OneOf(cmp.Or(value, string(cmp.Or(choices...))), choices...)
	at.check(err)
	return choice
}

// names returns a map's names in order. Two may not differ only in letter case, since callers' may.
func names[T any](at place, named map[string]T) []string {
	sorted, seen := sortedKeys(named), map[string]string{}
	for _, name := range sorted {
		at.at(name).check(domain.CheckName(name))
		if domain.IsReserved(name) {
			at.at(name).fail("names that end in :on_cancel, :response or :responses are Waybill's own")
		}
		if other, taken := seen[strings.ToLower(name)]; taken {
			at.at(name).fail("it differs from %s only in letter case", other)
		}
		seen[strings.ToLower(name)] = name
	}
	return sorted
}

func sortedKeys[T any](named map[string]T) []string { return slices.Sorted(maps.Keys(named)) }
