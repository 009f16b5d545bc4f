package relay_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"reins/actions"
	"reins/actions/checkpoint"
	"reins/actions/guard"
	"reins/internal/agent/native"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/fleet/fleettest"
	"reins/internal/loggen"
	"reins/internal/proc"
	"reins/store"
	"reins/test/need"
)

// The box's session claims a directory, a process and a file that all exist on the laptop.
func TestNothingLocalActsOnAnotherMachinesData(t *testing.T) {
	t.Parallel()
	need.Program(t, "git")
	ctx, hub := t.Context(), fleettest.NewHub(t)
	laptop, box := join(t, hub, "laptop", true), join(t, hub, "box", true)
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = laptop.Cwd, []string{"HOME=" + laptop.Cwd, "PATH=" + os.Getenv("PATH")}
		out, err := cmd.Output()
		Must(t, err)
		return string(out)
	}
	git("init", "-q")
	bystander := exec.CommandContext(ctx, "sleep", "600")
	Must(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() }) // the test's end kills it
	process, err := proc.Find(bystander.Process.Pid)
	Must(t, err)
	handoff := filepath.Join(laptop.Cwd, ".reins", "handoff-1.md")
	Must(t, loggen.AppendFile(handoff, []byte("mine")))
	Must(t, laptop.Store.Guards.Change(ctx, []event.SessionKey{{}}, func([]store.Guard) map[string]string {
		return map[string]string{"token-budget": "1", "on-limit": "stop", "checkpoints": "on", "resume": "on"}
	}))

	log := loggen.NewSession(1, time.Now())
	log.Cwd = laptop.Cwd
	Must(t, log.Append(box.Cwd, slices.Concat(log.Prompt("Port billing"), log.Turn())))
	key := Key(log)
	session := laptop.awaitSession(key)
	laptop.awaitAnswers("box")
	box.stop()
	progress, err := json.Marshal(map[string]any{"process": process.ID, "launched": process.ID, "expires": soon(), "step": "stopping"})
	Must(t, err)
	for i, verb := range []event.Verb{event.VerbStop, event.VerbRestart, event.VerbResume, event.VerbReset, event.VerbUndo} {
		Must(t, laptop.Store.Journal.Receive(ctx, "box", store.SharedEntry{ID: int64(100 + i), Agent: key.Agent, Session: key.ID, Verb: verb,
			Status: event.StatusSent, Handoff: handoff, Progress: string(progress)}))
	}
	state := fmt.Sprintf(`{"sees":["claude"],"sessions":[{"agent":"claude","id":%q,"state":"crashed"}]}`, key.ID)
	_, err = laptop.bucket("reins-state").PutString(ctx, "box", state)
	Must(t, err)
	equal(t, "its process here", laptop.awaitState(session, event.StateCrashed).Process, proc.ID{})

	// The same rules do stop a session of the laptop's, so the guards and the worker have had their turn.
	line := fmt.Sprintf(`{"session":"own","kind":"reply","text":"x","model":"m","usage":{"output":5},"time":%q}`+"\n", time.Now().Format(time.RFC3339Nano))
	Must(t, loggen.AppendFile(filepath.Join(native.Folder(laptop.Env), "own.jsonl"), []byte(line)))
	laptop.journal(event.SessionKey{Agent: native.Name, ID: "own"}, 1)
	Must(t, laptop.Actions.Confirm(ctx))
	equal(t, "the journal", laptop.journal(key, 5), " sent,  sent,  sent,  sent,  sent")
	equal(t, "work for it here", slices.ContainsFunc(laptop.openEntries(), func(e event.Entry) bool { return e.Session == key }), false)
	_, err = laptop.Actions.Submit(ctx, actions.Request{Session: key, Verb: event.VerbStop, Origin: event.OriginGuard})
	holds(t, "a guard's action", err, "acts only on its own machine")

	lost, err := laptop.Actions.Lost(ctx)
	Must(t, err)
	equal(t, "what resume --all would bring back", len(lost), 0)
	offered, err := laptop.Actions.Logs(key.Agent).InDirectory(ctx, laptop.Cwd, 0)
	Must(t, err)
	recent, err := laptop.Actions.Logs(key.Agent).Sessions(ctx, time.Time{})
	Must(t, err)
	equal(t, "what a process could be matched to", len(offered)+len(recent), 0)
	_, err = laptop.ResolveLive(ctx, ".")
	holds(t, "the session of this directory", err, "not in the archive")
	holds(t, "naming a pane", laptop.Actions.Pin(ctx, key, "%0"), "does not cross machines")
	_, err = laptop.Actions.Attach(ctx, key, "")
	holds(t, "attach", err, "its screen is on box")
	_, err = laptop.Guards.Check(ctx, key, guard.Settings{guard.KeyCheckpoints: guard.On})
	holds(t, "a guard", err, "runs only where its agent does")

	Must(t, laptop.Checkpoints.CatchUp(ctx, session))
	diff, err := laptop.Relay.AllDiffs().Diff(ctx, session, 0)
	Must(t, err)
	equal(t, "the diff's source", diff.Source, checkpoint.FromLog)
	_, err = laptop.Checkpoints.PlanUndo(ctx, session, 0)
	holds(t, "an undo", err, "its files are on box")
	equal(t, "the refs", git("for-each-ref"), "")
	Must(t, os.Remove(log.Path(box.Cwd)))
	_, _ = laptop.Restore(ctx, key) // it may refuse; what counts is where it writes
	if _, err := os.Stat(log.Path(box.Cwd)); err == nil {
		t.Error("a restore wrote to the path that the box gave")
	}

	plan, err := laptop.PlanErasure(ctx, []event.SessionKey{key})
	Must(t, err)
	equal(t, "the files that forget would delete", fmt.Sprint(plan.Files), "[]")
	equal(t, "the bystander lives", process.Alive(), true)
}

func TestAnotherMachineCannotSpeakForASessionOfThisOne(t *testing.T) {
	_, laptop, box, job := pair(t, false)
	ctx := t.Context()
	_, err := laptop.bucket("reins-state").PutString(ctx, "other", `{"sessions":[{"agent":"native","id":"job","state":"blocked"}]}`)
	Must(t, err)
	Must(t, box.Store.Journal.Receive(ctx, "other",
		store.SharedEntry{ID: 1, Agent: job.Agent, Session: job.ID, Verb: event.VerbSteer, Origin: event.OriginOperator, Status: event.StatusQueued, Text: "planted"},
		store.SharedEntry{ID: 2, Agent: job.Agent, Session: "theirs", Verb: event.VerbRestart, Status: event.StatusDelivered, Successor: job.ID}))
	Eventually(t, "the box has heard it", func() bool {
		now, err := box.Actions.Observe(ctx)
		Must(t, err)
		return !now.Machine("other").Gone
	})

	now, err := box.Actions.Observe(ctx)
	Must(t, err)
	session := box.awaitSession(job)
	equal(t, "its machine, parent and state", fmt.Sprint(now.HostOf(session), session.Parent, now.Status(session).State), string(event.StateUnknown))
	equal(t, "the running sessions", len(now.RunningAnywhere()), 0)
	taken, err := box.Actions.Take(ctx, job, "inbox", event.VerbSteer)
	Must(t, err)
	equal(t, "its inbox", len(taken), 0)
	brief, err := box.Actions.Brief(ctx, job)
	Must(t, err)
	equal(t, "a restart's prompt", brief.Prompt(), "Count the herons")
}
