package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/queries"
)

func TestFormatting(t *testing.T) {
	for _, tc := range [][2]string{
		{"1,234,567", number(1234567)},
		{"1 key", count(1, "key")},
		{"1,000 keys", count(1000, "key")},
		{"59 s", formatSeconds(59.9)},
		{"119 min", formatDuration(119 * time.Minute)},
		{"47 h", formatDuration(47 * time.Hour)},
		{"2 days", formatDuration(48 * time.Hour)},
		{"3 days ago", ago(domain.TimeOf(time.Now().Add(-80 * time.Hour)))},
		{"in 3 days", ago(domain.TimeOf(time.Now().Add(80 * time.Hour)))},
		{"1,023 bytes", size(1023)},
		{"1.5 KiB", size(1536)},
		{"2.0 MiB", size(2 << 20)},
		{"It failed.", sentence("it failed")},
		{"token:ops may not; did you?", sentence("token:ops may not; did you?")},
		{strings.Repeat("x", 240) + "…", brief(strings.Repeat("x", 241))},
		{"crlf cr lf lf", strings.Join([]string{lineEnd("a\r\nb"), lineEnd("a\rb"), lineEnd("a\nb\r"), lineEnd("a")}, " ")},
		{"bad", tone(domain.Failed)},
		{"Accepted", eventLabel("message.queued")},
		{"Edited", eventLabel("message.edited")},
	} {
		assert.Equal(t, tc[0], tc[1])
	}
}

func TestSafeNextPath(t *testing.T) {
	assert.Equal(t, "/messages?key=A", safeNextPath("/messages?key=A"))
	for _, next := range []string{"", "messages", "//example.com", "https://example.com/", `/\example.com`, "/a/../..", "/./a", "/sign-out", "/%zz"} {
		assert.Equal(t, "/", safeNextPath(next), next)
	}
}

func TestChartsFitTheTimeThatHasTraffic(t *testing.T) {
	for age, want := range map[time.Duration]string{
		0: "5 × minute", 20 * time.Minute: "21 × minute", 3 * time.Hour: "37 × 5 minutes", 20 * time.Hour: "41 × 30 minutes",
		3 * domain.Day: "25 × 3 hours", 20 * domain.Day: "41 × 12 hours", 40 * domain.Day: "60 × 12 hours",
	} {
		fitted, traffic, err := fitTraffic(func(p period) ([]queries.Traffic, error) {
			steps := make([]queries.Traffic, p.steps)
			if at := p.steps - 1 - int(age/p.step); at >= 0 {
				steps[at].Accepted = 1
			}
			return steps, nil
		})
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(len(traffic), " × ", fitted.StepName), age)
	}
}

func TestChartScalesToARoundTopAndShowsSmallValues(t *testing.T) {
	traffic := []queries.Traffic{{Processed: 1, Accepted: 150}, {Processed: 100}}
	c := newChart("", "", "", "", traffic, func(t queries.Traffic) [2]int64 { return [2]int64{t.Processed, t.Accepted} })
	assert.EqualValues(t, 200, c.Top)
	assert.Equal(t, [2]series{{Total: 101}, {Total: 150}}, c.Series)
	assert.Equal(t, [][2]float64{{2, 75}, {50, 0}}, [][2]float64{c.Bars[0].Heights, c.Bars[1].Heights})
}
