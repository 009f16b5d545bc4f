package human

import "testing"

func TestClosest(t *testing.T) {
	known := []string{"steer", "stop", "start", "search", "sessions", "max-iterations", "max-stalled", "budget", "daily-budget", "run", "runs"}
	for typed, want := range map[string]string{
		"stere": "steer", "serach": "search", "sesions": "sessions", "session": "sessions", "STOP": "stop", "budgte": "budget", "rnu": "run",
		"max_iterations": "max-iterations", "iterations": "max-iterations", "daily": "daily-budget", "sess": "sessions",
		"max": "", "s": "", "": "", "deploy": "", "ls": "",
	} {
		if got, found := Closest(typed, known); got != want || found != (want != "") {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
