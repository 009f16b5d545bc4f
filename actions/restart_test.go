package actions

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/uuid"

	"reins/internal/agent/claude"
	"reins/internal/event"
)

const secretSettings = `{"env":{"DEPLOY_TOKEN":"hunter2hunter2"}}`

func TestRestartKeepsFlagsAndEnvironmentAndStoresNoSecret(t *testing.T) {
	l := newLab(t)
	a := l.start("WORK", event.StateWorking, "--settings", secretSettings)
	tool := l.tool()

	entry := l.do(Request{Session: a.key, Verb: event.VerbRestart, Text: "--help is not a flag here"})

	equal(l, "the old process or its tool runs", a.process.Alive() || tool.Alive(), false)
	next := l.look(event.SessionKey{Agent: a.key.Agent, ID: entry.Successor})
	equal(l, "pane", next.seen.Pane, a.pane)
	equal(l, "directory", next.session.Cwd, l.dir)
	equal(l, "link", string(next.session.Relation)+" of "+next.session.Parent, "restart of "+a.key.ID)
	args, _ := next.status.Process.Args()
	equal(l, "flags", strings.Join(args[1:8], " "), "--home "+l.home+" --settings "+secretSettings+" --session-id "+entry.Successor+" --")
	env, _ := next.status.Process.Environ()
	equal(l, "environment", env.Get("COLOUR"), "ultramarine")
	option, err := a.pane.RemainOnExit(l.ctx)
	l.must(err)
	equal(l, "the pane's option", option, "")
	files, _ := filepath.Glob(l.home + "/archive/reins.db*")
	// Closing one of SQLite's files here would drop this process's locks on it, so the archive goes first.
	l.must(l.store.Close())
	for _, file := range files {
		equal(l, file+" holds a secret", strings.Contains(l.read(file), "hunter2") || strings.Contains(l.read(file), "ultramarine"), false)
	}

	l.Service = l.open()
	l.must(next.status.Process.Signal(syscall.SIGKILL))
	l.await(next.session.Key, event.StateCrashed)
	l.ends(l.submit(Request{Session: next.session.Key, Verb: event.VerbResume}), event.StatusFailed, "held a secret")
}

func TestNothingIsStoppedForASuccessorThatCannotStart(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle)
	l.touch("broken")
	for _, verb := range []event.Verb{event.VerbReset, event.VerbRestart, event.VerbResume} {
		l.ends(l.submit(Request{Session: a.key, Verb: verb}), event.StatusFailed, "the fake cannot start")
	}
	l.must(os.Remove(l.home + "/fake"))
	l.ends(l.submit(Request{Session: a.key, Verb: event.VerbRestart}), event.StatusFailed, "cannot be found")
	equal(l, "the process runs", a.process.Alive(), true)
}

func TestStopThenResumesThatFailAndOneThatWorks(t *testing.T) {
	l := newLab(t)
	a := l.start("WORK", event.StateWorking)
	resume := Request{Session: a.key, Verb: event.VerbResume, Text: "Carry on"}
	l.do(Request{Session: a.key, Verb: event.VerbStop})
	equal(l, "state", l.look(a.key).status.State, event.StateExited)

	log := l.logPath(a.key.ID)
	l.must(os.Rename(log, l.home+"/kept"))
	l.refuses(resume, "no log of this session")
	restores := 0
	l.options.Restore = func(context.Context, event.SessionKey, string) error {
		if restores++; restores > 1 {
			return nil
		}
		return os.Rename(l.home+"/kept", log)
	}
	l.touch("dies")
	l.ends(l.submit(resume), event.StatusFailed, "the new process exited")

	l.must(os.Remove(l.dir + "/dies"))
	l.do(resume)
	equal(l, "restores, the second with the log in place", restores, 2)
	equal(l, "pane", l.look(a.key).seen.Pane, a.pane)
	option, err := a.pane.RemainOnExit(l.ctx)
	l.must(err)
	equal(l, "the pane's option", option, "")

	l.touch("forgets")
	blank := l.stepOnce(l.submit(resume))
	l.clock.Advance(l.patience.reaction)
	l.ends(blank, event.StatusFailed, "without the conversation")
}

func TestARestartThatWasCutOffAfterTheStopIsFinished(t *testing.T) {
	l := newLab(t)
	a := l.start("Port billing", event.StateIdle)
	entry := l.submit(Request{Session: a.key, Verb: event.VerbRestart})
	j, err := l.newJob(entry, l.look(a.key))
	l.must(err)
	l.must(j.begin(l.ctx, stepStopping, ChannelTmux, ""))
	l.must(stopProcess(l.ctx, j, a.pane))

	l.Service = l.open()
	entry = l.ends(entry, event.StatusDelivered, "")

	next := l.look(event.SessionKey{Agent: a.key.Agent, ID: entry.Successor})
	equal(l, "pane", next.seen.Pane, a.pane)
	equal(l, "running sessions", len(next.snapshot.Running()), 1)
	l.holds("its log", l.read(l.logPath(entry.Successor)), "Port billing")
}

func TestResumeKeepsWhatLocatesTheLogAndNamesWhatItLacks(t *testing.T) {
	l := newLab(t)
	key := event.SessionKey{Agent: claude.Name, ID: uuid.NewString()}
	l.pane("env", "CLAUDE_CONFIG_DIR="+l.home+"/.claude", "ANTHROPIC_AUTH_TOKEN=hunter2", l.home+"/fake", "--home", l.home, "--session-id", key.ID, "Hello")
	l.until("the agent has answered", func() bool { return l.look(key).session.LastSeq > 1 })
	l.await(key, event.StateIdle)
	resume := Request{Session: key, Verb: event.VerbResume}
	plan, err := l.Check(l.ctx, resume)
	l.must(err)
	equal(l, "variables lacking while it runs", len(plan.Lacks), 0)
	l.do(Request{Session: key, Verb: event.VerbStop})

	plan, err = l.Check(l.ctx, resume)
	l.must(err)
	equal(l, "variables lacking", strings.Join(plan.Lacks, " "), "ANTHROPIC_AUTH_TOKEN")
	l.holds("the plan", plan.Why, "may lack ANTHROPIC_AUTH_TOKEN")
	saved, err := l.store.Journal.Processes(l.ctx, 0, 100)
	l.must(err)
	equal(l, "the journal holds the value", strings.Contains(string(saved[0].Facts), "hunter2"), false)

	l.do(resume)
	env, _ := l.look(key).status.Process.Environ()
	equal(l, "its folder", env.Get("CLAUDE_CONFIG_DIR"), l.home+"/.claude")
	entries, err := l.Entries(l.ctx, key)
	l.must(err)
	l.holds("the notice", entries[len(entries)-1].Text, "lacks ANTHROPIC_AUTH_TOKEN")
}

func TestAResumeWhoseDirectoryIsGoneAsksForAnother(t *testing.T) {
	l := newLab(t)
	a := l.start("Hello", event.StateIdle)
	l.do(Request{Session: a.key, Verb: event.VerbStop})
	l.must(os.RemoveAll(l.dir))
	l.ends(l.submit(Request{Session: a.key, Verb: event.VerbResume}), event.StatusFailed, "`reins resume "+a.key.ID[:8]+" --dir DIR`")
}
