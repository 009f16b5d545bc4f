// Package calendar finds where days begin. time.Date does not do for that: where the clocks skip
// midnight it may give the evening before, and where they repeat it, the second one.
package calendar

import "time"

// Wall returns what the clock and the calendar of t's zone show at t, as a time in UTC. Days can be
// added to that safely.
func Wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// In returns the first instant at which the clocks of a zone show wall, or have passed it.
func In(zone *time.Location, wall time.Time) time.Time {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
	lastChange, nextChange := t.ZoneBounds()
	switch shown := Wall(t); {
	case shown.Before(wall):
		return nextChange
	case shown.After(wall):
		return lastChange
	case lastChange.IsZero():
		return t
	}
	_, earlierOffset := lastChange.Add(-time.Second).Zone()
	if first := wall.Add(-time.Duration(earlierOffset) * time.Second); first.Before(lastChange) {
		return first.In(zone)
	}
	return t
}

// Date returns the date of t in its zone, as midnight in UTC.
func Date(t time.Time) time.Time { return Wall(t).Truncate(24 * time.Hour) }

// DayStart returns when the day of t begins, in t's zone.
func DayStart(t time.Time) time.Time { return In(t.Location(), Date(t)) }

// NextDay returns when the day after that of t begins.
func NextDay(t time.Time) time.Time { return In(t.Location(), Date(t).AddDate(0, 0, 1)) }

// MonthStart returns when the month of t begins.
func MonthStart(t time.Time) time.Time { return In(t.Location(), Date(t).AddDate(0, 0, 1-t.Day())) }
