package console

import (
	"net/url"
	"slices"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/handlers/web/params"
)

// filterOptions are what a caller can filter by.
type filterOptions struct{ Queues, Types []string }

func (v *pageRequest) filterOptions() filterOptions {
	readable := func(queue string) bool { return v.caller.May(domain.Read, queue) }
	return filterOptions{v.queries.Definitions.Load().QueueNames(readable), v.queries.Definitions.Load().TypeNames(readable)}
}

type messagesPage struct {
	queries.MessageList
	filterOptions
	Trash bool
	// IndexedFields are those that the caller can search by.
	IndexedFields []string
	// Filter selects, for a bulk action, all that the list shows on any of its pages.
	Filter    url.Values
	ExportURL string
	// Operator is set if the caller may operate the queue of any listed message.
	Operator bool
	// IndexBehind is set if a search may have missed the latest messages.
	IndexBehind bool
}

func (v *pageRequest) messages() error {
	page, err := v.messageList()
	page.Trash = v.data.Param("trashed") == "true"
	return v.showList("messages", "Messages", page, err)
}

func (v *pageRequest) trash() error {
	v.data.Query.Set("trashed", "true")
	page, err := v.messageList()
	page.Trash = true
	v.data.Query.Del("trashed")
	return v.showList("messages", "Trash", page, err)
}

// messageList returns a page that can be shown even with an error, so that the filters stay in sight.
func (v *pageRequest) messageList() (messagesPage, error) {
	page := messagesPage{filterOptions: v.filterOptions(), Filter: v.data.filters()}
	page.IndexedFields = v.queries.Definitions.Load().IndexedFields(func(queue string) bool { return v.caller.May(domain.Read, queue) })
	page.ExportURL = withQuery(v.console.links.to("messages.csv"), v.data.filters(), []any{"order", v.data.Param("order")})
	filter, listPage, err := readMessageQuery(v.data.Query)
	if err != nil {
		return page, err
	}
	page.MessageList, err = v.queries.ScanMessages(v.ctx, v.caller, filter, listPage)
	if err != nil {
		return page, err
	}
	page.Operator = slices.ContainsFunc(page.Items, func(m queries.Message) bool { return v.caller.May(domain.Operate, m.Queue) })
	page.IndexBehind = page.IndexedThrough != nil && *page.IndexedThrough < v.data.StoreStatus.Position
	return page, nil
}

func readMessageQuery(values url.Values) (queries.MessageFilter, queries.Page, error) {
	p := params.New(values)
	filter := p.MessageFilter()
	page := p.OrderedPage()
	return filter, page, p.Err()
}

type deadLettersPage struct {
	filterOptions
	Groups []failureGroup
	Next   *string
}

type failureGroup struct {
	queries.Failure
	Filter url.Values
	URL    string
}

func (v *pageRequest) deadLetters() error {
	page := deadLettersPage{filterOptions: v.filterOptions()}
	err := v.addFailureGroups(&page)
	return v.showList("dead_letters", "Dead letters", page, err)
}

func (v *pageRequest) addFailureGroups(page *deadLettersPage) error {
	p := v.params()
	filter := p.MessageFilter()
	listPage := p.Page()
	if err := p.Err(); err != nil {
		return err
	}
	failures, err := v.queries.Failures(v.ctx, v.caller, filter, listPage)
	if err != nil {
		return err
	}

	page.Next = failures.Next
	for _, failure := range failures.Items {
		// withQuery adds the state and the error to groupFilter too.
		groupFilter := v.data.filters()
		link := withQuery(v.console.links.to("messages"), groupFilter, []any{"state", domain.Failed, "error", failure.Group})
		page.Groups = append(page.Groups, failureGroup{Failure: failure, Filter: groupFilter, URL: link})
	}
	return nil
}
