package actions

import (
	"context"
	"fmt"
	"os"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
)

// resetVerb gets a handoff on disk, and only then starts a fresh context: in the same process where the
// agent has a command for that, which keeps its permissions and background tasks, else in a new one.
func resetVerb() Verb {
	return Verb{
		Name:    event.VerbReset,
		Summary: "Have an agent write a handoff, then start a fresh context from it",
		Help: `Asks the agent for a handoff file, waits until it is written, and starts a fresh context that reads it first.
If the agent writes none, reins offers one built from the log; --yes accepts that too.`,
		Flags: []Flag{
			{Name: "handoff", Help: "start from this `FILE`, without asking the agent", Exclusive: true,
				Field: func(r *Request) *string { return &r.Handoff }},
			{Name: "from-log", Help: "build the handoff from the log, without asking the agent", Exclusive: true,
				Set: func(r *Request) { r.Source = FromLog }},
			afterTurnFlag("ask for the handoff only once the agent is idle"),
		},
		Timeout:         10 * time.Minute,
		Fits:            isLive,
		RespondsTo:      AllRules,
		ReplacesProcess: true,
		DropsContext:    true,
		plan:            planReset,
		steps: map[step]stepFunc{
			stepNone:        askForHandoff,
			stepInterrupted: askForHandoff,
			stepAsked:       awaitHandoff,
			stepHandedOff:   renewContext,
			stepCleared:     openCleared,
			stepOpened:      proveCleared,
			stepStopping:    relaunch,
			stepStarted:     awaitSuccessor,
		},
		firstPrompt: handoffPrompt,
		prove:       proveSuccessor,
	}
}

func canReset(r agent.Route) bool { return r.Resets }

func planReset(ctx context.Context, s *Service, v *view, request Request) (Plan, error) {
	if route, ok := v.route(canReset); ok {
		return Plan{Channel: route.Channel, Why: "the " + string(route.Channel) + " channel starts a fresh context on the handoff"}, nil
	}
	if err := replaceable(v); err != nil {
		return Plan{}, err
	}
	if v.session.LastSeq == 0 {
		return Plan{}, &Impossible{Why: "the session has no context yet", Remedy: "steer it to give it a task"}
	}
	return planSuccessor(ctx, s, v, request)
}

func askForHandoff(ctx context.Context, j *job) (err error) {
	if j.entry.Handoff == "" {
		// The agent should not be troubled for a handoff that nothing could take up.
		if _, routed := j.now.route(canReset); !routed {
			if _, err := prepareLaunch(ctx, j, "handoff"); err != nil {
				return failed(err)
			}
		}
		j.entry.Handoff, err = handoffPath(j)
		if err != nil {
			return failed(err)
		}
	}
	switch {
	case j.Request.Handoff != "":
		return handedOff(ctx, j)
	case j.Request.HandoffText != "":
		if err := completeHandoff(ctx, j, j.Request.HandoffText); err != nil {
			return err
		}
		return handedOff(ctx, j)
	case j.Request.Source == FromLog:
		return withoutHandoff(ctx, j, "")
	case j.now.ended() || j.now.status.State == event.StateLimited:
		return withoutHandoff(ctx, j, "it is "+string(j.now.status.State))
	}
	if _, _, err := j.now.steerRoute(ctx, j.Request.Timing); err != nil {
		return withoutHandoff(ctx, j, err.Error())
	}
	return say(ctx, j, handoffRequest(j.entry.Handoff), stepAsked)
}

func awaitHandoff(ctx context.Context, j *job) error {
	info, err := os.Stat(j.entry.Handoff)
	written := err == nil && info.Size() > 0
	v := j.now
	// An agent that writes the file and works on regardless is not waited for.
	if written && (v.resting() || v.ended() || j.clock.Since(info.ModTime()) > 2*j.patience.reaction) {
		if err := completeHandoff(ctx, j, ""); err != nil {
			return err
		}
		return handedOff(ctx, j)
	}
	if !j.Heard && !written {
		seq, lost, err := j.listen(ctx, v, j.StepSeq)
		if err != nil {
			return err
		}
		if seq > 0 {
			j.Heard, j.StepAt = true, j.clock.Now()
			return j.save(ctx)
		}
		if lost != "" {
			return withoutHandoff(ctx, j, lost)
		}
	}
	switch {
	case j.Heard && !v.seen.Busy() && j.settled(v, j.patience.logLag) && (v.session.Turn != event.TurnOpen || j.settled(v, j.patience.reaction)):
		return withoutHandoff(ctx, j, "it is "+string(v.status.State)+" after the request")
	case j.expired():
		return withoutHandoff(ctx, j, "the reset expired")
	case v.status.State == event.StateBlocked:
		return j.wait(ctx, "it waits for the handoff, but the agent asks for "+askText(v.status.Ask))
	}
	return j.wait(ctx, "it waits for the agent to write "+j.entry.Handoff)
}

// withoutHandoff builds one from the log if the request allows that, and otherwise offers to.
func withoutHandoff(ctx context.Context, j *job, why string) error {
	if j.Request.Source == FromAgent {
		j.entry.OfferLog, j.entry.Handoff = true, ""
		return failed(&Impossible{"the agent wrote no handoff: " + why, "nothing was dropped, and --from-log builds one from the log"})
	}
	if err := j.catchUp(ctx); err != nil {
		return err
	}
	text, err := j.HandoffFromLog(ctx, j.entry.Session)
	if err != nil {
		return err
	}
	if err := completeHandoff(ctx, j, text); err != nil {
		return err
	}
	return handedOff(ctx, j)
}

func handedOff(ctx context.Context, j *job) error {
	if err := j.begin(ctx, stepHandedOff, j.entry.Channel, "the handoff is on disk"); err != nil {
		return err
	}
	return renewContext(ctx, j)
}

func renewContext(ctx context.Context, j *job) error {
	if _, err := os.Stat(j.entry.Handoff); err != nil {
		return failed(fmt.Errorf("the handoff is gone, so the context was kept: %w", err))
	}
	if route, ok := j.now.route(canReset); ok {
		return restartThrough(ctx, j, route)
	}
	keyboard, err := j.now.keyboard()
	if err != nil || keyboard.Profile.Clear == "" || !j.now.resting() || j.now.seen.Process != j.Process || keyboard.CanType(ctx) != nil {
		return relaunch(ctx, j)
	}
	j.enter(stepCleared, ChannelTmux, "the handoff is on disk, and the context is being cleared")
	command := keyboard.Profile.Clear
	return j.transmit(ctx, j.now, agent.Route{Channel: ChannelTmux}, command, func(ctx context.Context) error { return keyboard.Type(ctx, command) })
}

func handoffPrompt(ctx context.Context, j *job) (string, error) {
	opening, err := openingPrompt(ctx, j)
	if len(opening) > MaxText {
		return "", &Impossible{"the corrections are too long for a prompt", "reset without --handoff"}
	}
	return j.wording(opening, true), err
}

// openCleared gives the session that the process has gone on to its first prompt.
func openCleared(ctx context.Context, j *job) error {
	late := j.sinceStep() > j.patience.reaction
	for _, key := range j.now.snapshot.Running() {
		if j.now.snapshot.Sighting(key).Process != j.Process || key == j.entry.Session || agent.IsProcessSession(key.ID) {
			continue
		}
		next, err := j.viewIn(ctx, j.now.snapshot, key)
		if err != nil {
			return err
		}
		j.entry.Successor = key.ID
		route, _, err := next.steerRoute(ctx, NextStep)
		if err != nil || route.Steer == nil || !route.AsUser && !late {
			break
		}
		prompt, err := openingPrompt(ctx, j)
		if err != nil {
			return err
		}
		j.enter(stepOpened, route.Channel, "the fresh context is being given the handoff")
		return j.sendText(ctx, next, route, prompt)
	}
	if late {
		return relaunch(ctx, j)
	}
	return nil
}

func proveCleared(ctx context.Context, j *job) error {
	next, err := j.viewIn(ctx, j.now.snapshot, j.successorKey())
	if err != nil {
		return err
	}
	seq, lost, err := j.listen(ctx, next, 0)
	switch {
	case err != nil:
		return err
	case seq > 0:
		return j.finish(ctx, event.StatusDelivered, "the successor's log shows its first prompt")
	case lost != "" && next.session.Prompts == 0:
		// The log proves that the session is blank, so starting over doubles nothing.
		return relaunch(ctx, j)
	case lost != "":
		return j.finish(ctx, event.StatusUnconfirmed, lost)
	}
	return nil
}
