package guard

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/price"
)

func TestABudgetCountsSubagentsAndSuccessorsAndOutlivesItsEnforcer(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	first, other := l.session(time.Now()), l.session(time.Now())
	l.become(first.key, event.StateWorking)
	l.set(first.key, Settings{KeyBudget: "10"})
	first.spend("flat", 3, "")
	first.spend("flat", 4, "a1")
	other.spend("flat", 50, "")
	e := l.newEnforcer(time.Now())
	l.look(e)
	equal(t, l.journal(), "")

	next := l.session(time.Now())
	l.must(l.store.Sessions.Link(t.Context(), next.key, first.ID, event.RelationReset))
	delete(l.states, first.ID)
	l.become(next.key, event.StateWorking)
	next.spend("flat", 1, "")
	l.look(e)
	l.look(l.newEnforcer(time.Now()))
	equal(t, l.journal(), "notice budget 10 warning")

	next.spend("flat", 2, "a2")
	l.look(e)
	l.look(l.newEnforcer(time.Now()))
	equal(t, l.journal(), "notice budget 10 warning, interrupt budget 10")
	g, err := l.Get(t.Context(), next.key)
	l.must(err)
	equal(t, g.Meters[0].String(), "$10.00 of $10")

	l.become(next.key, event.StateWorking)
	l.look(e)
	l.set(next.key, Settings{KeyBudget: "20"})
	l.become(next.key, event.StateWorking)
	l.look(e)
	equal(t, l.journal(), "notice budget 10 warning, interrupt budget 10, interrupt budget 10")
}

func TestADailyBudgetCountsEverySession(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	ended, working := l.session(time.Now().Add(-time.Hour)), l.session(time.Now().Add(-time.Hour))
	ended.spend("flat", 9, "")
	working.spend("flat", 1, "")
	l.become(working.key, event.StateWorking)
	l.set(event.SessionKey{}, Settings{KeyDailyBudget: "10"})
	l.look(l.newEnforcer(time.Now()))
	equal(t, l.journal(), "interrupt daily-budget 10 on "+time.Now().Format(time.DateOnly))
}

func TestOldHistoryTriggersNothing(t *testing.T) {
	l := newLab(t, t.TempDir(), Settings{KeyOnRepeats: "steer", KeyOnStall: "steer", KeyResume: On, KeyContinue: On})
	for _, state := range []event.State{event.StateWorking, event.StateCrashed, ""} {
		s := l.session(time.Now().Add(-3 * time.Hour))
		for range 5 {
			s.write(s.bash("make", "no rule", true))
		}
		if state != "" {
			l.states[s.ID] = agent.Instance{Session: s.ID, State: state, Since: s.Now}
		}
	}
	l.look(l.newEnforcer(time.Now()))
	equal(t, l.journal(), "notice resume-on-crash unarmed")
}

func TestABreakerSteersOnceAndOnlyNotifiesByDefault(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	e := l.newEnforcer(time.Now())
	circle := func(s sessionLog) {
		l.become(s.key, event.StateWorking)
		for range 4 {
			s.write(s.bash("make", "no rule", true))
			l.look(e)
		}
	}
	circle(l.session(time.Now()))
	equal(t, l.journal(), "notice repeats")

	s := l.session(time.Now())
	l.set(s.key, Settings{KeyOnRepeats: "steer", KeyCycles: Off})
	circle(s)
	l.look(l.newEnforcer(time.Now()))
	equal(t, l.journal(), "notice repeats, steer repeats")
}

func TestArmingRefusesARuleThatCouldNotWork(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	s := l.session(time.Now())
	s.spend("home-made", 1, "")
	l.become(s.key, event.StateIdle)
	l.index()
	refused := func(changes Settings, remedy string) {
		t.Helper()
		_, err := l.Set(t.Context(), s.key, changes)
		if _, impossible := errors.AsType[*actions.Impossible](err); !impossible || !strings.Contains(err.Error(), remedy) {
			t.Errorf("%v: got %v, want a refusal with %q", changes, err, remedy)
		}
	}
	refused(Settings{KeyRotateAt: "80%"}, "context_window")
	l.unreachable = true
	refused(Settings{KeyTokenBudget: "5M"}, "--on-limit notify")
	refused(Settings{KeyOnStall: "steer"}, "would not be able to steer")

	l.set(s.key, Settings{KeyTokenBudget: "5M", KeyOnLimit: "notify"})
	refused(Settings{KeyOnLimit: "interrupt"}, "would not be able to interrupt")
	g, err := l.Get(t.Context(), s.key)
	l.must(err)
	equal(t, len(g.Own), 2)
}

func TestABudgetOnAModelWithoutAPriceHoldsWithAnEstimate(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	s := l.session(time.Now())
	s.spend("claude-next-9", 1, "")
	l.become(s.key, event.StateWorking)
	l.index()
	warnings, err := l.Set(t.Context(), s.key, Settings{KeyBudget: "0.5"})
	l.must(err)
	equal(t, fmt.Sprint(warnings), fmt.Sprint([]string{price.EstimateNotice("claude-next-9")}))
	l.look(l.newEnforcer(time.Now()))
	equal(t, l.journal(), "notice budget estimates claude-next-9")
	s.spend("claude-next-9", 6, "") // 7,000 tokens in all, at the $75 a million of Opus 4.1
	l.look(l.newEnforcer(time.Now()))
	equal(t, l.journal(), "notice budget estimates claude-next-9, interrupt budget 0.5")
}

func TestAToothlessDefaultIsToldInTheTimeline(t *testing.T) {
	l := newLab(t, t.TempDir(), Settings{KeyBudget: "5"})
	l.unreachable = true
	s := l.session(time.Now())
	l.become(s.key, event.StateWorking)
	l.look(l.newEnforcer(time.Now()))
	s.spend("flat", 6, "")
	l.look(l.newEnforcer(time.Now()))
	equal(t, l.journal(), "notice budget unarmed, notice budget 5")
}

func TestSettingsOverrideOneAnother(t *testing.T) {
	l := newLab(t, t.TempDir(), Settings{KeyBudget: "1", KeyCap: "1", KeyErrors: "9"})
	s := l.session(time.Now())
	l.set(event.SessionKey{}, Settings{KeyBudget: "2", KeyCap: "2"})
	l.set(s.key, Settings{KeyBudget: Off, KeyCap: "7"})
	l.set(s.key, Settings{KeyCap: ""})
	g, err := l.Get(t.Context(), s.key)
	l.must(err)
	equal(t, [4]int{int(g.Rules.Dollars), g.Rules.Cap, g.Rules.Errors, g.Rules.Repeats}, [4]int{0, 2, 9, 3})
	equal(t, [4]Source{g.Sources[KeyBudget], g.Sources[KeyCap], g.Sources[KeyErrors], g.Sources[KeyRepeats]},
		[4]Source{FromSession, FromAll, FromConfig, FromDefault})
}

func TestOneProcessEnforcesAndNeverAReadOnlyOne(t *testing.T) {
	l := newLab(t, t.TempDir(), Settings{KeyBudget: "1"})
	s := l.session(time.Now())
	s.spend("flat", 2, "")
	l.become(s.key, event.StateWorking)
	l.index()
	report := func(err error) { t.Error(err) }
	New(l.store, actions.New(actions.Options{Store: l.store, ReadOnly: true}), l.prices, nil).Enforce(t.Context(), report)
	equal(t, l.Enforced(), false)

	stopFirst := l.enforce()
	l.await("interrupt budget 1")
	stopSecond, stopThird := l.enforce(), l.enforce()
	equal(t, l.Enforced(), true)
	for ; ; time.Sleep(10 * time.Millisecond) {
		if found, _ := l.Find(t.Context(), nil); found[0].State == event.StateIdle {
			break
		}
	}
	stopFirst()
	l.become(s.key, event.StateWorking)
	l.await("interrupt budget 1, interrupt budget 1")
	stopSecond()
	stopThird()
	equal(t, l.journal(), "interrupt budget 1, interrupt budget 1")
	equal(t, l.Enforced(), false)
}

func TestATimeBudgetFiresWithNothingLogged(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	s := l.session(time.Now())
	l.become(s.key, event.StateWorking)
	l.set(s.key, Settings{KeyTimeBudget: "8h", KeyStall: Off})
	l.enforce()

	l.clock.Advance(7 * time.Hour)
	l.await("notice time-budget 28800 warning")
	l.clock.Advance(2 * time.Hour)
	l.await("notice time-budget 28800 warning, interrupt time-budget 28800")
}

func TestAForgottenSessionIsLetGo(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	s := l.session(time.Now())
	l.become(s.key, event.StateWorking)
	l.set(event.SessionKey{}, Settings{KeyBudget: "10"})
	s.spend("flat", 8, "")
	e := l.newEnforcer(time.Now())
	l.look(e)
	equal(t, l.journal(), "notice budget 10 warning")
	l.must(l.store.Privacy.Forget(t.Context(), []event.SessionKey{s.key}))
	l.look(e)
	equal(t, l.journal(), "")
	equal(t, len(e.watches), 0)
}

func TestASessionThatNoCommitConcernsIsJudgedOnceASecond(t *testing.T) {
	l := newLab(t, t.TempDir(), nil)
	quiet, busy := l.session(time.Now()), l.session(time.Now())
	quiet.spend("flat", 3, "")
	l.become(quiet.key, event.StateWorking)
	l.become(busy.key, event.StateWorking)
	l.set(busy.key, Settings{KeyBudget: "1"})
	snapshot, err := l.actions.Observe(t.Context())
	l.must(err)
	e, now := l.newEnforcer(time.Now()), time.Now()
	l.must(e.look(t.Context(), snapshot, now))

	l.set(quiet.key, Settings{KeyBudget: "2"})
	busy.spend("flat", 1, "")
	l.index()
	l.must(e.look(t.Context(), snapshot, now))
	equal(t, l.journal(), "interrupt budget 1")
	l.must(e.look(t.Context(), snapshot, now.Add(lookEvery)))
	equal(t, l.journal(), "interrupt budget 1, interrupt budget 2")
}
