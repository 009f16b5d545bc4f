package actions

import (
	"context"
	"fmt"
	"os"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
)

// reset gets a handoff on disk, and only then starts a fresh context: in the same process where the
// agent has a command for that, which keeps its permissions and background tasks, else in a new one.
func (j *job) reset(ctx context.Context) error {
	switch j.Step {
	case stepNone, stepInterrupted:
		return j.askForHandoff(ctx)
	case stepAsked:
		return j.awaitHandoff(ctx)
	case stepHandedOff:
		return j.renew(ctx)
	case stepCleared:
		return j.openCleared(ctx)
	case stepOpened:
		return j.confirmCleared(ctx)
	}
	return j.restart(ctx)
}

func (j *job) askForHandoff(ctx context.Context) (err error) {
	if j.entry.Handoff == "" {
		// The agent should not be troubled for a handoff that nothing could take up.
		if _, routed := j.now.route(canReset); !routed {
			if _, err := j.prepareLaunch(ctx, "handoff"); err != nil {
				return failed(err)
			}
		}
		if j.entry.Handoff = j.Request.Handoff; j.entry.Handoff == "" {
			if j.entry.Handoff, err = j.newHandoffPath(); err != nil {
				return failed(err)
			}
		}
	}
	switch {
	case j.Request.Handoff != "":
		return j.handedOff(ctx)
	case j.Request.Source == FromLog:
		return j.withoutHandoff(ctx, "")
	case j.now.ended() || j.now.status.State == event.StateLimited:
		return j.withoutHandoff(ctx, "it is "+string(j.now.status.State))
	}
	if _, _, err := j.now.steerRoute(ctx, j.Request.Timing); err != nil {
		return j.withoutHandoff(ctx, err.Error())
	}
	return j.say(ctx, handoffRequest(j.entry.Handoff), stepAsked)
}

func (j *job) awaitHandoff(ctx context.Context) error {
	info, err := os.Stat(j.entry.Handoff)
	written := err == nil && info.Size() > 0
	v := j.now
	// An agent that writes the file and works on regardless is not waited for.
	if written && (v.resting() || v.ended() || time.Since(info.ModTime()) > 2*j.patience.reaction) {
		if err := j.completeHandoff(ctx, ""); err != nil {
			return err
		}
		return j.handedOff(ctx)
	}
	if !j.Heard && !written {
		seq, lost, err := j.listen(ctx, v, j.StepSeq)
		if err != nil {
			return err
		}
		if seq > 0 {
			j.Heard, j.StepAt = true, time.Now()
			return j.save(ctx)
		}
		if lost != "" {
			return j.withoutHandoff(ctx, lost)
		}
	}
	switch {
	case j.Heard && !v.seen.busy() && j.settled(v, j.patience.logLag) && (v.session.Turn != event.TurnOpen || j.settled(v, j.patience.reaction)):
		return j.withoutHandoff(ctx, "it is "+string(v.status.State)+" after the request")
	case time.Now().After(j.Expires):
		return j.withoutHandoff(ctx, "the reset expired")
	case v.status.State == event.StateBlocked:
		return j.wait(ctx, "it waits for the handoff, but the agent asks for "+askText(v.status.Ask))
	}
	return j.wait(ctx, "it waits for the agent to write "+j.entry.Handoff)
}

// withoutHandoff builds one from the log if the request allows that, and otherwise offers to.
func (j *job) withoutHandoff(ctx context.Context, why string) error {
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
	if err := j.completeHandoff(ctx, text); err != nil {
		return err
	}
	return j.handedOff(ctx)
}

func (j *job) handedOff(ctx context.Context) error {
	if err := j.begin(ctx, stepHandedOff, j.entry.Channel, "the handoff is on disk"); err != nil {
		return err
	}
	return j.renew(ctx)
}

func (j *job) renew(ctx context.Context) error {
	if _, err := os.Stat(j.entry.Handoff); err != nil {
		return failed(fmt.Errorf("the handoff is gone, so the context was kept: %w", err))
	}
	if route, ok := j.now.route(canReset); ok {
		prompt, err := j.openingPrompt(ctx)
		if err != nil {
			return err
		}
		return j.send(ctx, route, func(ctx context.Context) error { return route.Restart(ctx, j.wording(prompt, true)) })
	}
	keyboard, err := j.now.keyboard()
	if err != nil || keyboard.Profile.Clear == "" || !j.now.resting() || j.now.seen.Process != j.Process || keyboard.CanType(ctx) != nil {
		return j.relaunch(ctx)
	}
	j.enter(stepCleared, ChannelTmux, "the handoff is on disk, and the context is being cleared")
	command := keyboard.Profile.Clear
	return j.transmit(ctx, j.now, agent.Route{Channel: ChannelTmux}, command, func(ctx context.Context) error { return keyboard.Type(ctx, command) })
}

// openCleared gives the session that the process has gone on to its first prompt.
func (j *job) openCleared(ctx context.Context) error {
	late := time.Since(j.StepAt) > j.patience.reaction
	for key, seen := range j.now.snapshot.seen {
		if seen.Process != j.Process || key == j.entry.Session || !seen.running() {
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
		prompt, err := j.openingPrompt(ctx)
		if err != nil {
			return err
		}
		j.enter(stepOpened, route.Channel, "the fresh context is being given the handoff")
		return j.sendText(ctx, next, route, prompt)
	}
	if late {
		return j.relaunch(ctx)
	}
	return nil
}

func (j *job) confirmCleared(ctx context.Context) error {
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
		return j.relaunch(ctx)
	case lost != "":
		return j.finish(ctx, event.StatusUnconfirmed, lost)
	}
	return nil
}

func (j *job) successorKey() event.SessionKey {
	return event.SessionKey{Agent: j.entry.Session.Agent, ID: j.entry.Successor}
}
