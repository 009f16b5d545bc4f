package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/safetext"
)

// awaitSuccessor starts over if the launcher died before it was told what to run.
func awaitSuccessor(ctx context.Context, j *job) error {
	if !j.Handed && !j.Launched.Alive() {
		return relaunch(ctx, j)
	}
	return proveSuccessor(ctx, j)
}

// proveSuccessor waits for proof that the new process has the right session and its prompt.
func proveSuccessor(ctx context.Context, j *job) error {
	gone := !j.Launched.IsZero() && !j.Launched.Alive() && j.entry.Channel != ChannelBackground
	late := j.sinceStep() > j.patience.startUp
	if gone || late {
		if err := j.catchUp(ctx); err != nil {
			return err
		}
	}
	key, proof, err := findSuccessor(ctx, j)
	switch {
	case err != nil:
		return err
	case proof != "":
		return succeeded(ctx, j, key, proof)
	case gone && !j.Launched.Alive(): // the launcher looks dead for an instant while it becomes the agent
		j.entry.Successor = ""
		return failed(fmt.Errorf("the new process exited%s", lastWords(ctx, j)))
	}
	sessions := launchedSessions(j)
	if j.entry.Verb == event.VerbResume && len(sessions) > 0 && !slices.Contains(sessions, j.entry.Session) && j.sinceStep() > j.patience.reaction {
		return failed(fmt.Errorf("the agent came up with session %s, and without the conversation", sessions[0].ID))
	}
	if late {
		return j.finish(ctx, event.StatusUnconfirmed, "the new process has not taken up the session"+lastWords(ctx, j))
	}
	return nil
}

func findSuccessor(ctx context.Context, j *job) (_ event.SessionKey, proof string, _ error) {
	if j.entry.Verb == event.VerbResume {
		proof, err := proofOfResume(ctx, j)
		return j.entry.Session, proof, err
	}
	keys := []event.SessionKey{j.successorKey()}
	if j.entry.Successor == "" { // only the agent knows the id, so look for the prompt
		recent, err := j.Logs(j.entry.Session.Agent).Sessions(ctx, j.StepAt.Add(-time.Minute))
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

// launchedSessions returns the sessions that the new process, or one below it, is seen with.
func launchedSessions(j *job) []event.SessionKey {
	return slices.DeleteFunc(j.now.snapshot.Running(), func(key event.SessionKey) bool {
		if j.entry.Channel == ChannelBackground { // the daemon starts it
			return key != j.entry.Session || j.now.snapshot.Sighting(key).Process == j.Process
		}
		lineage := j.now.snapshot.Sighting(key).Process.Lineage()
		return key.Agent != j.entry.Session.Agent || agent.IsProcessSession(key.ID) || !slices.ContainsFunc(lineage, func(i proc.Info) bool { return i.ID == j.Launched })
	})
}

func succeeded(ctx context.Context, j *job, key event.SessionKey, proof string) error {
	if key != j.entry.Session {
		j.entry.Successor = key.ID
	}
	if slices.Contains(launchedSessions(j), key) {
		j.Worker = j.now.snapshot.Sighting(key).Process
	}
	if !j.Pane.IsZero() {
		// The agent runs whether or not these work.
		_ = j.Pane.SetRemainOnExit(ctx, j.RemainOnExit)
		if seen := j.now.snapshot.Sighting(key); !seen.Running() || seen.Doubt != "" {
			_ = j.PinPane(ctx, key, j.Pane)
		}
	}
	return j.finish(ctx, event.StatusDelivered, proof)
}

// lastWords quotes the bottom of the successor's screen.
func lastWords(ctx context.Context, j *job) string {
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
