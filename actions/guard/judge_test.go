package guard

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"reins/actions"
	"reins/internal/event"
	"reins/internal/price"
)

// night judges a situation every second for some hours, and returns what fired when. Each action
// ends at once, with no effect but what change makes.
func night(t *testing.T, settings Settings, length time.Duration, s Situation, change func(*Situation)) string {
	t.Helper()
	rules, err := settings.Rules()
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	s.Armed, s.Since, s.Active = dusk, dusk, dusk
	for s.Now = dusk; s.Now.Sub(dusk) <= length; s.Now = s.Now.Add(time.Second) {
		if change != nil {
			change(&s)
		}
		for _, v := range rules.Judge(s) {
			s.Journal = append(s.Journal, v.entry(s))
			lines = append(lines, fmt.Sprint(v.Verb, " ", s.Now.Sub(dusk)))
		}
	}
	return strings.Join(lines, ", ")
}

var dusk = time.Date(2026, 3, 1, 20, 0, 0, 0, time.UTC)

func TestCooldownAndCap(t *testing.T) {
	circles := func(s *Situation) { s.Active, s.Trips = s.Now, []Trip{{Rule: KeyRepeats, Time: s.Now}} }
	equal(t, night(t, Settings{KeyOnRepeats: "steer", KeyCap: "2"}, time.Hour, Situation{State: event.StateWorking}, circles),
		"steer 0s, steer 5m1s, notice 10m2s")
	equal(t, night(t, Settings{KeyOnRepeats: "steer"}, time.Minute, Situation{State: event.StateIdle}, circles), "notice 0s")

	once := Situation{State: event.StateWorking, Trips: []Trip{{Rule: KeyRepeats, Time: dusk}}}
	equal(t, night(t, Settings{KeyOnRepeats: "reset", KeyCooldown: Off}, time.Minute, once, nil), "reset 0s")
}

func TestAHaltHasNoCapAndKeepsEveryOtherRuleFromWakingTheAgent(t *testing.T) {
	over := Situation{State: event.StateWorking, Spent: Spent{Elapsed: 2 * time.Hour}}
	equal(t, night(t, Settings{KeyTimeBudget: "1h", KeyCap: "1"}, 6*time.Second, over, nil), "interrupt 0s, interrupt 2s, interrupt 4s, interrupt 6s")

	over.Resumable, over.Context, over.Window = true, 99, price.Window{Tokens: 100}
	for _, over.State = range []event.State{event.StateIdle, event.StateBlocked, event.StateLimited, event.StateCrashed} {
		equal(t, night(t, Settings{KeyTimeBudget: "1h", KeyRotateAt: "80", KeyResume: On, KeyContinue: On}, time.Hour, over, nil), "notice 0s")
	}
}

func TestABudgetHaltsASubagentThatWorksBehindADialog(t *testing.T) {
	over := Situation{State: event.StateBlocked, Spent: Spent{Elapsed: 2 * time.Hour}}
	worksOn := func(s *Situation) { s.Delegated = s.Now }
	equal(t, night(t, Settings{KeyTimeBudget: "1h"}, time.Second, over, worksOn), "notice 0s, interrupt 1s")
	equal(t, night(t, Settings{KeyTimeBudget: "1h", KeyOnLimit: "stop"}, time.Second, over, worksOn), "notice 0s, stop 1s")

	over.Delegated = dusk.Add(-time.Second) // it is the subagent that asks
	equal(t, night(t, Settings{KeyTimeBudget: "1h"}, time.Minute, over, nil), "notice 0s")
}

func TestStall(t *testing.T) {
	for want, situations := range map[string][]Situation{
		"notice 10m0s": {{State: event.StateWorking}},
		"": {{State: event.StateWorking, ToolRunning: true}, {State: event.StateLimited}, {State: event.StateBlocked},
			{State: event.StateUnknown, Turn: event.TurnOpen}, {State: event.StateWorking, Awake: dusk.Add(9 * time.Minute)}},
	} {
		for _, s := range situations {
			equal(t, night(t, nil, 12*time.Minute, s, nil), want)
		}
	}
}

func TestRotation(t *testing.T) {
	for want, situations := range map[string][]Situation{
		"reset 0s":  {{Context: 80, Window: price.Window{Tokens: 100}, FirstContext: 10}},
		"notice 0s": {{Context: 90, Window: price.Window{Tokens: 100}, FirstContext: 85}},
		"": {{Context: 79, Window: price.Window{Tokens: 100}}, {Context: 99, Window: price.Window{Tokens: 100, Guessed: true}},
			{Context: 99, Window: price.Window{Tokens: 100}, Journal: []event.Entry{{Verb: event.VerbRestart, Status: event.StatusSent}}}},
	} {
		for _, s := range situations {
			s.State = event.StateWorking
			equal(t, night(t, Settings{KeyRotateAt: "80%"}, time.Minute, s, nil), want)
		}
	}
	idleSinceYesterday := func(s *Situation) { s.Active = dusk.Add(-day) }
	equal(t, night(t, Settings{KeyRotateAt: "80%"}, time.Minute, Situation{State: event.StateIdle, Context: 99, Window: price.Window{Tokens: 100}}, idleSinceYesterday), "")
}

func TestResumingBacksOff(t *testing.T) {
	crashed := Situation{State: event.StateCrashed, Resumable: true}
	equal(t, night(t, Settings{KeyResume: On}, time.Hour, crashed, nil), "resume 2s, resume 10s, resume 42s, notice 2m50s")
	equal(t, night(t, nil, time.Minute, crashed, nil), "")
	equal(t, night(t, Settings{KeyResume: On}, time.Minute, Situation{State: event.StateCrashed}, nil), "")
}

func TestCarryingOnWhenALimitLifts(t *testing.T) {
	on := Settings{KeyContinue: On}
	limited := Situation{State: event.StateLimited, LimitResets: dusk.Add(2 * time.Hour)}
	equal(t, night(t, on, 2*time.Hour+5*time.Minute, limited, nil), "steer 2h1m0s")
	equal(t, night(t, nil, 3*time.Hour, limited, nil), "")
	equal(t, night(t, on, time.Hour, Situation{State: event.StateLimited}, nil), "steer 5m0s, steer 15m0s, steer 35m0s")

	lastWeek := func(s *Situation) { s.Active, s.LimitResets = dusk.Add(-7*day), dusk.Add(-6*day) }
	equal(t, night(t, on, time.Hour, limited, lastWeek), "")
}

func TestValuesAsPeopleWriteThem(t *testing.T) {
	rules, err := Settings{KeyBudget: "$2.50", KeyTokenBudget: "1.5M", KeyTimeBudget: "1d12h", KeyRotateAt: "0.8"}.Rules()
	if err != nil || rules.Dollars != 2.5 || rules.Tokens != 1_500_000 || rules.Time != 36*time.Hour || rules.RotateAt != 0.8 {
		t.Errorf("got %+v, %v", rules, err)
	}
	equal(t, fmt.Sprint(rules.Meters(Spent{Cost: price.Cost{USD: 0.981}, Tokens: 1200, Elapsed: time.Hour})),
		"[$0.98 of $2.50 1.2k of 1.5M tokens 1h00m of 36h]")

	for key, values := range map[Key][]string{
		KeyBudget: {"0", "-1", "NaN", "Inf", "lots"}, KeyTokenBudget: {"0.5", "5x", "1e30"}, KeyTimeBudget: {"8", "-1h", "0s", "d"},
		KeyRotateAt: {"0%", "100%", "180", "1"}, KeyRepeats: {"1", "2.5", "51"}, KeyOnStall: {"stop", "off"}, KeyResume: {"yes"}, "budgit": {"5"},
	} {
		for _, value := range values {
			if err := (Settings{key: value}).Validate(); !errors.Is(err, actions.ErrInvalid) || !strings.Contains(err.Error(), string(key)) {
				t.Errorf("%s %s: got %v", key, value, err)
			}
		}
	}
}
