package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/safetext"
)

// confirmSuccessor waits for proof that the new process has the right session and its prompt.
func (j *job) confirmSuccessor(ctx context.Context) error {
	gone := !j.Launched.IsZero() && !j.Launched.Alive() && j.entry.Channel != ChannelBackground
	late := time.Since(j.StepAt) > j.patience.startUp
	if gone || late {
		if err := j.catchUp(ctx); err != nil {
			return err
		}
	}
	key, proof, err := j.findSuccessor(ctx)
	switch {
	case err != nil:
		return err
	case proof != "":
		return j.succeeded(ctx, key, proof)
	case gone:
		j.entry.Successor = ""
		return failed(fmt.Errorf("the new process exited%s", j.lastWords(ctx)))
	}
	sessions := j.launchedSessions()
	if j.entry.Verb == event.VerbResume && len(sessions) > 0 && !slices.Contains(sessions, j.entry.Session) && time.Since(j.StepAt) > j.patience.reaction {
		return failed(fmt.Errorf("the agent came up with session %s, and without the conversation", sessions[0].ID))
	}
	if late {
		return j.finish(ctx, event.StatusUnconfirmed, "the new process has not taken up the session"+j.lastWords(ctx))
	}
	return nil
}

func (j *job) findSuccessor(ctx context.Context) (_ event.SessionKey, proof string, _ error) {
	if j.entry.Verb == event.VerbResume {
		proof, err := j.resumed(ctx)
		return j.entry.Session, proof, err
	}
	keys := []event.SessionKey{j.successorKey()}
	if j.entry.Successor == "" { // only the agent knows the id, so look for the prompt
		recent, err := agentLogs{j.store, j.entry.Session.Agent}.Sessions(ctx, j.StepAt.Add(-time.Minute))
		if err != nil {
			return event.SessionKey{}, "", err
		}
		keys = nil
		for _, session := range recent {
			keys = append(keys, session.Key)
		}
	}
	for _, key := range keys {
		after := 0
		if key == j.entry.Session {
			if j.Step != stepSent { // a configured command may restart the agent under the same id
				continue
			}
			after = j.StepSeq
		}
		if seq, err := j.findMark(ctx, key, after); seq > 0 || err != nil {
			return key, "the successor's log shows its first prompt", err
		}
	}
	return event.SessionKey{}, "", nil
}

// resumed returns the proof that the session goes on, or "". Without a prompt an agent logs nothing,
// so the proof is a process that has the session and does not exit over it.
func (j *job) resumed(ctx context.Context) (string, error) {
	if j.Unsaid {
		return "", j.promptResumed(ctx)
	}
	if j.entry.Text != "" {
		seq, err := j.findMark(ctx, j.entry.Session, j.StepSeq)
		if j.entry.ProofSeq = seq; seq == 0 {
			return "", err
		}
		return fmt.Sprintf("event %d of the log shows its prompt", seq), nil
	}
	switch {
	case !slices.Contains(j.launchedSessions(), j.entry.Session) || !j.now.status.State.Live():
		return "", nil
	case j.UpAt.IsZero():
		j.UpAt = time.Now()
		return "", j.save(ctx)
	case time.Since(j.UpAt) > j.patience.logLag:
		return fmt.Sprintf("process %d has the session", j.now.status.Process.PID), nil
	}
	return "", nil
}

// promptResumed sends the prompt that the command line could not carry, once the agent can take it.
func (j *job) promptResumed(ctx context.Context) error {
	if !slices.Contains(j.launchedSessions(), j.entry.Session) {
		return nil
	}
	// Its API may open before it has loaded the session, which only its input box shows.
	if keyboard, err := j.now.keyboard(); err == nil && keyboard.CanType(ctx) != nil {
		return nil
	}
	route, _, _ := j.now.steerRoute(ctx, NextStep) // without one the action ends unconfirmed
	if route.Steer == nil {
		return nil
	}
	j.Unsaid = false
	return j.sendText(ctx, j.now, route, j.entry.Text)
}

// launchedSessions returns the sessions that the new process, or one below it, is seen with.
func (j *job) launchedSessions() []event.SessionKey {
	return slices.DeleteFunc(j.now.snapshot.Running(), func(key event.SessionKey) bool {
		if j.entry.Channel == ChannelBackground { // the daemon starts it
			return key != j.entry.Session || j.now.snapshot.seen[key].Process == j.Process
		}
		lineage := j.now.snapshot.seen[key].Process.Lineage()
		return key.Agent != j.entry.Session.Agent || !slices.ContainsFunc(lineage, func(i proc.Info) bool { return i.ID == j.Launched })
	})
}

func (j *job) succeeded(ctx context.Context, key event.SessionKey, proof string) error {
	if key != j.entry.Session {
		j.entry.Successor = key.ID
	}
	if !j.Pane.IsZero() {
		// The agent runs whether or not these work.
		_ = j.Pane.SetRemainOnExit(ctx, j.RemainOnExit)
		if seen := j.now.snapshot.seen[key]; !seen.running() || seen.Doubt != "" {
			_ = j.pin(ctx, key, j.Pane)
		}
	}
	return j.finish(ctx, event.StatusDelivered, proof)
}

// lastWords quotes the bottom of the successor's screen.
func (j *job) lastWords(ctx context.Context) string {
	if j.Pane.IsZero() {
		return ""
	}
	// A dead pane's last line pushes the top of the screen into its history.
	text, err := j.Pane.Server.Run(ctx, "capture-pane", "-p", "-J", "-S", "-5", "-t", j.Pane.ID)
	if err != nil {
		return ""
	}
	const keep = 400
	words := []rune(safetext.Line(strings.ReplaceAll(text, "─", "")))
	return fmt.Sprintf("; pane %s shows: %s", j.Pane.ID, string(words[max(0, len(words)-keep):]))
}
