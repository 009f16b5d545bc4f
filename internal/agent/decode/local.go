package decode

import "time"

// LocalTime reads a time that names no zone as this machine's. It also returns how far that put the
// clock ahead of UTC, for event.Event.AssumedOffset. The time is zero if the text does not fit.
func LocalTime(layout, text string) (time.Time, time.Duration) {
	local, err := time.ParseInLocation(layout, text, time.Local)
	if err != nil {
		return time.Time{}, 0
	}
	// Not the zone's own offset, which is wrong for an hour that summer time skips.
	written, _ := time.Parse(layout, text)
	return local.UTC(), written.Sub(local)
}
