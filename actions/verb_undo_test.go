package actions

import (
	"os/exec"
	"testing"

	"reins/actions/checkpoint"
	"reins/internal/event"
	"reins/test/need"
)

func TestAnUndoWhoseNoticeWaitsSaysSoAndIsNotUndoneByARetry(t *testing.T) {
	need.Program(t, "git")
	l := newLab(t)
	l.options.Checkpoints = checkpoint.New(l.store, checkpoint.Options{})
	l.must(exec.Command("git", "init", "-q", l.dir).Run())
	first, err := checkpoint.BeforeLaunch(l.ctx, l.dir)
	l.must(err)
	a := l.start("WORK", event.StateWorking, "--inbox", "off")
	l.must(checkpoint.Adopt(l.ctx, a.key, l.dir, first))
	l.touch("made")
	l.do(Request{Session: a.key, Verb: event.VerbInterrupt})
	l.await(a.key, event.StateIdle)
	_, err = a.pane.Server.Run(l.ctx, "send-keys", "-R", "-t", a.pane.ID) // a blank screen is not one to type into
	l.must(err)
	undo := Request{Session: a.key, Verb: event.VerbUndo}

	entry := l.stepOnce(l.stepOnce(l.submit(undo)))

	l.holds("the reason", entry.Reason, "the files are back", "has yet to be told")
	equal(l, "the files are back", FilesAreBack(entry) && !exists(l.dir+"/made") && SavedBy(entry) != "", true)
	l.refuses(undo, "only its notice to the agent is still open")
}
