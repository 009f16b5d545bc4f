// Package human writes numbers, times and paths the short way that people read them.
package human

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Count gives 950, 1.2k, 167k, 3.4M.
func Count(n int64) string { return scaled(n, "", "k", "M", "B") }

// Bytes gives 950 B, 1.2 kB, 167 MB.
func Bytes(n int64) string { return scaled(n, " B", " kB", " MB", " GB", " TB") }

func scaled(n int64, units ...string) string {
	value := float64(n)
	for ; value >= 999.5 && len(units) > 1; units = units[1:] {
		value /= 1000
	}
	if n < 1000 || value >= 9.95 {
		return fmt.Sprintf("%.0f%s", value, units[0])
	}
	return fmt.Sprintf("%.1f%s", value, units[0])
}

// Duration gives 4.2s, 42s, 3m12s, 3h12m, 21d4h.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	d = max(d, 0)
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
}

// Age gives only the largest unit: 42s, 3m, 3h, 21d.
func Age(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	}
	text := Duration(d)
	return text[:strings.IndexAny(text, "mhd")+1]
}

// Plural gives "1 file" and "2 files".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Path writes the home directory as a tilde.
func Path(path, home string) string {
	if rest, found := strings.CutPrefix(path, home); found && len(home) > 1 && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return path
}

// ShortID returns enough of a session's id to type: the first group of a random UUID, and all of
// any other, since ids that start with a time differ only further on.
func ShortID(id string) string {
	const uuidLength, version = 36, 14
	if len(id) == uuidLength && id[8] == '-' && id[version] == '4' {
		return id[:8]
	}
	return id
}
