package queries

import (
	"context"
	"slices"

	"github.com/waybill/waybill/domain"
)

// Type is a message type's settings as they apply.
type Type struct {
	Name           string      `json:"name"`
	Label          string      `json:"label"`
	Queues         []string    `json:"queues"`
	Key            []string    `json:"key"`
	Dedupe         []string    `json:"dedupe"`
	Mode           domain.Mode `json:"mode"`
	Active         bool        `json:"active"`
	Versions       []string    `json:"versions"`
	DefaultVersion string      `json:"default_version"`
	Transitions    []string    `json:"transitions,omitempty"`
	Nonrepudiation bool        `json:"nonrepudiation"`
	CorrectionURL  string      `json:"correction_url"`
	// Handler is the kind of handler, and empty if this node has none.
	Handler string `json:"handler"`
	// HandlerDownSince is null while the handler can be reached.
	HandlerDownSince domain.Time          `json:"handler_down_since"`
	Overrides        domain.TypeOverrides `json:"overrides"`
}

// Types lists the types that the caller knows of.
func (q *Queries) Types(ctx context.Context, caller *domain.Caller) ([]Type, error) {
	return read(ctx, q, func(s *snapshot) (types []Type, _ error) {
		for _, def := range q.Definitions.Types {
			if slices.ContainsFunc(def.Queues, caller.Knows) {
				types = append(types, *s.showType(caller, def))
			}
		}
		return types, nil
	})
}

// Type returns one type.
func (q *Queries) Type(ctx context.Context, caller *domain.Caller, name string) (*Type, error) {
	def, err := q.Definitions.FindType(name, caller)
	if err != nil {
		return nil, err
	}
	return read(ctx, q, func(s *snapshot) (*Type, error) { return s.showType(caller, def), nil })
}

func (s *snapshot) showType(caller *domain.Caller, def *domain.Type) *Type {
	state := s.view.Type(def.Name)
	queues := slices.DeleteFunc(slices.Clone(def.Queues), func(queue string) bool { return !caller.Knows(queue) })
	shown := &Type{
		Name: def.Name, Label: def.Label, Queues: queues, Key: orEmpty(def.KeyIn(s.Definitions.Queue(queues[0]))), Dedupe: orEmpty(def.Dedupe),
		Mode: state.ModeOf(def), Active: state.IsActive(def), Versions: orEmpty(def.Versions), DefaultVersion: def.DefaultVersion,
		Nonrepudiation: def.Nonrepudiation, CorrectionURL: def.CorrectionURL,
		Handler: def.Handler, HandlerDownSince: state.DownSince, Overrides: state.TypeOverrides,
	}
	for _, transition := range def.Transitions {
		shown.Transitions = append(shown.Transitions, transition.String())
	}
	return shown
}
