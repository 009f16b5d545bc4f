package demo

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
)

const (
	// stepPause is how long the model seems to think between two steps.
	stepPause = 1500 * time.Millisecond
	// reaction is how soon it answers the operator.
	reaction = 400 * time.Millisecond
	// compactAt is the context at which it compacts.
	compactAt = 165_000
)

// actor is one scripted agent. The stage's lock guards it.
type actor struct {
	log   *log
	title string
	state event.State
	since time.Time
	// due is when it takes its next step, if it is working.
	due  time.Time
	plan []step
	// open is the step whose call, with this id, has no result yet.
	open  step
	call  string
	inbox []string
	// afterSteer is what it does about its first steer, once it is through with its plan.
	afterSteer []step
	// hurried makes each step due at once.
	hurried bool
}

func (a *actor) become(state event.State, now time.Time) {
	if a.state != state {
		a.state, a.since = state, now
	}
}

// advance takes a step if one is due.
func (a *actor) advance(now time.Time) {
	if a.state != event.StateWorking || now.Before(a.due) && !a.hurried {
		return
	}
	a.log.now, a.due = now, now.Add(stepPause)
	switch {
	case a.call != "":
		a.log.end(a.open, a.call)
		a.call = ""
	case len(a.inbox) > 0:
		a.log.promptMidTurn(a.inbox[0])
		a.heed(a.inbox[0], now)
		a.inbox = a.inbox[1:]
	case a.log.context > compactAt:
		a.log.compact(stateOfWork)
	default:
		a.takeStep(now)
	}
}

func (a *actor) takeStep(now time.Time) {
	a.open = finish("My script has run out, so there is nothing left for me to do. Steers, resets and restarts still work.")
	if len(a.plan) > 0 {
		a.open, a.plan = a.plan[0], a.plan[1:]
	}
	a.call = a.log.begin(a.open)
	switch {
	case a.open.asks:
		a.become(event.StateBlocked, now)
	case a.open.ends && len(a.inbox) == 0:
		a.become(event.StateIdle, now)
	case a.call != "":
		a.due = now.Add(a.open.takes)
	}
}

// hear takes a prompt: at once if the agent rests, and otherwise after its current step.
func (a *actor) hear(text string, now time.Time) {
	if a.state != event.StateIdle {
		a.inbox = append(a.inbox, text)
		return
	}
	a.log.now = now
	a.log.prompt(text)
	a.become(event.StateWorking, now)
	a.heed(text, now)
}

// heed puts its response to a prompt before the rest of the plan.
func (a *actor) heed(prompt string, now time.Time) {
	text, _ := event.Unmarked(prompt)
	response := []step{say(fmt.Sprintf("Understood: “%.200s”. I will keep to that from here on.", strings.Join(strings.Fields(text), " ")))}
	switch handoff := a.handoffIn(text); {
	case handoff != "" && strings.Contains(text, "Write a handoff"):
		response = writeHandoff(handoff, a.title)
	case handoff != "":
		response = readHandoff(handoff, a.title)
	case a.log.context == freshContext:
		response = []step{think("A fresh start. I will look at the state of the tree before I change anything."),
			bash("git status --short", "", 0.2)}
	case a.afterSteer != nil:
		response = nil
		a.plan, a.afterSteer = slices.Concat(a.plan[:max(len(a.plan)-1, 0)], a.afterSteer), nil // one last reply is enough
	}
	a.plan, a.due = slices.Concat(response, a.plan), now.Add(reaction)
}

// handoffIn returns the handoff file that a prompt names. Since the agent writes it, it must be one of its own.
func (a *actor) handoffIn(prompt string) string {
	folder := filepath.Join(a.log.cwd, ".reins") + string(filepath.Separator)
	_, rest, named := strings.Cut(prompt, folder)
	name, _, _ := strings.Cut(rest, " ")
	if !named || !filepath.IsLocal(name) || filepath.Ext(name) != ".md" || filepath.Base(name) != name {
		return ""
	}
	return folder + name
}

const stateOfWork = "## State\n\n- All finished work is committed, and the tests pass at HEAD.\n" +
	"- The todo list is current: carry on with the item that is in progress.\n\n## Decisions\n\n" +
	"- One small commit for each item, so that any can be reverted alone.\n- A failing test is fixed in the code, never in the test.\n"

func handoffText(title string) string { return "# Handoff: " + title + "\n\n" + stateOfWork }

func writeHandoff(path, title string) []step {
	return []step{write(path, handoffText(title)).leaving(handoffText(title)), finish("The handoff is written. I am starting nothing new.")}
}

func readHandoff(path, title string) []step {
	return []step{read(path, handoffText(title)), say("I have read the handoff, and am picking up the item that was in progress.")}
}

// interrupt ends the turn. A call that was refused is dropped, with a last reply that rests on it; one that was
// only cut short is made again when the agent goes on.
func (a *actor) interrupt(now time.Time) {
	a.log.now = now
	a.log.interrupt(a.call)
	if a.call != "" && !a.open.asks {
		a.plan = slices.Insert(a.plan, 0, a.open)
	} else if len(a.plan) == 1 && a.call != "" {
		a.plan = nil
	}
	a.call = ""
	a.become(event.StateIdle, now)
	waiting := a.inbox
	a.inbox = nil
	for _, text := range waiting {
		a.hear(text, now)
	}
}

// leave ends the actor's session.
func (a *actor) leave(now time.Time) {
	a.inbox = nil
	if a.state == event.StateWorking || a.state == event.StateBlocked {
		a.interrupt(now)
	}
	if a.state != event.StateCrashed {
		a.log.exit()
	}
}
