package store

import "time"

// Period is a span of the calendar to count by.
type Period string

// The periods.
const (
	PeriodHour  Period = "hour"
	PeriodDay   Period = "day"
	PeriodMonth Period = "month"
)

// Periods lists the periods.
func Periods() []Period { return []Period{PeriodHour, PeriodDay, PeriodMonth} }

// Key names the period that holds t, in t's own zone. Keys sort as their periods do.
func (p Period) Key(t time.Time) string {
	switch p {
	case PeriodHour:
		return t.Format("2006-01-02T15")
	case PeriodMonth:
		return t.Format("2006-01")
	default:
		return t.Format(time.DateOnly)
	}
}
