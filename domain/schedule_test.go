package domain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/domain"
)

func TestASchedulesTicks(t *testing.T) {
	at := func(text string) domain.Time {
		parsed, err := time.Parse(time.DateTime, text)
		require.NoError(t, err)
		return domain.TimeOf(parsed)
	}
	for text, want := range map[string]string{
		"0 6 * * *":                       "2026-07-02 06:00:00",
		"CRON_TZ=Europe/Berlin 0 6 * * *": "2026-07-02 04:00:00",
		"*/15 * * * * *":                  "2026-07-01 12:00:15",
		"@monthly":                        "2026-08-01 00:00:00",
	} {
		schedule, err := domain.ParseSchedule(text)
		require.NoError(t, err)
		require.Equal(t, at(want), schedule.Next(at("2026-07-01 12:00:00")), text)
	}

	daily, err := domain.ParseSchedule("0 6 * * *")
	require.NoError(t, err)
	last := at("2026-07-01 06:00:00")
	require.Zero(t, daily.Due(last, at("2026-07-02 05:59:59")))
	require.Equal(t, at("2026-07-09 06:00:00"), daily.Due(last, at("2026-07-09 12:00:00")), "missed ticks become the latest")

	for _, text := range []string{"CRON_TZ=UTC", "CRON_TZ=", "* * *", "61 * * * *", "@every"} {
		_, err := domain.ParseSchedule(text)
		require.ErrorContains(t, err, "cron expression", text)
	}
}
