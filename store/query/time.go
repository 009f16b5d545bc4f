package query

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"reins/internal/calendar"
	"reins/internal/human"
)

// ParseTime reads an age, a date, a month, a year, a time, or the name of a day or a month, in the
// zone of now. A day, a month and a year have a start and an end; for an instant they are the same.
func ParseTime(value string, now time.Time) (start, end time.Time, err error) {
	if instant, err := time.Parse(time.RFC3339, value); err == nil {
		return instant, instant, nil
	}
	if first, next, ok := parseCalendar(value, calendar.Date(now)); ok {
		return calendar.In(now.Location(), first), calendar.In(now.Location(), next), nil
	}
	if age, ok := ParseAge(value); ok {
		return age.Before(now), age.Before(now), nil
	}
	return start, end, fmt.Errorf("%.50q is neither a date (2026-03-14, 2026-03, yesterday, monday) nor an age (30m, 2h, 7d, 3w, 6mo, 1y)%s",
		value, human.DidYouMean(value, namedDates()))
}

func namedDates() []string {
	return strings.Fields(`today yesterday monday tuesday wednesday thursday friday saturday sunday
		january february march april may june july august september october november december`)
}

// parseCalendar works on dates and times with no zone: see calendar.Wall.
func parseCalendar(value string, today time.Time) (first, next time.Time, ok bool) {
	for _, form := range []struct {
		layout              string
		years, months, days int
	}{
		{"2006-1-2", 0, 0, 1}, {"2006/1/2", 0, 0, 1}, {"2006-1", 0, 1, 0}, {"2006/1", 0, 1, 0}, {"2006", 1, 0, 0},
		{layout: "2006-1-2T15:04:05"}, {layout: "2006-1-2T15:04"}, {layout: "2006-1-2 15:04:05"}, {layout: "2006-1-2 15:04"},
	} {
		first, err := time.Parse(form.layout, value)
		// Four digits that are no recent year are a number whose unit was forgotten.
		if err == nil && (form.years == 0 || 2000 <= first.Year() && first.Year() <= today.Year()) {
			return first, first.AddDate(form.years, form.months, form.days), true
		}
	}
	name := strings.ToLower(value)
	// The name of a day or a month means the latest one, which may be this one unless "last" is said.
	earliest := 0
	if rest, found := strings.CutPrefix(name, "last"); found {
		name, earliest = strings.TrimLeft(rest, " -_"), 1
	}
	named := func(full string) bool { return len(name) >= 3 && strings.HasPrefix(strings.ToLower(full), name) }
	for back := earliest; back < earliest+12; back++ {
		day, month := today.AddDate(0, 0, -back), today.AddDate(0, 0, 1-today.Day()).AddDate(0, -back, 0)
		switch {
		case name == "today" && back == 0, name == "yesterday" && back == 1, named(day.Weekday().String()):
			return day, day.AddDate(0, 0, 1), true
		case named(month.Month().String()):
			return month, month.AddDate(0, 1, 0), true
		}
	}
	return first, next, false
}

// Age is a length of time as the operator gave it. Months are the calendar's.
type Age struct {
	months int
	length time.Duration
	words  string
}

// String spells the age out, as in "3 minutes".
func (a Age) String() string { return a.words }

// Before returns the time that lies this long before now.
func (a Age) Before(now time.Time) time.Time {
	if a.months > 0 {
		wall := calendar.Wall(now)
		then := wall.AddDate(0, -a.months, 0)
		if then.Day() != wall.Day() { // that month is too short, and AddDate ran into the next
			then = then.AddDate(0, 0, -then.Day())
		}
		now = calendar.In(now.Location(), then)
	}
	return now.Add(-a.length)
}

type ageUnit struct {
	name   string
	short  []string
	months int
	length time.Duration
}

func ageUnits() []ageUnit {
	const day = 24 * time.Hour
	return []ageUnit{
		{"year", []string{"y", "yr", "yrs"}, 12, 0},
		{"month", []string{"mo", "mos", "mon", "mth", "mths"}, 1, 0},
		{"week", []string{"w", "wk", "wks"}, 0, 7 * day},
		{"day", []string{"d"}, 0, day},
		{"hour", []string{"h", "hr", "hrs"}, 0, time.Hour},
		{"minute", []string{"m", "min", "mins"}, 0, time.Minute},
		{"second", []string{"s", "sec", "secs"}, 0, time.Second},
	}
}

var agePart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{1,9})[ ._-]?([A-Za-z]+)[ ._-]?`) })

// ParseAge reads "90d", "3 months", "1h30m" and "2-weeks-ago". It refuses "3M", which may be minutes or months.
func ParseAge(value string) (age Age, ok bool) {
	const longestYears = 200
	var words []string
	var years float64
	units := ageUnits()
	for rest := strings.TrimSuffix(value, "ago"); rest != ""; {
		part, unit := agePart().FindStringSubmatch(rest), -1
		if part != nil && part[2] != "M" {
			typed := strings.ToLower(part[2])
			unit = slices.IndexFunc(units, func(u ageUnit) bool {
				return strings.TrimSuffix(typed, "s") == u.name || slices.Contains(u.short, typed)
			})
		}
		if unit < 0 { // Go's own form also has fractions and milliseconds
			length, err := time.ParseDuration(value)
			return Age{length: length, words: length.String()}, err == nil && length > 0
		}
		count, _ := strconv.Atoi(part[1])
		u := units[unit]
		years += float64(count) * (float64(u.months)/12 + u.length.Hours()/24/365)
		age.months, age.length = age.months+count*u.months, age.length+time.Duration(count)*u.length
		words, rest = append(words, human.Plural(count, u.name)), rest[len(part[0]):]
	}
	age.words = strings.Join(words, " ")
	return age, len(words) > 0 && years <= longestYears
}
