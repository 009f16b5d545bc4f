package guard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/circles"
	"reins/internal/event"
	"reins/internal/human"
)

const (
	mostThreshold = 50
	// longestCycle is the most calls that one round of a cycle may have.
	longestCycle = 8
	// stepsKept is how many steps the breakers look back.
	stepsKept = mostThreshold * longestCycle
)

// step is a finished tool call, a failed model call, or a word from the operator.
type step struct {
	session event.SessionKey
	seq     int
	time    time.Time
	// name is the tool and its subject, for the operator.
	name string
	// call and result are equal for the same call and the same result.
	call, result uint64
	failed       bool
	// edited says that it changed a file, and waits that it only waits for something else.
	edited, waits bool
	// circle is set if it met a failure again that an edit has not mended.
	circle circles.Circle
	// prompt says that someone spoke to the agent, which gives it a clean slate.
	prompt bool
}

// Trip is a breaker's finding: the agent is circling at this event.
type Trip struct {
	Rule Key
	// Session may be a subagent.
	Session event.SessionKey
	Seq     int
	Time    time.Time
	// Finding is a sentence for the operator and the agent.
	Finding string
	// First is the event at which the circling began.
	First int
}

// remember returns the steps that the breakers need, after one more.
func remember(steps []step, next step) []step {
	if next.prompt {
		return nil
	}
	return append(steps[max(0, len(steps)-stepsKept+1):], next)
}

// trips returns the breakers that the last step trips. They trip again at each step that goes on.
func (r Rules) trips(steps []step) []Trip {
	if len(steps) == 0 {
		return nil
	}
	last := steps[len(steps)-1]
	var trips []Trip
	add := func(rule Key, first step, format string, args ...any) {
		trips = append(trips, Trip{rule, last.session, last.seq, last.time, fmt.Sprintf(format, args...), first.seq})
	}
	if failures := sameFailures(steps); r.Repeats > 0 && len(failures) >= r.Repeats {
		add(KeyRepeats, failures[len(failures)-1], "the same call has failed %d times (%s)", len(failures), last.name)
	}
	if r.Cycles > 0 {
		if length, rounds := cycle(steps, r.Cycles); length == 1 {
			add(KeyCycles, steps[len(steps)-rounds], "the same call has given the same result %d times with no change to any file (%s)", rounds, last.name)
		} else if length > 1 {
			add(KeyCycles, steps[len(steps)-length*rounds], "the same %d calls have gone round %d times with no change to any file (%s)",
				length, rounds, names(steps[len(steps)-length:]))
		}
	}
	if c := last.circle; r.Circles > 0 && c.Times >= r.Circles {
		add(KeyCircles, step{seq: c.First}, "the same failure has come %d times, with edits between (%s)", c.Times, clip(c.Failure))
	}
	if run := failedRun(steps); r.Errors > 0 && run >= r.Errors {
		add(KeyErrors, steps[len(steps)-run], "%d calls in a row have failed (the last: %s)", run, last.name)
	}
	return trips
}

// sameFailures returns the last step's call each time that it failed, newest first. A test that
// fails in a new way after an edit is progress, and so is any success of the call.
func sameFailures(steps []step) []step {
	const mostBetween = 10
	last := steps[len(steps)-1]
	if !last.failed || last.waits {
		return nil
	}
	var failures []step
	between, edited := 0, false
	for _, s := range slices.Backward(steps) {
		if s.call != last.call {
			between, edited = between+1, edited || s.edited
			if between > mostBetween {
				break
			}
			continue
		}
		if !s.failed || edited && s.result != failures[len(failures)-1].result {
			break
		}
		failures, between, edited = append(failures, s), 0, false
	}
	return failures
}

// cycle returns the shortest run of calls that the steps end with at least so many times over, with
// the same results and no edit. A round that waits for something is polling, and no cycle.
func cycle(steps []step, least int) (length, rounds int) {
	for length = 1; length <= longestCycle && length*least <= len(steps); length++ {
		if s := steps[len(steps)-length]; s.edited || s.waits {
			break
		}
		same := length
		for i := len(steps) - 1; i >= length && steps[i].call == steps[i-length].call && steps[i].result == steps[i-length].result; i-- {
			same++
		}
		if same/length >= least {
			return length, same / length
		}
	}
	return 0, 0
}

func failedRun(steps []step) int {
	run := 0
	for _, s := range slices.Backward(steps) {
		if !s.failed || s.waits {
			break
		}
		run++
	}
	return run
}

func names(steps []step) string {
	list := make([]string, len(steps))
	for i, s := range steps {
		list[i] = s.name
	}
	return strings.Join(list, "; ")
}

func (r Rules) judgeBreakers(s Situation) []Verdict {
	responses := map[Key]Response{KeyRepeats: r.OnRepeats, KeyCycles: r.OnCycles, KeyCircles: r.OnCircles, KeyErrors: r.OnErrors, KeyStall: r.OnStall}
	trips := slices.DeleteFunc(append(slices.Clone(s.Trips), r.stall(s)...), func(t Trip) bool { return !s.fresh(t.Time) })
	var verdicts []Verdict
	for i, trip := range trips {
		// One circle can trip several breakers, and needs one response of a kind.
		if slices.ContainsFunc(trips[:i], func(t Trip) bool {
			return responses[t.Rule] == responses[trip.Rule] && t.Session == trip.Session && t.Seq == trip.Seq
		}) || slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Rule == trip.Rule }) {
			continue
		}
		finding := trip.Finding
		if trip.Session != s.Session {
			finding = "in subagent " + trip.Session.ID + ", " + finding
		}
		v := notice(trip.Rule, string(trip.Rule), finding)
		if trip.Seq > 0 {
			v.Finding += fmt.Sprintf(", events %d to %d", trip.First, trip.Seq)
		}
		// An agent that has stopped by itself is not woken.
		if s.working() || s.wokeSinceLook() {
			v = v.respond(responses[trip.Rule], "Stop and take stock: "+finding+
				". Work out why before you go on, and try another way. If there is none, say what blocks you and end your turn.")
		}
		verdicts = append(verdicts, r.afterCooldown(s, trip.Time, v)...)
	}
	return verdicts
}

func (r Rules) stall(s Situation) []Trip {
	quiet := s.Now.Sub(latest(s.Active, s.Since, s.Awake))
	if r.Stall == 0 || s.State != event.StateWorking || s.ToolRunning || s.Turn == event.TurnLimited || s.Turn == event.TurnWaiting || quiet < r.Stall {
		return nil
	}
	return []Trip{{Rule: KeyStall, Session: s.Session, Time: s.Now,
		Finding: "the agent is at work with no tool running, but has logged nothing for " + human.Duration(quiet)}}
}
