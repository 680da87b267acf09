package console

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/handlers/web/params"
	"github.com/waybill/waybill/schemas/content"
)

const (
	maxNeighbours = 10
	logPageSize   = 200
)

type messagePage struct {
	*queries.MessageDetail
	// AsOf is set if the page shows the past.
	AsOf string
	// Blocker is the message that this one waits for.
	Blocker    *queries.MessageDetail
	Neighbours queries.Neighbours
	Log        queries.List[queries.LogEntry]
	Bundle     *bundleDiagram
	Tabs       []bodyTab
	Body       code
	// Rows are those that the message has changed.
	Rows []queries.RowLink
	// NoBody says why the body that was asked for cannot be shown.
	NoBody      string
	DownloadURL string
	// Editable is set if the caller may edit the message, and its content is text.
	Editable bool
}

type bodyTab struct {
	Label, URL string
	Current    bool
}

func (v *pageRequest) message() error {
	id := domain.MessageID(strings.TrimSpace(v.pathParam("id")))
	p := v.someParams("as_of")
	asOf := p.Moment("as_of")
	if err := p.Err(); err != nil {
		return err
	}
	m, err := v.queries.Message(v.ctx, v.caller, id, asOf)
	if err != nil {
		return err
	}

	page := &messagePage{MessageDetail: m, AsOf: v.data.Param("as_of")}
	if err := v.addLog(page); err != nil {
		return err
	}
	if asOf.IsZero() {
		if err := v.addRelated(page); err != nil {
			return err
		}
	}
	if slices.Contains(m.Actions, domain.EditAction) {
		_, _, err := v.editableText(m)
		page.Editable = err == nil
	}
	page.Tabs = v.bodyTabs(m)
	if err := v.addBody(page); err != nil {
		return err
	}
	return v.show("message", cmp.Or(m.Key, string(id))+" · "+m.Type, page)
}

// addLog adds the whole log even to a page that shows the past, so that it links to every step.
func (v *pageRequest) addLog(page *messagePage) (err error) {
	p := v.someParams("cursor")
	logPage := queries.Page{After: p.Cursor(), Limit: logPageSize}
	if err := p.Err(); err != nil {
		return err
	}
	page.Log, err = v.queries.Log(v.ctx, v.caller, page.ID, queries.Moment{}, logPage)
	return err
}

// addRelated adds the message's blocker, its neighbours in the key, its rows in projections, and its latest bundle.
func (v *pageRequest) addRelated(page *messagePage) (err error) {
	if w := page.Waiting; w != nil && w.BlockedBy != nil {
		page.Blocker, err = v.queries.Message(v.ctx, v.caller, *w.BlockedBy, queries.Moment{})
		// A message of its After may be in a queue that the caller cannot read.
		if err != nil && !domain.IsKind(err, domain.NotFound) && !domain.IsKind(err, domain.Forbidden) {
			return err
		}
	}
	page.Neighbours, err = v.queries.Neighbours(v.ctx, v.caller, page.ID, maxNeighbours)
	if err != nil {
		return err
	}
	page.Rows, err = v.queries.RowsOfMessage(v.ctx, v.caller, page.ID)
	if err != nil {
		return err
	}
	bundles, err := v.queries.Bundles(v.ctx, v.caller, queries.BundleFilter{Message: page.ID}, queries.Page{Limit: 1})
	if err != nil {
		return err
	}
	if len(bundles.Items) > 0 {
		page.Bundle = newBundleDiagram(&bundles.Items[0], page.ID)
		return nil
	}
	return v.addBlockersBundle(page)
}

func (v *pageRequest) bodyTabs(m *queries.MessageDetail) []bodyTab {
	var tabs []bodyTab
	add := func(label, body, revision, address string) {
		current := v.data.Param("body") == body && v.data.Param("revision") == revision && v.data.Param("address") == address
		link := v.data.With("body", body, "revision", revision, "address", address) + "#body"
		tabs = append(tabs, bodyTab{Label: label, URL: link, Current: current})
	}
	add("Content", "", "", "")
	for revision := m.Revision - 1; revision > max(1, m.Revision-5); revision-- {
		add("Revision "+strconv.Itoa(revision), "", strconv.Itoa(revision), "")
	}
	if m.Revision > 1 {
		add("As sent", "original", "", "")
	}
	add("For the handler", "transformed", "", "")
	if len(m.ResultBytes) > 0 {
		add("Result", "result", "", "")
	}
	for _, recipient := range m.Addresses {
		if recipient.ReplyType != "" && recipient.Role == domain.DestinationRole {
			add("Reply of "+recipient.Address, "reply", "", recipient.Address)
		}
	}
	if m.SignedBy != "" {
		add("Signature", "signature", "", "")
		add("Receipt", "receipt", "", "")
	}
	return tabs
}

// addBody adds the body that the query selects, or the reason why there is none.
func (v *pageRequest) addBody(page *messagePage) error {
	query := v.data.Query
	values := url.Values{"body": query["body"], "revision": query["revision"], "address": query["address"], "as_of": query["as_of"]}
	page.DownloadURL = withQuery(v.console.links.api("messages", page.ID, "content"), values, nil)
	body, err := v.readBody(page.ID, params.New(values))
	if domainErr := domain.AsError(err); domainErr != nil && domainErr.Kind != domain.Unavailable {
		page.NoBody = domainErr.Detail
		return nil
	}
	if err != nil {
		return err
	}
	page.Body = codeOf(body)
	return nil
}

func (v *pageRequest) readBody(id domain.MessageID, p *params.Params) (queries.Body, error) {
	selector := p.BodySelector()
	selector.Redacted = v.data.Param("reveal") != "true"
	if err := p.Err(); err != nil {
		return queries.Body{}, err
	}
	return v.queries.Body(v.ctx, v.caller, id, selector)
}

type editorPage struct {
	*queries.MessageDetail
	Text string
	// SaveAs is the media type of what the browser sends back, which is UTF-8.
	SaveAs string
}

// editableText returns a message's content, or an error if a text area cannot hold it.
func (v *pageRequest) editableText(m *queries.MessageDetail) (string, queries.Body, error) {
	body, err := v.queries.Body(v.ctx, v.caller, m.ID, queries.BodySelector{Revision: m.Revision})
	if err != nil {
		return "", body, err
	}
	text, isText := content.AsText(body.Data, body.Type)
	if !isText || strings.ContainsRune(text, 0) {
		err = domain.Errorf(domain.Conflict, "not_text", "the content is %s and no text; replace it with `waybill messages edit %s FILE`", body.Type, m.ID)
	}
	return text, body, err
}

func (v *pageRequest) editor() error {
	m, err := v.queries.Message(v.ctx, v.caller, domain.MessageID(v.pathParam("id")), queries.Moment{})
	if err != nil {
		return err
	}
	if err := v.caller.Require(domain.Operate, m.Queue); err != nil {
		return err
	}
	text, body, err := v.editableText(m)
	if err != nil {
		return err
	}
	if format := content.FormatOf(body.Type); !strings.Contains(strings.TrimSpace(text), "\n") && format == content.JSON {
		text = indented(text, format)
	}
	page := editorPage{MessageDetail: m, Text: text, SaveAs: content.TypeOfText([]byte(text), body.Type)}
	return v.show("editor", "Edit "+cmp.Or(m.Key, string(m.ID)), page)
}
