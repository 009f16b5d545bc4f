package query

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func wantSpan(t *testing.T, value string, now time.Time, want string) {
	t.Helper()
	const layout = "2006-01-02T15:04-07"
	start, end, err := ParseTime(value, now)
	got := start.Format(layout)
	if !end.Equal(start) {
		got += " " + end.Format(layout)
	}
	if err != nil || got != want {
		t.Errorf("%s is %s (%v), want %s", value, got, err, want)
	}
}

func TestAgesAndNamesOfDays(t *testing.T) {
	for value, want := range map[string]string{ // now is a Saturday
		"3m":            "2026-03-14T14:57+02",
		"1.5h":          "2026-03-14T13:30+02",
		"1d12h":         "2026-03-13T03:00+02",
		"3mo":           "2025-12-14T15:00+02",
		"2 Weeks ago":   "2026-02-28T15:00+02",
		"1y":            "2025-03-14T15:00+02",
		"Monday":        "2026-03-09T00:00+02 2026-03-10T00:00+02",
		"sat":           "2026-03-14T00:00+02 2026-03-15T00:00+02",
		"last-saturday": "2026-03-07T00:00+02 2026-03-08T00:00+02",
		"yesterday":     "2026-03-13T00:00+02 2026-03-14T00:00+02",
		"december":      "2025-12-01T00:00+02 2026-01-01T00:00+02",
		"2026-02":       "2026-02-01T00:00+02 2026-03-01T00:00+02",
		"2025":          "2025-01-01T00:00+02 2026-01-01T00:00+02",
		"2026/3/4":      "2026-03-04T00:00+02 2026-03-05T00:00+02",
	} {
		wantSpan(t, value, now, want)
	}
	wantSpan(t, "1mo", now.AddDate(0, 0, 17), "2026-02-28T15:00+02")
	for _, value := range []string{"", "ago", "3M", "90", "3650", "-2d", "2026-02-30", "999999999d", "month", "ma"} {
		if start, _, err := ParseTime(value, now); err == nil {
			t.Errorf("%q was taken for %s", value, start)
		}
	}
}

func TestADayWhoseMidnightIsSkippedOrRepeated(t *testing.T) {
	for _, c := range []struct{ zone, day, want string }{
		{"America/Santiago", "2026-09-05", "2026-09-05T00:00-04 2026-09-06T01:00-03"},
		{"America/Santiago", "2026-09-06", "2026-09-06T01:00-03 2026-09-07T00:00-03"},
		{"America/Santiago", "2026-04-05", "2026-04-05T00:00-04 2026-04-06T00:00-04"},
		{"Asia/Beirut", "2026-03-29", "2026-03-29T01:00+03 2026-03-30T00:00+03"},
		{"America/Havana", "2026-11-01", "2026-11-01T00:00-04 2026-11-02T00:00-05"},
		{"Asia/Amman", "2021-10-29", "2021-10-29T00:00+03 2021-10-30T00:00+02"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		wantSpan(t, c.day, now.In(zone), c.want)
		_, end, _ := ParseTime(c.day, now.In(zone))
		wantSpan(t, "yesterday", end.Add(30*time.Minute), c.want)
	}
}
