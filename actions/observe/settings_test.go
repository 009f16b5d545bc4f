package observe

import (
	"testing"

	"reins/internal/event"
)

func TestTheLaterOfScreenAndLogGivesTheMode(t *testing.T) {
	mode := func(name string) event.Settings { return event.Settings{Mode: name} }
	for _, c := range []struct {
		name         string
		seen         Shown
		logged, want string
		stale        bool
	}{
		{"a switch with no prompt after it", Shown{mode("plan"), mode("auto"), 2}, "auto", "plan", false},
		{"a prompt since the screen", Shown{mode("auto"), mode("plan"), 1}, "plan", "plan", true},
		{"a switch that is logged on exit", Shown{mode("auto"), mode("auto"), 2}, "plan", "plan", false},
		{"a log without modes", Shown{mode("yolo"), mode(""), 1}, "", "yolo", true},
		{"a name that the screen respells", Shown{mode("review"), mode("Review"), 2}, "Review", "Review", false},
	} {
		got := c.seen.Predecessor(event.Session{Prompts: 2, Facts: event.Facts{Settings: mode(c.logged)}})
		if got.Mode != c.want || got.Stale != c.stale {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}
