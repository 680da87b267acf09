package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/waybill/waybill/cmd/waybill/client"
	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/queries"
)

var messageFilters = []string{
	queueParam, "type: only these types", "state: only these states: Queued, Processed, Failed, Canceled", "key: only this key",
	"company: only this company", "stage: only these stages", "error: only this error, or its group", sinceParam, untilParam,
	"updated_since: only those changed from this time on", "trashed: the trash, and nothing else?", "q: any of these words, and all that are in double quotes",
}

func (r *remote) messagesCommand() *cobra.Command {
	return group("messages", "List, inspect and act on messages",
		list(r, "list", "List messages, newest first", "/messages", []any{"ID", "QUEUE", "TYPE", "KEY", "STATE", "STAGE", "ATTEMPTS", "UPDATED", "WHY"},
			func(m *queries.Message) []any {
				return []any{m.ID, m.Queue, m.Type, brief(m.Key), m.State, stageOf(m), m.Attempts, m.UpdatedAt, brief(why(m))}
			}, append(messageFilters, orderParam)...),
		get(r, "show ID", "Show a message, and why it waits", "/messages/{}", showMessage, asOfParam),
		get(r, "log ID", "Show every step of a message's way", "/messages/{}/log", showLog, asOfParam, "limit: the most steps, up to 1000 (default 50)", "cursor: where the page before ended"),
		r.download("content ID", "Print a message's content", "/messages/{}/content", "body: original, transformed, result, reply, signature or receipt",
			"address: whose reply", "revision: an earlier revision, from 1", asOfParam),
		verb(r, "process ID", "Give a message one attempt now", "/messages/{}/process", showMessage),
		verb(r, "cancel ID", "Give a message up, which frees its key", "/messages/{}/cancel", showMessage),
		verb(r, "queue ID", "Give a Failed or Canceled message fresh attempts", "/messages/{}/queue", showMessage),
		r.editCommand(),
		r.replayMessageCommand(),
		verb(r, "trash ID", "Hide a finished message", "/messages/{}/trash", showMessage),
		verb(r, "restore ID", "Take a message out of the trash", "/messages/{}/restore", showMessage),
		list(r, "failures", "Group the Failed messages by their error", "/failures", []any{"COUNT", "GROUP", "LATEST", "ERROR"},
			func(f *queries.Failure) []any { return []any{f.Count, f.Group, f.LatestMessage, brief(f.Error)} }, messageFilters...),
		r.bulkCommand(),
	)
}

// stageOf is empty for a message that has passed all its stages.
func stageOf(m *queries.Message) domain.Stage {
	if m.State == domain.Processed {
		return ""
	}
	return m.Stage
}

// why says what a message waits for, and its error.
func why(m *queries.Message) string {
	if m.Waiting == nil {
		return m.Error
	}
	text := waiting(m.Waiting)
	if m.Error != "" {
		text += ": " + m.Error
	}
	return text
}

func waiting(w *queries.Waiting) string {
	text := string(w.Reason)
	if w.BlockedBy != nil {
		text += " by " + string(*w.BlockedBy)
	}
	if w.Until != 0 {
		text += " until " + cellText(w.Until)
	}
	return text
}

func showMessage(m queries.MessageDetail) {
	t := newTable()
	t.field("ID", m.ID)
	t.field("State", m.State)
	if m.Waiting != nil {
		t.field("Waiting", waiting(m.Waiting))
	}
	t.field("Stage", stageOf(&m.Message))
	t.field("Error", m.Error)
	if m.OvertakenBy != "" {
		t.field("Overtaken by", m.OvertakenBy+", a later message of its key that is already Processed")
	}
	t.field("Queue", m.Queue)
	t.field("Type", strings.TrimSpace(m.Type+" "+m.Version))
	t.field("Key", m.Key)
	t.field("Attempts", m.Attempts)
	t.field("Content", fmt.Sprintf("%s, %s, revision %d", m.ContentType, count(m.ContentSize, "byte"), m.Revision))
	if string(m.Result) != "null" {
		t.field("Result", brief(string(m.Result)))
	}
	t.field("Publisher", m.Publisher)
	t.field("Source", party(m.Source))
	t.field("Destination", party(m.Destination))
	t.field("Created", m.CreatedAt)
	t.field("Updated", m.UpdatedAt)
	t.field("Expires", m.ExpiresAt)
	if m.UnitSize > 0 {
		t.field("Unit", fmt.Sprintf("%d messages of transaction %s share one outcome", m.UnitSize, m.TransactionID))
	}
	t.field("Trashed", m.TrashedAt)
	t.field("Replaces", m.Replaces)
	t.field("Replaced by", m.ReplacedBy)
	t.field("Signed by", m.SignedBy)
	t.field("Edited by", m.EditedBy)
	if m.ParentID != "" {
		t.field("Follows", fmt.Sprintf("%s (%s)", m.ParentID, m.Relation))
	}
	t.field("Follow-ups", words(m.FollowUps))
	for _, l := range m.Addresses {
		t.field("Address "+l.Address, describeLine(&l))
	}
	for _, d := range m.Deliveries {
		t.field("Delivery", fmt.Sprintf("%s %s %s", d.ID, d.State, brief(d.Error)))
	}
	t.field("Actions", words(m.Actions))
	t.flush()
}

func describeLine(l *queries.Line) string {
	text := fmt.Sprintf("%s, %s from %s to %s, %d of %s", l.State, l.Role, l.Sender, l.Receiver, l.Attempts, count(l.MaxAttempts, "attempt"))
	if l.SentAt != 0 {
		text += ", sent " + cellText(l.SentAt)
	} else if l.ExpiresAt != 0 {
		text += ", expires " + cellText(l.ExpiresAt)
	}
	if l.Error != "" {
		text += ": " + brief(l.Error)
	}
	return text
}

func party(p queries.Party) string {
	return strings.Join(strings.Fields(p.Company+" "+p.Site+" "+p.Warehouse+" "+p.Workload), " ")
}

func showLog(log queries.List[queries.LogEntry]) {
	for _, e := range log.Items {
		line := fmt.Sprintf("%s  #%d  %-19s %-9s by %s", cellText(e.Time), e.Position, e.Event, e.State, e.Actor)
		if e.Address != "" {
			line += ", to " + e.Address + ": " + e.Result
		}
		if e.Attempt > 0 {
			line += fmt.Sprintf(", %s attempt %d, %d ms, bundle %s", e.Stage, e.Attempt, e.DurationMS, e.BundleID)
		}
		if e.Reason != "" {
			line += ", because: " + e.Reason
		}
		fmt.Println(safe(line))
		for text := range strings.Lines(safeLines(strings.TrimSpace(e.Infolog))) {
			fmt.Println("    " + strings.TrimSuffix(text, "\n"))
		}
	}
	if log.Next != nil {
		fmt.Fprintf(os.Stderr, "There are more: add --cursor %s\n", safe(*log.Next))
	}
}

func (r *remote) editCommand() *cobra.Command {
	var query func() url.Values
	var contentType string
	cmd := command("edit ID FILE|-", "Correct the content of a Failed or Canceled message", func(cmd *cobra.Command, args []string) error {
		content, err := readInput(args[1])
		if err != nil {
			return err
		}
		return call(cmd, r, client.Request{
			Method: http.MethodPut, Path: route("/messages/{}/content", args[:1]), Query: query(),
			Header: http.Header{"Content-Type": {contentType}}, Body: content,
		}, showMessage)
	})
	query = parameters(cmd, "resend: cancel it and send the content as a new message, which may have another key?", "reason: why, for the audit log")
	cmd.Flags().StringVar(&contentType, "content-type", "", "the content's media type (default: detected)")
	return cmd
}

func openInput(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name a file", name)
	}
	return os.Open(name)
}

func readInput(name string) ([]byte, error) {
	file, err := openInput(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
