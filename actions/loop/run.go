// Package loop runs a fresh headless agent again and again until a check passes.
//
// [Service.Start] records a run and [Service.Resume] takes one up again; either gives a [Driver],
// whose Drive returns when the run ends. All state is in the archive, and each move is recorded
// before it is made, so the driver may be killed at any moment.
//
// To show a run, call [Service.Of] for a session, or [Service.Get] or [Service.List], and read the
// [Run] again when store.Store.Changes signals; [Service.Spend] prices it. Its sessions are linked
// as one chain, and its checks, flags and verdicts are notices in their journals. [Service.Pin],
// [Service.Unpin], [Service.Accept], [Service.Pause], [Service.Continue] and [Service.Stop] speak
// to a run from any process. So do the actions on its sessions, which it owns.
package loop

import (
	"fmt"
	"slices"
	"time"

	"reins/actions/loop/features"
	"reins/actions/loop/ratchet"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/worktree"
)

// State is how a run stands.
type State string

// The states of a run that has not ended.
const (
	Running State = "running"
	Paused  State = "paused"
	Waiting State = "waiting" // for a usage limit or an outage to end
	// Abandoned is what Run.Standing gives when the reins that drove the run is gone, suspended or hung.
	Abandoned State = "abandoned"
)

// The ways in which a run ends. It can be resumed after any but Done.
const (
	Done            State = "done"
	Failed          State = "failed"
	OutOfBudget     State = "budget"
	OutOfIterations State = "iterations"
	Stalled         State = "stalled"
	Denied          State = "denied"
	Flagged         State = "flagged"
	Stopped         State = "stopped"
)

// Ended reports whether the run is over.
func (s State) Ended() bool { return s != Running && s != Paused && s != Waiting && s != Abandoned }

// Run is a run as the archive has it.
type Run struct {
	ID   int64         `json:"-"`
	Tree worktree.Tree `json:"-"`
	Spec Spec          `json:"spec"`
	// Token keeps its git refs apart from those of another archive's run.
	Token string `json:"token"`
	State State  `json:"state"`
	// Reason is a sentence on the state: what the run is doing, or why it ended.
	Reason string  `json:"reason"`
	Driver proc.ID `json:"driver,omitzero"`
	// Locker has the lock on the tree's folder.
	Locker proc.ID `json:"locker,omitzero"`
	// FirstCheckpoint is the ref of the files as the run found them, if one was made.
	FirstCheckpoint string `json:"first_checkpoint,omitempty"`
	// Checker is the check, while it runs.
	Checker process `json:"checker,omitzero"`
	// PausedAfter is the last action that came before the pause.
	PausedAfter int64 `json:"paused_after,omitempty"`
	// Until is when a waiting run tries again.
	Until time.Time `json:"until,omitzero"`
	// Features is the last good count of the feature list, also during an iteration.
	Features features.Count `json:"features"`
	// Warned is the budget that a warning was given for.
	Warned float64 `json:"warned,omitempty"`
	// Estimated are the models without a price that the operator was told of.
	Estimated []string `json:"estimated,omitempty"`
	// Forgiven is how many steps came before the operator last resumed the run after its end. They
	// do not count toward another stall.
	Forgiven  int       `json:"forgiven,omitempty"`
	StartedAt time.Time `json:"started_at"`
	UpdatedAt time.Time `json:"updated_at"`
	Steps     []Step    `json:"-"`
	// Pins are the steers that every later iteration is given.
	Pins []Pin `json:"-"`
	// Accepted holds the IDs of the flags that the operator accepted.
	Accepted []string `json:"-"`
	// undriven says that Driver did not hold the tree when the run was read.
	undriven bool
	archive  string
}

// Pin is a pinned steer.
type Pin struct {
	ID   int64
	Text string
}

// Role is what an agent is started for.
type Role string

// The roles.
const (
	RoleInit     Role = "init"
	RoleWork     Role = "work"
	RoleEvaluate Role = "evaluate"
)

// Cut is why an agent's process ended before the agent was through.
type Cut string

// After these cuts, the same iteration carries on.
const (
	CutPause   Cut = "pause"
	CutStop    Cut = "stop"
	CutSteer   Cut = "steer"
	CutHandoff Cut = "handoff" // the agent is asked to write its progress down and end
	CutLimit   Cut = "limit"
	CutOutage  Cut = "outage" // the model's API failed, having worked before
	CutCrash   Cut = "crash"
	CutAfresh  Cut = "afresh" // and with a fresh context
)

// These cuts end the iteration.
const (
	CutBudget  Cut = "budget"
	CutTimeout Cut = "timeout"
	CutDenials Cut = "denials"
)

// Step is one agent process. An iteration has one, one more for each time that it was cut short,
// and those of its evaluator.
type Step struct {
	Number    int              `json:"-"`
	Session   event.SessionKey `json:"-"`
	Iteration int              `json:"iteration"`
	Role      Role             `json:"role"`
	Process   process          `json:"process"`
	StartedAt time.Time        `json:"started_at"`
	EndedAt   time.Time        `json:"ended_at,omitzero"`
	// Resumed says that it carries on the session of the step before it.
	Resumed bool `json:"resumed,omitempty"`
	// HandsOff says that it was asked to write its progress down and end.
	HandsOff bool `json:"hands_off,omitempty"`
	// AfterSeq and Offset are where its part of the session and of the run's output begins.
	AfterSeq int   `json:"after_seq,omitempty"`
	Offset   int64 `json:"offset,omitempty"`
	// Orders are the actions that its prompt carries out, and Heard says that the prompt arrived.
	Orders []int64 `json:"orders,omitempty"`
	Heard  bool    `json:"heard,omitempty"`
	Cut    Cut     `json:"cut,omitempty"`
	Exit   int     `json:"exit,omitempty"`
	// LastWords is the end of the output of an agent that failed.
	LastWords string `json:"last_words,omitempty"`
	// Before is the fingerprint of the files when the iteration began, and After when this step ended.
	Before string `json:"before"`
	After  string `json:"after,omitempty"`
	// Denials are the calls that the agent was refused.
	Denials []string `json:"denials,omitempty"`
	Verdict *Verdict `json:"verdict,omitempty"`
	Review  *Review  `json:"review,omitempty"`
}

// finished reports whether the agent is through with the iteration.
func (s Step) finished() bool {
	return !s.EndedAt.IsZero() && slices.Contains([]Cut{"", CutBudget, CutTimeout, CutDenials}, s.Cut)
}

// Review is what reins found after a step.
type Review struct {
	// Check is nil after the iteration that sets a run up.
	Check    *Check         `json:"check,omitempty"`
	Flags    []ratchet.Flag `json:"flags,omitempty"`
	Features features.Count `json:"features"`
	// Lacks says what is wrong with the feature list or the set-up.
	Lacks string `json:"lacks,omitempty"`
	// Files is their fingerprint after the check.
	Files string `json:"files"`
	// Checkpoint is the ref of the files that were judged, if one was made.
	Checkpoint string `json:"checkpoint,omitempty"`
}

// complete reports whether nothing but a flag or the evaluator keeps the run from being done.
func (r Review) complete() bool {
	return r.Check != nil && r.Check.Passed() && r.Lacks == "" && r.Features.Passing == r.Features.Total
}

// Standing is State, or Abandoned.
func (r Run) Standing() State {
	if !r.State.Ended() && r.undriven {
		return Abandoned
	}
	return r.State
}

// Iteration is the number of the latest iteration, or 0.
func (r Run) Iteration() int { return r.last().Iteration }

// runAgent and runPrefix make up the key under which the journal has the actions on a run as a whole.
// They cannot be on a session, since a run has none at first.
const (
	runAgent  event.Agent = "run"
	runPrefix string      = "run-"
)

func (r Run) key() event.SessionKey {
	return event.SessionKey{Agent: runAgent, ID: fmt.Sprint(runPrefix, r.ID)}
}

// Session is the latest session, or the zero key.
func (r Run) Session() event.SessionKey {
	for _, step := range slices.Backward(r.Steps) {
		if !step.Session.IsZero() {
			return step.Session
		}
	}
	return event.SessionKey{}
}

// Sessions lists the run's sessions, oldest first.
func (r Run) Sessions() []event.SessionKey {
	var keys []event.SessionKey
	for _, step := range r.Steps {
		if !step.Session.IsZero() && !slices.Contains(keys, step.Session) {
			keys = append(keys, step.Session)
		}
	}
	return keys
}

// Checks returns the last check of each iteration that had one, oldest first.
func (r Run) Checks() []Check {
	var checks []Check
	for _, step := range r.Steps {
		if step.Review != nil && step.Review.Check != nil {
			checks = append(slices.DeleteFunc(checks, func(c Check) bool { return c.Iteration == step.Iteration }), *step.Review.Check)
		}
	}
	return checks
}

// Flags returns the flagged changes that are neither put back nor accepted, as of the last review.
func (r Run) Flags() []ratchet.Flag {
	return slices.DeleteFunc(slices.Clone(r.review().Flags), func(f ratchet.Flag) bool { return slices.Contains(r.Accepted, f.ID) })
}

// Checkpoint is the git ref of the files after an iteration; 0 is as the run found them.
func (r Run) Checkpoint(iteration int) string {
	return fmt.Sprintf("refs/reins/run-%d-%s/%d", r.ID, r.Token, iteration)
}

// lastUnflagged returns the latest checkpoint in which a file was not flagged, or "".
func (r Run) lastUnflagged(path string) string {
	for _, step := range slices.Backward(r.Steps) {
		if review := step.Review; review != nil && review.Checkpoint != "" &&
			!slices.ContainsFunc(review.Flags, func(f ratchet.Flag) bool { return f.Path == path }) {
			return review.Checkpoint
		}
	}
	return r.FirstCheckpoint
}

func (r Run) last() Step {
	if len(r.Steps) == 0 {
		return Step{}
	}
	return r.Steps[len(r.Steps)-1]
}

// review returns the latest review, or a blank one.
func (r Run) review() Review {
	for _, step := range slices.Backward(r.Steps) {
		if step.Review != nil {
			return *step.Review
		}
	}
	return Review{}
}
