package actions

import (
	"context"
	"slices"
	"time"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
)

// Verbs is the table of actions, in the order in which they are listed. The commands, the hints of
// the TUI's keys, the lines of `reins doctor` and a guard's responses all come from it.
func Verbs() []Verb {
	return []Verb{steerVerb(), interruptVerb(), approveVerb(), denyVerb(), answerVerb(),
		resetVerb(), restartVerb(), resumeVerb(), stopVerb(), dismissVerb(), undoVerb()}
}

// Request asks for an action.
type Request struct {
	Session event.SessionKey `json:"-"`
	Verb    event.Verb       `json:"-"`
	// Origin is the operator unless set.
	Origin   event.Origin `json:"-"`
	Evidence string       `json:"-"`
	// Text is a steer, the reason for a denial, or the prompt for a restart or resume. A restart without one uses Brief.Prompt.
	Text   string `json:"-"`
	Timing Timing `json:"timing,omitempty"`
	// Ask is the ID of the request that the operator saw, for approve, deny and answer. If it is empty,
	// the one that is open at Submit is meant.
	Ask string `json:"ask,omitempty"`
	// Always makes an approval hold for later requests like it.
	Always bool `json:"always,omitempty"`
	// Reason is where a denial keeps the Text that it was asked with.
	Reason string `json:"reason,omitempty"`
	// Choices answer the open questions, one each. Without them, they are read from Answers, which with
	// OwnWords need not name options.
	Choices  []agent.Choice `json:"choices,omitempty"`
	Answers  []string       `json:"-"`
	OwnWords bool           `json:"-"`
	// Handoff is an existing file for a reset to start from.
	Handoff string        `json:"handoff,omitempty"`
	Source  HandoffSource `json:"source,omitempty"`
	// HandoffText takes the place of Handoff in a request from another machine.
	HandoffText string `json:"handoff_text,omitempty"`
	// Dir is the directory on this machine in which a resume goes on, if that is not where the session ran.
	Dir string `json:"dir,omitempty"`
	// To is the turn that an undo goes back to before, as the operator typed it.
	To string `json:"to,omitempty"`
	// Shown is the Plan.Fingerprint that the operator agreed to. The action fails if it would do anything else.
	Shown string `json:"shown,omitempty"`
	// PinToRun asks the caller to keep a steer for the later iterations of the session's run.
	PinToRun bool `json:"-"`
	// InPlace refuses a reset, restart or resume that would move the agent out of its terminal.
	InPlace bool `json:"in_place,omitempty"`
	// DropFlags says that the operator has agreed to Plan.LostFlags. Without it such an action is refused.
	DropFlags bool `json:"drop_flags,omitempty"`
	// Terminal starts a command in the caller's own terminal and returns without waiting for it. A
	// successor needs it when there is no tmux, or when the caller is in the agent's old pane.
	Terminal func(args []string) error `json:"-"`

	// forward is the id of a request from another machine, and life how long it may still stay queued.
	forward string
	life    time.Duration
}

// Verb is all that reins knows of one kind of action.
type Verb struct {
	Name event.Verb

	// Summary, Help and Example are the command's help.
	Summary, Help, Example string
	// TakesText says that the words after SESSION are the request's text, which must not be empty.
	TakesText bool
	// TakesAnswers says that they are its Answers.
	TakesAnswers bool
	Flags        []Flag
	// Timeout is how long the command waits for proof, unless it is told otherwise.
	Timeout time.Duration

	// Fits reports whether the action is worth offering in this state. Service.Check has the last word.
	Fits func(event.Session, observe.Status) bool
	// RespondsTo says which of a guard's rules may take the action.
	RespondsTo GuardRules
	// Answers says that it answers the request that is open, and so never queues.
	Answers bool
	// ReplacesProcess says that it may start a successor. A session has one such action at a time.
	ReplacesProcess bool
	// DropsContext says that the operator is asked first.
	DropsContext bool
	// ShowsFirst says that the operator is shown Plan.Details, and asked.
	ShowsFirst bool

	// byKeys reports whether it can be done in the tmux pane of an agent with this profile.
	byKeys func(*tmux.Profile) bool
	// plan says how it would be done now, or gives an *Impossible. It sends nothing.
	plan func(context.Context, *Service, *view, Request) (Plan, error)
	// prepare, if set, completes a request, or shortens its life, before it is journalled.
	prepare func(context.Context, *Service, *view, *progress) error
	// steps has what comes after each step, from stepNone on.
	steps map[step]stepFunc
	// firstPrompt is what relaunch gives the new process. It runs before the old one is stopped.
	firstPrompt func(context.Context, *job) (string, error)
	// prove comes after stepSent, until the action ends. It looks for the proof, and sends nothing.
	prove stepFunc
}

// stepFunc takes an action one short step on, or leaves it to wait. It is called again after a kill.
type stepFunc func(context.Context, *job) error

// GuardRules is a group of a guard's rules.
type GuardRules int

// The groups. Each includes those before it.
const (
	NoRule GuardRules = iota
	Budgets
	AllRules
)

// Flag is an option of a verb's command. A switch has Set, and any other has Field.
type Flag struct {
	Name, Help string
	Set        func(*Request)
	Field      func(*Request) *string
	// Exclusive says that it cannot be given with another of the verb's exclusive flags.
	Exclusive bool
}

func promptFlag(help string) Flag {
	return Flag{Name: "prompt", Help: help + "; - reads it from stdin", Field: func(r *Request) *string { return &r.Text }}
}

func afterTurnFlag(help string) Flag {
	return Flag{Name: "after-turn", Help: help, Exclusive: true, Set: func(r *Request) { r.Timing = AfterTurn }}
}

func isLive(_ event.Session, status observe.Status) bool { return status.State.Live() }

// FindVerb returns a row of the table. For a notice, or an action of a newer reins, it is the zero Verb.
func FindVerb(name event.Verb) Verb { return findVerb(Verbs(), name) }

func (s *Service) verbNamed(name event.Verb) Verb { return findVerb(s.verbs, name) }

func findVerb(verbs []Verb, name event.Verb) Verb {
	if name == event.VerbStart {
		return startVerb()
	}
	if i := slices.IndexFunc(verbs, func(v Verb) bool { return v.Name == name }); i >= 0 {
		return verbs[i]
	}
	return Verb{}
}
