package tui

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"

	"reins/internal/archivetest"
)

var program archivetest.Program

func TestMain(m *testing.M) { os.Exit(archivetest.WithProgram(m, &program)) }

// onPty is the real binary on a terminal that answers no query.
type onPty struct {
	testing.TB
	command  *exec.Cmd
	pty, tty *os.File
	cooked   *term.State

	mu      sync.Mutex
	output  []byte
	arrived chan struct{}
}

func reinsIn(home string, args ...string) *exec.Cmd {
	command := program.Command(home, filepath.Join(home, "reins.db"), args...)
	command.Env = append(command.Env, "TERM=xterm-256color", "TMUX_TMPDIR="+home)
	return command
}

func startOnPty(t testing.TB, command *exec.Cmd, width, height int) *onPty {
	t.Helper()
	p := &onPty{TB: t, command: command, arrived: make(chan struct{}, 1)}
	var err error
	p.pty, p.tty, err = pty.Open()
	archivetest.Must(t, err)
	archivetest.Must(t, pty.Setsize(p.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
	p.cooked, err = term.GetState(p.pty.Fd())
	archivetest.Must(t, err)
	command.Stdin, command.Stdout, command.Stderr = p.tty, p.tty, p.tty
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	archivetest.Must(t, command.Start())
	t.Cleanup(p.close)
	go p.read()
	return p
}

func (p *onPty) close() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
	_ = p.tty.Close()
	_ = p.pty.Close()
}

func (p *onPty) read() {
	for buffer := make([]byte, 64<<10); ; {
		n, err := p.pty.Read(buffer)
		if err != nil {
			return
		}
		p.mu.Lock()
		p.output = append(p.output, buffer[:n]...)
		p.mu.Unlock()
		select {
		case p.arrived <- struct{}{}:
		default:
		}
	}
}

// await waits for text, and returns and forgets the output up to its end.
func (p *onPty) await(text string) string {
	p.Helper()
	for deadline := time.After(2 * time.Minute); ; {
		p.mu.Lock()
		before, after, found := bytes.Cut(p.output, []byte(text))
		if found {
			p.output = after
		}
		p.mu.Unlock()
		if found {
			return string(before) + text
		}
		select {
		case <-p.arrived:
		case <-deadline:
			p.Fatalf("%q never came; the last output is %q", text, before[max(len(before)-2000, 0):])
		}
	}
}

// press forgets the output so far.
func (p *onPty) press(keys string) {
	p.Helper()
	p.mu.Lock()
	p.output = nil
	p.mu.Unlock()
	_, err := p.pty.WriteString(keys)
	archivetest.Must(p, err)
}

func TestACommandAsksTheTerminalNothing(t *testing.T) {
	t.Parallel()
	if output := startOnPty(t, reinsIn(t.TempDir(), "version"), 80, 24).await("\n"); strings.Contains(output, "\x1b") {
		t.Errorf("reins version wrote %q", output)
	}
}

func TestTheTerminalIsRestoredOnEveryExit(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*onPty){
		"q":       func(p *onPty) { p.press("q") },
		"ctrl+c":  func(p *onPty) { p.press("\x03") },
		"SIGTERM": func(p *onPty) { archivetest.Must(p, p.command.Process.Signal(syscall.SIGTERM)) },
		"SIGHUP":  func(p *onPty) { archivetest.Must(p, p.command.Process.Signal(syscall.SIGHUP)) },
	} {
		p := startOnPty(t, reinsIn(t.TempDir()), 80, 24)
		p.await("No agent has logged")
		end(p)
		restored := p.await(ansi.ResetModeAltScreenSaveCursor)
		archivetest.Must(t, p.command.Wait())
		state, err := term.GetState(p.pty.Fd())
		if err != nil || !reflect.DeepEqual(state, p.cooked) || !strings.Contains(restored, ansi.ShowCursor) || !strings.Contains(restored, ansi.ResetModeMouseNormal) {
			t.Errorf("%s: the terminal is left as %+v (%v) after %q", name, state, err, restored)
		}
	}
}

func TestTheRealTerminal(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	log := filepath.Join(home, "agent.log")
	archivetest.Must(t, os.WriteFile(log, []byte("the first line\n"), 0o600))
	command := reinsIn(home, log)
	command.Env = append(command.Env, `EDITOR=echo "$TERM" >`)
	p := startOnPty(t, command, 80, 24)
	p.await("following")

	p.press("\x1b]11;rgb:ffff/ffff/ffff\x1b\\")
	p.await("38;5;25mreins") // the light theme's accent

	p.press("s\x07")
	p.await(ansi.ResetModeAltScreenSaveCursor)
	p.await("xterm-256color")

	archivetest.Must(t, pty.Setsize(p.pty, &pty.Winsize{Cols: 20, Rows: 5}))
	p.await("reins needs a larg")
}

func TestWrongCalls(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	for call, want := range map[string]string{
		"":            "needs a terminal",
		"serch word":  "did you mean `reins search`?",
		"frobnicate":  `unknown command "frobnicate"`,
		"missing.log": "missing.log: no such file",
		"--json":      "--json needs a command",
	} {
		command := reinsIn(home, strings.Fields(call)...)
		output, _ := command.CombinedOutput()
		if code := command.ProcessState.ExitCode(); code != 2 || !strings.Contains(string(output), want) {
			t.Errorf("reins %s: exit %d with %q, want 2 with %q", call, code, output, want)
		}
	}
	if left, _ := os.ReadDir(home); len(left) > 0 {
		t.Errorf("a wrong call left %v", left)
	}
}
