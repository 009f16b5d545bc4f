package guard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/price"
)

// freshFor is how old an event may be and still call for a response. Anything older is history.
const freshFor = 2 * time.Minute

// Situation is all that the rules know of a session at one moment.
type Situation struct {
	Now     time.Time
	Session event.SessionKey
	// State has held since Since.
	State event.State
	Since time.Time
	// SetAt is when the operator last changed the rules, if ever. Armed is that, or else when
	// enforcement began.
	SetAt, Armed time.Time
	// Active is the last event of the session or its subagents, and Awake since when reins has
	// been looking without a break, such as the machine's sleep.
	Active, Awake time.Time
	// Delegated is the last event of a subagent that is in the middle of its turn.
	Delegated   time.Time
	Turn        event.Turn
	ToolRunning bool
	LimitResets time.Time

	Spent   Spent
	Context int64
	Window  price.Window
	// FirstContext is the context of the first model call, in a session that a reset began.
	FirstContext int64
	// Trips holds the breakers' latest findings.
	Trips []Trip
	// Resumable says that the session was seen alive, in a place that it can be resumed in.
	Resumable bool
	// Journal is that of the session and its predecessors, oldest first. It is the rules' only
	// memory, so a response and the memory of it are written at once.
	Journal []event.Entry
}

// Verdict is a response that a rule calls for.
type Verdict struct {
	Rule Key
	Verb event.Verb
	// Text is the notice, or what the agent is told.
	Text string
	// Label is the same each time that one rule fires for one cause, and Finding is what it saw.
	Label, Finding string
}

// Evidence is what the journal keeps of the verdict's grounds.
func (v Verdict) Evidence() string { return v.Label + ": " + v.Finding }

// entry is the verdict as the journal would hold it.
func (v Verdict) entry(s Situation) event.Entry {
	return event.Entry{Session: s.Session, Verb: v.Verb, Origin: event.OriginGuard, Evidence: v.Evidence(), CreatedAt: s.Now, UpdatedAt: s.Now}
}

func notice(rule Key, label, finding string) Verdict {
	return Verdict{Rule: rule, Verb: event.VerbNotice, Text: finding, Label: label, Finding: finding}
}

// Judge returns what the rules call for now: any number of notices, and at most one action. It
// reads no clock and no file, and serves both enforcement and replay.
func (r Rules) Judge(s Situation) []Verdict {
	verdicts, halted := r.judgeBudgets(s), r.halted(s.Spent)
	if !halted { // everything else would set the agent to work again
		verdicts = slices.Concat(verdicts, r.judgeBreakers(s), r.judgeRotation(s), r.judgeCrash(s), r.judgeLimit(s))
	}
	acted := false
	return slices.DeleteFunc(verdicts, func(v Verdict) bool {
		if v.Verb == event.VerbNotice {
			return false
		}
		later := acted || !halted && s.replacing()
		acted = true
		return later
	})
}

func (s Situation) fresh(t time.Time) bool { return !t.Before(s.Armed) && s.Now.Sub(t) < freshFor }

// working takes the log's word for an agent whose process cannot be seen.
func (s Situation) working() bool {
	return s.State == event.StateWorking || s.State == event.StateUnknown && s.fresh(s.Active) && (s.Turn == event.TurnOpen || s.Turn == "")
}

// wokeSinceLook reports whether the log shows a turn that began after the agent was last seen idle.
// Logs are read at once, and processes only now and then.
func (s Situation) wokeSinceLook() bool {
	return s.State == event.StateIdle && s.Turn == event.TurnOpen && s.Active.After(s.Since)
}

// replacing reports whether the session's process or context is about to go.
func (s Situation) replacing() bool {
	return slices.ContainsFunc(s.Journal, func(e event.Entry) bool {
		return e.Status.Open() && slices.Contains([]event.Verb{event.VerbReset, event.VerbRestart, event.VerbResume, event.VerbStop}, e.Verb)
	})
}

// firings returns what was done under a label, from a time on.
func (s Situation) firings(label string, since time.Time) []event.Entry {
	var entries []event.Entry
	for _, e := range s.Journal {
		if e.Origin == event.OriginGuard && !e.CreatedAt.Before(since) && strings.HasPrefix(e.Evidence, label+": ") {
			entries = append(entries, e)
		}
	}
	return entries
}

// capFrom is when the count toward a cap begins. A change of the rules gives them a fresh start.
func (s Situation) capFrom() time.Time { return latest(s.Now.Add(-day), s.SetAt) }

// once returns the verdict unless it has been given since then.
func (s Situation) once(since time.Time, v Verdict) []Verdict {
	if len(s.firings(v.Label, since)) > 0 {
		return nil
	}
	return []Verdict{v}
}

// afterCooldown applies the cool-down and the cap to a verdict whose evidence dates from seen.
func (r Rules) afterCooldown(s Situation, seen time.Time, v Verdict) []Verdict {
	earlier := s.firings(v.Label, s.capFrom())
	if n := len(earlier); n > 0 && (earlier[n-1].Status.Open() || !seen.After(earlier[n-1].CreatedAt.Add(r.Cooldown))) {
		return nil
	}
	return r.capped(s, len(earlier), v)
}

func (r Rules) capped(s Situation, responses int, v Verdict) []Verdict {
	if r.Cap == 0 || responses < r.Cap {
		return []Verdict{v}
	}
	return s.once(s.capFrom(), notice(v.Rule, v.Label+" capped",
		fmt.Sprintf("%s; this rule has reached its cap of %s, and does no more", v.Finding, human.Plural(r.Cap, "response"))))
}

// respond turns a notice into a response, with these words if it is a steer.
func (v Verdict) respond(response Response, words string) Verdict {
	v.Verb = response.verb()
	if response == Steer {
		v.Text = words
	} else if response != Notify {
		v.Text = ""
	}
	return v
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
