package projections

import (
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/eventstore"
)

// TrailingViews names the views that follow the log by themselves.
var TrailingViews = []string{SearchView, chartsView}

// Feeds returns the consumers that keep the TrailingViews.
func Feeds(defs *domain.Definitions) []eventstore.Consumer {
	return []eventstore.Consumer{searchFeed(defs), chartsFeed()}
}
