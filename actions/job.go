package actions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"reins/actions/checkpoint"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// step is what an action did last. It is journalled before it is done.
type step string

const (
	stepNone        step = ""
	stepInterrupted step = "interrupted" // text follows once the agent is idle
	stepSent        step = "sent"
	stepAsked       step = "asked"    // the agent was asked for a handoff
	stepHandedOff   step = "handoff"  // the handoff is on disk
	stepCleared     step = "cleared"  // the agent was told to start a new session
	stepOpened      step = "opened"   // that session was given its first prompt
	stepStopping    step = "stopping" // the old process is being replaced
	stepStarted     step = "started"
	stepRestoring   step = "restoring" // an undo may have put back only some of its files
	stepRestored    step = "restored"
)

// progress is all that another process needs to carry an action on.
type progress struct {
	Request Request `json:"request"`
	// Process is the one that the action is bound to.
	Process proc.ID   `json:"process,omitzero"`
	Expires time.Time `json:"expires"`
	// Token makes the action's text unique, so that the log can prove it.
	Token string `json:"token"`
	Step  step   `json:"step,omitempty"`
	// StepAt and StepSeq are the time and the log's last event when the step began.
	StepAt  time.Time `json:"step_at,omitzero"`
	StepSeq int       `json:"step_seq,omitempty"`
	// Sending is set while the step's text or keys may be half sent. TakenBack counts the steps that were.
	Sending   *sending `json:"sending,omitempty"`
	TakenBack int      `json:"taken_back,omitempty"`
	// RefilledAt is when a channel with a rate limit will have its whole burst again, after this action's text.
	RefilledAt time.Time `json:"refilled_at,omitzero"`
	// Heard says that the log shows the step's text.
	Heard bool `json:"heard,omitempty"`
	// Call is the event of the tool call that is answered.
	Call int `json:"call,omitempty"`
	// Launched is the successor's process, in Pane. Handed says that it was told what to run.
	Launched proc.ID   `json:"launched,omitzero"`
	Pane     tmux.Pane `json:"pane,omitzero"`
	Handed   bool      `json:"handed,omitempty"`
	// LaunchedAs is its command, for an agent that hides that. Worker is the process that came to
	// have the session, which is another if Launched is a wrapper.
	LaunchedAs *agent.Invocation `json:"launched_as,omitempty"`
	Worker     proc.ID           `json:"worker,omitzero"`
	// Unsaid says that a resumed agent has yet to be sent its prompt.
	Unsaid bool `json:"unsaid,omitempty"`
	// RemainOnExit is the pane's own setting, to be put back.
	RemainOnExit string `json:"remain_on_exit,omitempty"`
	// UpAt is when a resumed agent was first seen with its session.
	UpAt time.Time           `json:"up_at,omitzero"`
	Undo checkpoint.Prepared `json:"undo,omitzero"`
	// Checkpointed says that the checkpoint before a steer was tried.
	Checkpointed bool `json:"checkpointed,omitempty"`
	// Starting is set for a start.
	Starting Starting `json:"starting,omitzero"`
}

// job is an open action, during one step.
type job struct {
	*Service
	progress
	verb  Verb
	entry event.Entry
	now   *view
	queue *queue
}

func (s *Service) newJob(entry event.Entry, v *view) (*job, error) {
	j := &job{Service: s, verb: s.verbNamed(entry.Verb), entry: entry, now: v}
	if len(entry.Progress) == 0 {
		return j, nil
	}
	if err := json.Unmarshal(entry.Progress, &j.progress); err != nil {
		return nil, fmt.Errorf("action %d: %w", entry.ID, err)
	}
	return j, nil
}

// loadJob reads an action afresh, as the holder of its session's lease must.
func (s *Service) loadJob(ctx context.Context, id int64) (*job, error) {
	entry, err := s.store.Journal.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.newJob(entry, nil)
}

// failure is an error that ends the action. Any other is the archive's, and the step is tried again.
type failure struct{ error }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

// takeStep takes the action as far as it can go now.
func takeStep(ctx context.Context, j *job) error {
	err := dispatch(ctx, j)
	if cause, ok := errors.AsType[failure](err); ok {
		return j.finish(ctx, event.StatusFailed, cause.Error())
	}
	return err
}

func dispatch(ctx context.Context, j *job) error {
	if j.entry.Channel == ChannelRun {
		return attend(ctx, j)
	}
	if j.Sending != nil {
		if err := recoverSending(ctx, j); err != nil || j.Sending != nil {
			return err
		}
	}
	if j.entry.Status == event.StatusQueued {
		if leaves, err := mayLeaveQueue(ctx, j); !leaves {
			return err
		}
	}
	next := j.verb.steps[j.Step]
	if j.Step == stepSent {
		next = j.verb.prove
	}
	if next == nil {
		return nil // a newer reins knows it
	}
	return next(ctx, j)
}

func (j *job) save(ctx context.Context) (err error) {
	j.entry.Progress, err = json.Marshal(j.progress)
	if err != nil {
		return err
	}
	return j.store.Journal.Update(ctx, &j.entry)
}

// begin journals a step that is about to be taken.
func (j *job) begin(ctx context.Context, next step, channel event.Channel, reason string) error {
	j.enter(next, channel, reason)
	return j.save(ctx)
}

// enter is begin for a step that transmit journals.
func (j *job) enter(next step, channel event.Channel, reason string) {
	j.Step, j.StepAt, j.StepSeq, j.Heard = next, j.clock.Now(), j.now.session.LastSeq, false
	j.entry.Status, j.entry.Channel, j.entry.Reason = event.StatusSent, channel, reason
}

// wait journals what the action waits for.
func (j *job) wait(ctx context.Context, reason string) error {
	if j.entry.Reason == reason {
		return nil
	}
	j.entry.Reason = reason
	return j.save(ctx)
}

func (j *job) finish(ctx context.Context, status event.Status, reason string) error {
	j.entry.Status, j.entry.Reason = status, reason
	return j.endSending(ctx)
}

// proved ends the action with the event of its own session that proves it.
func (j *job) proved(ctx context.Context, seq int) error {
	j.entry.ProofSeq = seq
	return j.finish(ctx, event.StatusDelivered, fmt.Sprintf("event %d of the log shows it", seq))
}

// sinceStep is how long ago the step began.
func (j *job) sinceStep() time.Duration { return j.clock.Since(j.StepAt) }

func (j *job) expired() bool { return j.clock.Now().After(j.Expires) }

// settled reports whether the state has held for d, counting from the step at the earliest.
func (j *job) settled(v *view, d time.Duration) bool {
	return j.sinceStep() > d && j.clock.Since(v.status.Since) > d
}

// RequestOf returns the options that an action was asked for with. A notice has none.
func RequestOf(entry event.Entry) Request { return progressOf(entry).Request }

func progressOf(entry event.Entry) progress {
	var p progress
	_ = json.Unmarshal(entry.Progress, &p) // stepping the action reports a broken one
	return p
}

func (j *job) successorKey() event.SessionKey {
	return event.SessionKey{Agent: j.entry.Session.Agent, ID: j.entry.Successor}
}
