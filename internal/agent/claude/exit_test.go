package claude_test

import (
	"slices"
	"testing"

	"reins/internal/event"
)

func TestAnExitSaysWhetherItCutATurnShort(t *testing.T) {
	const (
		exit   = `{"type":"cost-state","sessionId":"s"}`
		done   = `{"type":"system","subtype":"turn_duration"}`
		parked = `{"type":"continued-in","sessionId":"s","continuedInSessionId":"next"}`
	)
	prompt := user(`"fix it"`, "")
	for name, c := range map[string]struct {
		records []string
		want    event.Turn
		next    []string
	}{
		"at rest":            {[]string{prompt, done, exit, exit}, event.TurnEnded, nil},
		"in a turn":          {[]string{prompt, exit, exit}, event.TurnCut, nil},
		"after an interrupt": {[]string{prompt, user(`"[Request interrupted by user]"`, ""), exit}, event.TurnEnded, nil},
		"out of turns":       {[]string{prompt, `{"type":"attachment","attachment":{"type":"max_turns_reached"}}`, exit}, event.TurnEnded, nil},
		"parked":             {[]string{prompt, exit, parked, exit}, event.TurnEnded, []string{"next"}},
		"a copy of that":     {[]string{prompt, `{"type":"continued-in","sessionId":"other","continuedInSessionId":"next"}`}, event.TurnOpen, nil},
	} {
		if _, facts := decodeAll(c.records...); facts.Turn != c.want || !slices.Equal(facts.ContinuedIn, c.next) {
			t.Errorf("%s: got %s and %q, want %s and %q", name, facts.Turn, facts.ContinuedIn, c.want, c.next)
		}
	}
}
