package tmux

import (
	"syscall"
	"testing"

	"reins/internal/proc"
)

func TestAPaneIsFreeBeforeItsShellNoticesThatItsProgramEnded(t *testing.T) {
	// tmux wakes a pane's root when it stops, so the shell to be stopped is a child of the root.
	pane, _, dir := open(t, "/bin/sh", "-c", "PS1=ready /bin/sh -i; true")
	must(t, pane.Start(t.Context(), dir, []string{"sleep", "600"}))
	var program proc.Info
	until(t, "the program runs", func() bool {
		program, _ = shown(t, pane, "sleep").Foreground()
		return program.Name == "sleep"
	})

	must(t, syscall.Kill(program.Parent, syscall.SIGSTOP))
	t.Cleanup(func() { _ = syscall.Kill(program.Parent, syscall.SIGKILL) })
	must(t, syscall.Kill(program.PID, syscall.SIGKILL))
	until(t, "the program has ended", func() bool { return !program.Alive() })
	must(t, pane.Free(t.Context()))
}
