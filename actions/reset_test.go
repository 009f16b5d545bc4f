package actions

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"reins/internal/event"
)

func TestEachStepOfAResetCanBeTakenByAnotherProcess(t *testing.T) {
	l := newLab(t)
	a := l.start("Port billing", event.StateIdle)
	l.touch("claude-progress.txt")
	l.do(steer(a, "Keep the old API"))
	guard := steer(a, "You are circling")
	guard.Origin = event.OriginGuard
	l.do(guard)
	entry := l.submit(Request{Session: a.key, Verb: event.VerbReset})
	l.refuses(Request{Session: a.key, Verb: event.VerbRestart}, "a reset of this session is under way")

	l.until("the reset has ended", func() bool {
		l.Service = New(l.options)
		entry = l.stepOnce(entry)
		return !entry.Status.Open()
	})

	l.ends(entry, event.StatusDelivered, "")
	equal(l, "handoff", l.read(entry.Handoff), "Next: refunds.\n\n\n"+correctionsHeading+"\n\n- Keep the old API\n")
	l.holds("the successor's log", l.read(l.logPath(entry.Successor)), entry.Handoff, "claude-progress.txt")
	a.key.ID = entry.Successor
	equal(l, "its process", l.await(a.key, event.StateIdle).Process, a.process)
	l.do(steer(a, "Use cents"))
	brief, err := l.Brief(l.ctx, a.key)
	l.must(err)
	equal(l, "the brief across the reset", brief.Prompt(), "Port billing\n\nThe operator has since said, oldest first:\n- Keep the old API\n- Use cents\n")
}

func TestWithoutAHandoffTheContextIsKept(t *testing.T) {
	l := newLab(t)
	l.touch("lazy")
	a := l.start("Port billing", event.StateIdle)

	entry := l.ends(l.submit(Request{Session: a.key, Verb: event.VerbReset}), event.StatusFailed, "wrote no handoff")

	equal(l, "one from the log is offered", entry.OfferLog, true)
	equal(l, "the session's process", l.look(a.key).status.Process, a.process)
}

func TestHandoffFromTheLogOfACrashedAgent(t *testing.T) {
	l := newLab(t)
	a := l.start("Port billing", event.StateIdle)
	l.do(steer(a, "LIMIT yourself to cents"))
	l.await(a.key, event.StateLimited)
	l.must(a.process.Signal(syscall.SIGKILL))
	l.await(a.key, event.StateCrashed)

	entry := l.do(Request{Session: a.key, Verb: event.VerbReset, Source: FromAgentOrLog})

	handoff := l.read(entry.Handoff)
	l.holds("the handoff", handoff, "## Goal\n\nPort billing", "- Port refunds (pending)", "- /src/charge.go",
		"## Last errors\n\n- result", "- LIMIT yourself to cents")
	equal(l, "it lists a finished todo", strings.Contains(handoff, "Port charges"), false)
	equal(l, "it lists an edit that failed", strings.Contains(handoff, "missing.go"), false)
	l.holds("the way to the successor, whose pane went with the crash", entry.Attach, "attach")
	env, _ := l.look(event.SessionKey{Agent: a.key.Agent, ID: entry.Successor}).status.Process.Environ()
	equal(l, "a variable that only reins has", env.Get("SET_AFTER_TMUX"), "yes")
}

func TestResetFromTheOperatorsFileLeavesItAsItIs(t *testing.T) {
	l := newLab(t)
	a := l.start("Port billing", event.StateIdle)
	l.do(steer(a, "WORK on refunds"))
	l.await(a.key, event.StateWorking)
	l.must(os.WriteFile(l.dir+"/mine.md", []byte("My notes"), 0o600))

	entry := l.do(Request{Session: a.key, Verb: event.VerbReset, Handoff: l.dir + "/mine.md"})

	equal(l, "the file", l.read(entry.Handoff), "My notes")
	l.holds("the successor's log", l.read(l.logPath(entry.Successor)), "mine.md", "- WORK on refunds")
	equal(l, "the busy process runs", a.process.Alive(), false)
}
