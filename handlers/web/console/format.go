package console

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/domain/textutil"
)

// number groups the digits of a whole number.
func number(n any) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n any, noun string) string {
	if text := number(n); text != "1" {
		return text + " " + noun + "s"
	}
	return "1 " + noun
}

func formatDuration(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", int(d.Seconds()))
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", int(d.Minutes()))
	case d < 2*domain.Day:
		return fmt.Sprintf("%d h", int(d.Hours()))
	}
	return fmt.Sprintf("%d days", d/domain.Day)
}

func formatSeconds(seconds float64) string {
	return formatDuration(time.Duration(seconds * float64(time.Second)))
}

func ago(t domain.Time) string {
	switch d := time.Since(t.Std()); {
	case d < -time.Second:
		return "in " + formatDuration(-d)
	case d < time.Minute:
		return "just now"
	default:
		return formatDuration(d) + " ago"
	}
}

func size(bytes int) string {
	switch {
	case bytes < 1<<10:
		return count(bytes, "byte")
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}

// textsOf returns the items of a slice of any type.
func textsOf(slice any) (items []string) {
	for _, item := range reflect.ValueOf(slice).Seq2() {
		items = append(items, fmt.Sprint(item))
	}
	return items
}

func joined(slice any) string { return strings.Join(textsOf(slice), ", ") }

// around returns the text before and after a time that it names, or else only the whole text.
func around(text string, t domain.Time) []string {
	if t == 0 {
		return []string{text}
	}
	return strings.SplitN(text, t.String(), 2)
}

// lineEnd names how a text's lines end, which a text area forgets.
func lineEnd(text string) string {
	switch {
	case strings.Contains(text, "\r\n"):
		return "crlf"
	case strings.Contains(text, "\r") && !strings.Contains(text, "\n"):
		return "cr"
	}
	return "lf"
}

func capitalized(text string) string {
	first, width := utf8.DecodeRuneInString(text)
	if width == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[width:]
}

// sentence capitalizes an error's detail, and ends it with a full stop. An actor's name keeps its spelling.
func sentence(text string) string {
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, ":@_") {
		text = capitalized(text)
	}
	if strings.HasSuffix(text, "?") || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}

// brief keeps a long text from filling a list.
func brief(text string) string {
	const maxLength = 240
	if len(text) > maxLength {
		return textutil.Truncate(text, maxLength) + "…"
	}
	return text
}

var tones = map[string]string{
	"processed": "good", "delivered": "good", "sent": "good", "active": "good", "alive": "good", "finished": "good", "handled": "good", "transformed": "good",
	"failed": "bad", "disabled": "bad", "lost": "bad", "abandoned": "bad", "expired": "bad",
	"failing": "warn", "paused": "warn", "deferred": "warn",
	"queued": "busy", "pending": "busy", "running": "busy", "waiting": "busy",
}

// tone names the colour of a state of any kind.
func tone(state any) string { return cmp.Or(tones[strings.ToLower(fmt.Sprint(state))], "plain") }

var eventLabels = map[string]string{
	"message.queued": "Accepted", "message.retrying": "Failed, to be tried again", "message.deferred": "Put off",
	"message.requeued": "Queued again", "message.forced": "Started by hand", "message.transmitted": "Sent on",
	"message.trashed": "Moved to the trash", "message.abandoned": "Interrupted",
	"message.handed_off": "Handed off", "message.extended": "Deadline extended", "message.offered": "Offered to workers",
}

func eventLabel(event string) string {
	return cmp.Or(eventLabels[event], capitalized(strings.TrimPrefix(event, "message.")))
}

var waitLabels = map[domain.WaitReason]string{
	domain.WaitReady: "Ready to run", domain.WaitRunning: "Running now", domain.WaitRetry: "Waits for its next attempt",
	domain.WaitBlocked: "Blocked by an earlier message", domain.WaitScheduled: "Scheduled for later", domain.WaitPaused: "Its queue is paused",
	domain.WaitHandlerDown: "Its handler or address is down", domain.WaitNoHandler: "No handler on this node",
	domain.WaitOut: "Out for processing", domain.WaitSnoozed: "Snoozed", domain.WaitNoWorker: "No worker asks for it",
}

func waitLabel(reason domain.WaitReason) string { return cmp.Or(waitLabels[reason], string(reason)) }
