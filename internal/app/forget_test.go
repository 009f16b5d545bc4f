package app_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reins/actions/checkpoint"
	"reins/actions/loop"
	"reins/internal/agent"
	"reins/internal/app"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/store"
)

func TestForgettingDeletesOnlyTheFilesThatReinsWrote(t *testing.T) {
	ctx, home, log := t.Context(), t.TempDir(), NewLog(0)
	a, err := app.Open(ctx, app.Options{Env: agent.Env{Home: home, Getenv: func(string) string { return "" }}})
	Must(t, err)
	defer a.Close()
	Must(t, log.Append(home, log.Prompt("secret")))
	_, err = a.Tailer.CatchUp(ctx, nil)
	Must(t, err)
	write := func(path string) string {
		Must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("secret"), 0o600)))
		return path
	}
	ours, theirs := write(filepath.Join(home, ".reins", "handoff-1.md")), write(filepath.Join(home, ".reins", "mine.md"))
	for handoff, progress := range map[string]string{ours: `{}`, theirs: `{"request":{"handoff":"mine.md"}}`} {
		reset := event.Entry{Session: Key(log), Verb: event.VerbReset, Status: event.StatusDelivered, Handoff: handoff, Progress: []byte(progress)}
		Must(t, a.Store.Journal.Add(ctx, &reset))
		Must(t, a.Store.Journal.Update(ctx, &reset))
	}
	self, err := proc.Find(os.Getpid())
	Must(t, err)
	run := loop.Run{ID: 1, Token: "abcdef", State: loop.Running, Driver: self.ID}
	save := func() {
		facts, err := json.Marshal(run)
		Must(t, err)
		Must(t, a.Store.Runs.Save(ctx, &store.Run{ID: run.ID, Facts: facts}, []store.RunStep{{Number: 1, Session: Key(log), Facts: []byte(`{}`)}}, nil))
	}
	save()
	saved, err := a.Runs.Get(ctx, run.ID)
	Must(t, err)
	output, keys := write(saved.Output()), []event.SessionKey{Key(log)}
	if _, err := a.PlanErasure(ctx, keys); !errors.Is(err, app.ErrInRun) {
		t.Errorf("forgetting a session whose run goes on gave %v", err)
	}

	run.Driver = proc.ID{}
	save()
	plan, err := a.PlanErasure(ctx, keys)
	Must(t, err)
	Must(t, a.Erase(ctx, plan))

	for path, stays := range map[string]bool{ours: false, output: false, theirs: true, log.Path(home): true} {
		if _, err := os.Stat(path); (err == nil) != stays {
			t.Errorf("%s: %v, and should stay: %v", path, err, stays)
		}
	}
	if !slices.Equal(plan.Logs, []string{log.Path(home)}) {
		t.Errorf("the logs that are said to stay are %v", plan.Logs)
	}
}

func TestForgettingDeletesTheSessionsCheckpoints(t *testing.T) {
	ctx, a, forgotten, kept := t.Context(), openHome(t, t.TempDir(), nil), NewLog(0), NewLog(1)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, errors.Join(err, exec.Command("git", "init", "-q", dir).Run()))
	first, err := checkpoint.BeforeLaunch(ctx, dir)
	Must(t, err)
	forgotten.Cwd, kept.Cwd = dir, dir
	Must(t, errors.Join(forgotten.Append(a.Env.Home, forgotten.Prompt("secret")), kept.Append(a.Env.Home, kept.Prompt("harmless")),
		checkpoint.Adopt(ctx, Key(forgotten), dir, first), checkpoint.Adopt(ctx, Key(kept), dir, first)))
	run := loop.Run{ID: 1, Token: "abcdef"}
	facts, err := json.Marshal(run)
	Must(t, errors.Join(err, exec.Command("git", "-C", dir, "update-ref", run.Checkpoint(1), first).Run()))
	Must(t, a.Store.Runs.Save(ctx, &store.Run{ID: run.ID, Facts: facts}, []store.RunStep{{Number: 1, Session: Key(forgotten), Facts: []byte(`{}`)}}, nil))
	_, err = a.Tailer.CatchUp(ctx, nil)
	Must(t, err)

	plan, err := a.PlanErasure(ctx, []event.SessionKey{Key(forgotten)})
	Must(t, err)
	Must(t, a.Erase(ctx, plan))

	left, err := exec.Command("git", "-C", dir, "for-each-ref", "--format=%(refname)").Output()
	if refs := strings.Fields(string(left)); err != nil || len(refs) != 1 || !strings.Contains(refs[0], kept.ID) {
		t.Errorf("the refs that are left are %q, %v", refs, err)
	}
}
