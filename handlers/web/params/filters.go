package params

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/domain/textutil"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/projections/search"
)

// The order in which these methods read is the order in which an error lists the known parameters.

// Names reads a list of names. Package queries checks them against the config and the store.
func (p *Params) Names(name string) []string {
	return parseList(p, name, func(text string) (string, error) { return text, nil })
}

// MessageID reads the parameter message.
func (p *Params) MessageID() domain.MessageID {
	return domain.MessageID(strings.TrimSpace(p.Text("message")))
}

// Moment reads a position or a time.
func (p *Params) Moment(name string) queries.Moment { return Parse(p, name, parseMoment) }

func parseMoment(text string) (queries.Moment, error) {
	if position, err := strconv.ParseInt(text, 10, 64); err == nil && position > 0 {
		return queries.Moment{Position: position}, nil
	}
	at, err := parseTime(text)
	if err != nil {
		return queries.Moment{}, fmt.Errorf("%s is neither a position, from 1, nor a time such as 2026-03-16T08:00:00Z, nor a date", textutil.Quote(text))
	}
	return queries.Moment{Time: at}, nil
}

// OrderedPage reads limit, cursor and order.
func (p *Params) OrderedPage() queries.Page {
	return queries.Page{Limit: p.Limit(), After: p.Cursor(), Ascending: p.Ascending()}
}

// Page reads cursor and limit, for a list with a fixed order.
func (p *Params) Page() queries.Page { return queries.Page{After: p.Cursor(), Limit: p.Limit()} }

// EventPage reads limit and cursor, for a list of events.
func (p *Params) EventPage() queries.Page { return queries.Page{Limit: p.Limit(), After: p.Cursor()} }

// MessageFilter reads the filters of the message list.
func (p *Params) MessageFilter() queries.MessageFilter {
	return queries.MessageFilter{
		Queues:       p.Names("queue"),
		Types:        p.Names("type"),
		States:       parseList(p, "state", domain.ParseState),
		Stages:       parseList(p, "stage", domain.ParseStage),
		Key:          p.Text("key"),
		Company:      p.Text("company"),
		Error:        p.Text("error"),
		Since:        p.Time("since"),
		Until:        p.Time("until"),
		UpdatedSince: p.Time("updated_since"),
		Trashed:      p.Bool("trashed"),
		Search:       Parse(p, "q", search.Parse).And(p.phrases()),
		Fields:       p.searchTerms("field"),
	}
}

// maxSearchTerms is how often field and phrase may each be given.
const maxSearchTerms = 20

func (p *Params) searchTerms(name string) []string {
	values := p.all(name)
	if len(values) > maxSearchTerms {
		p.Fail(name, fmt.Errorf("it is given %d times, and the limit is %d", len(values), maxSearchTerms))
	}
	return values
}

func (p *Params) phrases() (all search.Query) {
	for _, text := range p.searchTerms("phrase") {
		phrase, err := search.ParsePhrase(text)
		p.Fail("phrase", err)
		all = all.And(phrase)
	}
	return all
}

// IncludesContent reads whether a list of messages is wanted with their contents.
func (p *Params) IncludesContent() bool { return oneOf(p, "include", "content") != "" }

// EventFilter reads the filters of the event list.
func (p *Params) EventFilter() queries.EventFilter {
	return queries.EventFilter{
		After:   p.After(),
		Message: p.MessageID(),
		Key:     p.Text("key"),
		Queues:  p.Names("queue"),
		Types:   p.Names("type"),
		Actor:   strings.TrimSpace(p.Text("actor")),
		Since:   p.Time("since"),
		Until:   p.Time("until"),
	}
}

// BundleFilter reads the filters of the bundle list.
func (p *Params) BundleFilter() queries.BundleFilter {
	return queries.BundleFilter{Queues: p.Names("queue"), Message: p.MessageID()}
}

// Deliveries reads the filters and the page of the delivery list.
func (p *Params) Deliveries() (filter queries.DeliveryFilter, page queries.DeliveryPage) {
	filter.Endpoint = p.Text("endpoint")
	filter.Queues = p.Names("queue")
	page.Ascending = p.Ascending()
	filter.State = oneOf(p, "state", domain.DeliveryPending, domain.Delivered, domain.DeliveryFailed)
	page.After = Parse(p, "cursor", parseDeliveryCursor)
	filter.Message = p.MessageID()
	filter.Since = p.Time("since")
	page.Limit = p.Limit()
	return filter, page
}

func parseDeliveryCursor(text string) (domain.DeliveryID, error) {
	id := domain.ParseDeliveryID(text)
	if id.Position <= 0 {
		return domain.DeliveryID{}, errBadCursor(text)
	}
	return id, nil
}

// BodySelector reads which of a message's bodies is wanted.
func (p *Params) BodySelector() queries.BodySelector {
	return queries.BodySelector{
		Kind:     oneOf(p, "body", queries.BodyKinds...),
		Revision: int(p.Number("revision", 1, 1<<30)),
		AsOf:     p.Moment("as_of"),
		Address:  p.Text("address"),
	}
}
