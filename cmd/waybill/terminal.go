package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/waybill/waybill/domain"
)

// safe shows the characters that a terminal would obey, so that users' text stays text.
func safe(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// safeLines is safe, but keeps line breaks and tabs.
func safeLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = safe(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

// table prints aligned columns.
type table struct{ out *tabwriter.Writer }

func newTable(header ...any) *table {
	t := &table{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	if len(header) > 0 {
		t.row(header...)
	}
	return t
}

func (t *table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = safe(cellText(cell))
	}
	fmt.Fprintln(t.out, strings.Join(texts, "\t"))
}

// field prints a name and its value, if it has one.
func (t *table) field(name string, value any) {
	if text := cellText(value); text != "" {
		t.row(name, text)
	}
}

func (t *table) flush() { _ = t.out.Flush() } // a closed pipe ends the process by itself

func cellText(cell any) string {
	switch value := cell.(type) {
	case domain.Time:
		if value == 0 {
			return ""
		}
		return value.Std().Format(time.RFC3339)
	case *domain.MessageID:
		if value == nil {
			return ""
		}
		return string(*value)
	case []string:
		return strings.Join(value, ", ")
	}
	return fmt.Sprint(cell)
}

// brief keeps a long text from pushing a table off the screen.
func brief(text string) string {
	const most = 80
	if text = strings.Join(strings.Fields(text), " "); len(text) > most {
		return domain.Truncate(text, most) + "…"
	}
	return text
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	} else if stem, endsInY := strings.CutSuffix(noun, "ry"); endsInY {
		return fmt.Sprintf("%d %sries", n, stem)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func words[T ~string](values []T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}
