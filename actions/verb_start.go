package actions

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"time"

	"reins/actions/checkpoint"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
	"reins/internal/worktree"
	"reins/store"
)

// startVerb is not among Verbs, which are done to a session that exists. Service.Start takes its first step.
func startVerb() Verb {
	abandon := func(ctx context.Context, j *job) error {
		return failStart(ctx, j, errors.New("the reins that began it ended before the agent was launched"))
	}
	return Verb{Name: event.VerbStart, Timeout: 2 * time.Minute, steps: map[step]stepFunc{stepNone: abandon}, prove: proveStart}
}

// Starting is what a start has made, and has yet to do.
type Starting struct {
	Dir      string          `json:"dir"`
	Worktree worktree.Linked `json:"worktree,omitzero"`
	// Checkpoint and Guard are for the session, once it is known.
	Checkpoint string            `json:"checkpoint,omitempty"`
	Guard      map[string]string `json:"guard,omitempty"`
	SignIn     string            `json:"sign_in,omitempty"`
	// InDialog says that the agent waits for the operator, and has not taken its prompt yet.
	InDialog bool `json:"in_dialog,omitempty"`
}

// StartOf returns how far a start has come. For another action it is zero.
func StartOf(entry event.Entry) Starting { return progressOf(entry).Starting }

// proveStart looks for the prompt in all of the agent's recent logs, since it may choose its session's id itself.
func proveStart(ctx context.Context, j *job) error {
	// The launcher looks dead for an instant while it becomes the agent, so its pane must agree.
	screen, shown := ownScreen(ctx, j)
	gone := !j.Launched.IsZero() && !j.Launched.Alive() && (screen.Dead || !shown)
	if gone {
		if err := j.catchUp(ctx); err != nil {
			return err
		}
	}
	key, seq, err := findPrompt(ctx, j)
	if err != nil {
		return err
	}
	session, err := j.session(ctx, key)
	if err != nil {
		return err
	}
	known := j.Agent(j.entry.Session.Agent)
	if seq > 0 {
		screen, shown = ownScreen(ctx, j) // as it is now that the agent is up
	}
	signIn, _ := regexp.MatchString(j.Starting.SignIn, screen.Text) // the patterns are ours
	switch {
	case signIn && j.Starting.SignIn != "" && session.Usage.Total().Tokens.Total() == 0 && !quotes(j.entry.Text, j.Starting.SignIn):
		return failStart(ctx, j, fmt.Errorf("%s is not logged in; run it once by itself, and log in", known.Title))
	case seq > 0:
		return started(ctx, j, key, seq)
	case gone && shown:
		return failStart(ctx, j, fmt.Errorf("%s exited before it took the prompt%s", known.Title, lastWords(ctx, j)))
	case gone:
		return failStart(ctx, j, fmt.Errorf("%s was ended before it took the prompt", known.Title))
	case j.expired() && !j.Starting.InDialog:
		return j.finish(ctx, event.StatusUnconfirmed, "no log shows the prompt")
	}
	return awaitPrompt(ctx, j)
}

// quotes reports whether a prompt could itself put the words of a pattern on the screen.
func quotes(prompt, pattern string) bool {
	matched, _ := regexp.MatchString(pattern, prompt)
	return matched
}

func findPrompt(ctx context.Context, j *job) (event.SessionKey, int, error) {
	recent, err := j.Logs(j.entry.Session.Agent).Sessions(ctx, j.entry.CreatedAt.Add(-time.Minute))
	for _, session := range recent {
		// A fork has a copy of the prompt, and a long session is not worth reading at every step.
		const earlyEvents = 20
		seq, err := j.searchMark(ctx, session.Key, store.EventFilter{Own: true, Limit: earlyEvents}, j.Token, j.entry.Channel)
		if seq > 0 || err != nil {
			return session.Key, seq, err
		}
	}
	return event.SessionKey{}, 0, err
}

// ownScreen reads the start's pane, unless its id has passed to another on a later server.
func ownScreen(ctx context.Context, j *job) (_ tmux.Screen, shown bool) {
	if j.Pane.IsZero() {
		return tmux.Screen{}, false
	}
	screen, err := j.Pane.Read(ctx)
	if err != nil || !j.Launched.IsZero() && screen.RootPID != j.Launched.PID {
		return tmux.Screen{}, false
	}
	return screen, true
}

// awaitPrompt says what holds the agent up. It presses no key. In a dialog, the action takes the name under
// which that can be answered.
func awaitPrompt(ctx context.Context, j *job) error {
	launched := func(i proc.Info) bool { return i.ID == j.Launched }
	for _, key := range j.now.snapshot.Running() {
		seen := j.now.snapshot.Sighting(key)
		// Any other request shows that it has the prompt, and that its log is about to say so.
		early := seen.State == event.StateBlocked && (seen.Ask.Kind == agent.AskTrust || seen.Ask.Kind == agent.AskDialog)
		if early && key.Agent == j.entry.Session.Agent && slices.ContainsFunc(seen.Process.Lineage(), launched) {
			j.entry.Session, j.Starting.InDialog, j.StepAt = key, true, j.clock.Now()
			if seen.Ask.Kind == agent.AskTrust {
				return j.wait(ctx, fmt.Sprintf("it waits for you to trust the folder: `reins approve %s` does, and `reins deny %[1]s` ends it", key.ID))
			}
			return j.wait(ctx, fmt.Sprintf("it waits for you in a dialog: `reins attach %s` shows it", key.ID))
		}
	}
	if j.Starting.InDialog {
		j.Starting.InDialog, j.StepAt = false, j.clock.Now()
	}
	if j.sinceStep() > j.patience.startUp {
		return j.wait(ctx, "no log shows the prompt yet; see why with: "+j.entry.Attach)
	}
	return j.wait(ctx, "the agent is starting")
}

func started(ctx context.Context, j *job, key event.SessionKey, seq int) error {
	if err := armStart(ctx, j, key); err != nil {
		return err
	}
	j.entry.Session, j.entry.ProofSeq, j.Starting.InDialog = key, seq, false
	if _, shown := ownScreen(ctx, j); !shown {
		j.Pane = tmux.Pane{}
	}
	// Its flags are journalled now, in case no reins looks again before the machine goes down.
	if snapshot, err := j.Observe(ctx); err == nil {
		j.now.snapshot = snapshot
	}
	return succeeded(ctx, j, key, fmt.Sprintf("event %d of the log shows its prompt", seq))
}

// armStart gives a session its guard and its first checkpoint.
func armStart(ctx context.Context, j *job, key event.SessionKey) error {
	start := &j.Starting
	if err := checkpoint.Adopt(ctx, key, start.Dir, start.Checkpoint); err != nil { // the guard must not wait for git
		if _, err := j.Notice(ctx, key, j.entry.Origin, "The first checkpoint was lost: "+err.Error(), ""); err != nil {
			return err
		}
	}
	return setGuard(ctx, j, key, start.Guard)
}

func setGuard(ctx context.Context, j *job, key event.SessionKey, settings map[string]string) error {
	if len(settings) == 0 {
		return nil
	}
	return j.store.Guards.Change(ctx, []event.SessionKey{key}, func([]store.Guard) map[string]string { return settings })
}

func failStart(ctx context.Context, j *job, cause error) error {
	if err := cleanUpStart(ctx, j); err != nil {
		cause = fmt.Errorf("%w; %w", cause, err)
	}
	return failed(cause)
}

// cleanUpStart closes the pane of a start that failed, and removes its worktree unless someone has worked in it.
func cleanUpStart(ctx context.Context, j *job) (err error) {
	slog.Debug("taking a start back", "action", j.entry.ID, "pane", j.Pane.ID)
	j.entry.Attach, j.Starting.InDialog = "", false
	if _, shown := ownScreen(ctx, j); shown {
		_, err = j.Pane.Server.Run(ctx, "kill-pane", "-t", j.Pane.ID)
	}
	if w := j.Starting.Worktree; w.Root != "" {
		_, kept := w.Remove(ctx, worktree.Unsaved{})
		err = errors.Join(err, kept)
	}
	return err
}
