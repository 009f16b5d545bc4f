package text

import (
	"errors"
	"strings"
	"testing"
	"time"

	"reins/internal/agent"
)

func TestRecognisesTextAndNothingElse(t *testing.T) {
	for head, want := range map[string]bool{
		"":                              true,
		"one line":                      true,
		"\x1b[31mred\x1b[0m\a\b\r\n":    true,
		"caf\xe9\n":                     true,
		"before\n\x00\x00\x00after\n":   true,
		strings.Repeat("\x00", 512):     false,
		"\x7fELF\x02\x01\x01\x00\x00":   false,
		"\x89PNG\r\n\x1a\n\x00\x00\x00": false,
		"SQLite format 3\x00\x10\x00":   false,
	} {
		if got := (source{}).Recognises("log", []byte(head)); got != want {
			t.Errorf("Recognises(%.20q) = %v, want %v", head, got, want)
		}
	}
}

func TestDoesNotClaimHalfAHeader(t *testing.T) {
	for _, head := range []string{"", "\n", `{"type":"session_meta","pay`, "{\n  \"sessionId\": \"a\",\n"} {
		if _, err := (source{}).Describe("/log", []byte(head)); !errors.Is(err, agent.ErrNotYet) {
			t.Errorf("Describe(%q) = %v, want it to wait", head, err)
		}
	}
}

func TestLeadingTime(t *testing.T) {
	utc := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for line, want := range map[string]time.Time{
		"2026-03-01T10:00:00Z: up":         utc,
		"2026-03-01T11:00:00+0100 up":      utc,
		"2026-03-01 05:00:00 -0500 up":     utc,
		"[2026-03-01 10:00:00,250 UTC] up": utc.Add(250 * time.Millisecond),
		"2026/03/01 10:00:00 - up":         time.Date(2026, 3, 1, 10, 0, 0, 0, time.Local),
		"01/03/2026 10:00:00 up":           {},
		"2026-13-01 10:00:00 up":           {},
	} {
		if got, _ := leadingTime(line); !got.Equal(want) {
			t.Errorf("leadingTime(%q) = %v, want %v", line, got, want)
		}
	}
}
