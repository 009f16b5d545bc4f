package circles

import (
	"strconv"
	"strings"
	"testing"

	"reins/internal/testrun"
)

func TestWhatIsTheSameFailure(t *testing.T) {
	const jest = "\nTests:       1 failed, 2 passed, 3 total"
	// # stands for the number of the round.
	for printed, want := range map[string]int{
		"  ● adds numbers\n    Received: #" + jest:        4,
		"  ● test #\n    expect(received).toBe(1)" + jest: 0,
		"  1) case # works:\n  Error: boom\n  1 failing":  0,
		"FAILED test_#.py::test_case - assert 1":          0,
		"--- FAIL: TestRefund (0.0#s)":                    4,
		"2026-12-30T10:0#:11Z Error: connection refused":  4,
		"a.go:1#:2: undefined: ledger":                    4,
		"Error: the request failed with the status 50#":   0,
	} {
		var tracker Tracker
		var last Circle
		for round := range 4 {
			text := strings.ReplaceAll(printed, "#", strconv.Itoa(round))
			last = tracker.Ran(round+1, "check", text, true, testrun.Read(text))
			tracker.Edited()
		}
		if last.Times != want {
			t.Errorf("%q came %d times, want %d", printed, last.Times, want)
		}
	}
}

func TestOnlyAPromptThatSaysSomethingStartsTheCountAgain(t *testing.T) {
	for prompt, want := range map[string]int{"continue": 2, "OK, please keep going.": 2, "Continue with the parser": 0, "Try the other API": 0} {
		var tracker Tracker
		fail := func() Circle { return tracker.Ran(1, "go test", "--- FAIL: TestRefund", true, testrun.Summary{}) }
		fail()
		tracker.Prompted(prompt)
		tracker.Edited()
		if got := fail().Times; got != want {
			t.Errorf("after %q it came %d times, want %d", prompt, got, want)
		}
	}
}
