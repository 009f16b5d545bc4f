package bench

import (
	"bytes"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	. "reins/internal/archivetest"
)

// terminalUI is the real program on a pseudo-terminal.
type terminalUI struct {
	*exec.Cmd
	// firstFrame is how long it took to list sessions.
	firstFrame time.Duration
	close      func()
}

func (l *logs) startUI(b *testing.B) *terminalUI {
	ui := &terminalUI{Cmd: l.reins()()}
	ui.Env = append(ui.Env, "TERM=xterm-256color", "TMUX_TMPDIR="+l.home)
	start := time.Now()
	terminal, err := pty.StartWithSize(ui.Cmd, &pty.Winsize{Cols: 160, Rows: 42})
	Must(b, err)
	ui.close = sync.OnceFunc(func() {
		_ = ui.Process.Kill()
		_ = ui.Wait()
		_ = terminal.Close()
	})
	b.Cleanup(ui.close)
	var shown []byte
	for buffer := make([]byte, 64<<10); !bytes.Contains(shown, []byte("1 of ")); {
		n, err := terminal.Read(buffer)
		Must(b, err)
		shown = append(shown, buffer[:n]...)
	}
	ui.firstFrame = time.Since(start)
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	return ui
}

// openUI returns once the UI has looked at every log, and so can spare a command that work.
func (l *logs) openUI(b *testing.B) *terminalUI {
	ui := l.startUI(b)
	Eventually(b, "the UI answers commands", func() bool {
		time.Sleep(500 * time.Millisecond)
		debug, err := l.reins("sessions", "--limit", "1", "--debug", "/dev/stderr")().CombinedOutput()
		return err == nil && (strings.Contains(string(debug), "answered=true") || runtime.GOOS != "linux")
	})
	return ui
}
