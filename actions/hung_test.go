package actions

import (
	"context"
	"errors"
	"syscall"
	"testing"

	"github.com/google/uuid"

	"reins/actions/observe"
	"reins/internal/agent/claude"
	"reins/internal/event"
	"reins/internal/outside"
	"reins/internal/tmux"
)

func TestAHungTmuxServerFailsNoActionElsewhere(t *testing.T) {
	l := newLab(t)
	healthy := l.start("WORK on", event.StateWorking)
	server, hung := tmux.Server(l.home+"/hung"), event.SessionKey{Agent: claude.Name, ID: uuid.NewString()}
	pane, err := server.NewSession(l.ctx, "hung", l.dir, []string{l.home + "/fake", "--home", l.home, "--session-id", hung.ID})
	l.must(err)
	l.Cleanup(func() { _, _ = server.Run(context.Background(), "kill-server") })
	screen, err := pane.Read(l.ctx)
	l.must(err)
	root, err := screen.Foreground()
	l.must(err)
	daemon := root.Lineage()[1]
	l.must(daemon.Signal(syscall.SIGSTOP))
	l.Cleanup(func() { _ = daemon.Signal(syscall.SIGCONT) })
	observed := func() *observe.Snapshot {
		snapshot, err := l.Observe(l.ctx)
		l.must(err)
		return snapshot
	}
	l.until("the agent is found", func() bool { return observed().Sighting(hung).Running() })

	l.do(Request{Session: healthy.key, Verb: event.VerbInterrupt})

	equal(l, "the hung server is passed over", errors.Is(observed().Sighting(hung).NoPane, outside.ErrSilent), true)
	l.must(daemon.Signal(syscall.SIGCONT))
	l.until("its pane is journalled", func() bool { return observed().Record(hung).Pane == pane })
}
