package waybill

import (
	"context"
	"errors"
	"strings"

	"github.com/waybill/waybill/eventstore"
	"github.com/waybill/waybill/handlers/queries"
	"github.com/waybill/waybill/projections"
)

// ConfigError is a fault in a Config. Several are joined by [errors.Join].
type ConfigError struct {
	// Path leads to the field by the names of waybill.yaml, such as queues, Orders, tasks.
	Path   []string
	Reason string
}

func (e *ConfigError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Reason }

// Check refuses a config that is wrong, or that would strand messages in its store, and
// warns of what may not be meant. It changes nothing, and works beside a running node.
func Check(ctx context.Context, config Config) (warnings []string, err error) {
	p, err := newPlan(config)
	if err != nil {
		return nil, err
	}
	store, err := eventstore.Open(ctx, eventstore.Options{Location: p.Store, Views: projections.Migrations, ReadOnly: true, Logger: p.Logger})
	if errors.Is(err, eventstore.ErrNoStore) {
		return p.warnings, nil
	} else if err != nil {
		return p.warnings, err
	}
	defer store.Close()
	findings, err := (&queries.Queries{Store: store, Definitions: p.definitions}).Findings(ctx)
	if err == nil && len(findings.Conflicts) > 0 {
		err = errors.New(strings.Join(findings.Conflicts, "\n"))
	}
	return append(p.warnings, findings.Overrides...), err
}

// logFindings tells the start log what Check would say.
func (w *Waybill) logFindings(ctx context.Context) {
	findings, err := w.queries.Findings(ctx)
	if err != nil {
		w.plan.Logger.Warn("the store could not be compared with the config", "error", err)
	}
	for _, warning := range append(findings.Conflicts, w.plan.warnings...) {
		w.plan.Logger.Warn(warning)
	}
	for _, override := range findings.Overrides {
		w.plan.Logger.Info(override)
	}
}
