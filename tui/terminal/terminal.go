// Package terminal runs a Bubble Tea model on the whole screen.
//
// It stands in for Bubble Tea's renderer, which wakes 60 times a second whether or not anything
// changed, and holds each frame until its next tick. Here a frame is written when it is made.
package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"reins/tui/terminal/noquery"
)

var _ = noquery.End()

// Lines do not wrap, so a character that a terminal draws wider than we think spoils only its line.
const (
	takeScreen = ansi.SetModeAltScreenSaveCursor + ansi.HideCursor + ansi.ResetModeAutoWrap + ansi.SetModeBracketedPaste +
		ansi.SetModeMouseNormal + ansi.SetModeMouseExtSgr + ansi.SetModeFocusEvent
	returnScreen = ansi.ResetModeFocusEvent + ansi.ResetModeMouseExtSgr + ansi.ResetModeMouseNormal + ansi.ResetModeBracketedPaste +
		ansi.SetModeAutoWrap + ansi.ResetStyle + ansi.ShowCursor + ansi.ResetModeAltScreenSaveCursor
)

// Terminal is the operator's terminal.
type Terminal struct {
	in, out *os.File
	program *tea.Program
	frames  chan string

	mu sync.Mutex
	// cooked is the state to restore, and nil while the terminal is not ours.
	cooked *term.State
	shown  []string
}

// ErrNotTerminal says that the input or the output is something else.
var ErrNotTerminal = errors.New("not a terminal")

// Open checks that both files are a terminal, and changes nothing yet.
func Open(in, out *os.File) (*Terminal, error) {
	if !term.IsTerminal(in.Fd()) || !term.IsTerminal(out.Fd()) {
		return nil, ErrNotTerminal
	}
	return &Terminal{in: in, out: out, frames: make(chan string, 1)}, nil
}

// Run shows the model until it quits or ctx ends, and restores the terminal whatever happens.
func (t *Terminal) Run(ctx context.Context, model tea.Model) error {
	if err := t.take(); err != nil {
		return err
	}
	defer t.release()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	t.program = tea.NewProgram(painted{model, t}, tea.WithContext(ctx), tea.WithoutRenderer(), tea.WithoutSignalHandler(),
		tea.WithInput(&replyFilter{File: t.in, send: func(msg tea.Msg) { t.program.Send(msg) }}), tea.WithOutput(t.out))
	go t.watchSignals(ctx)
	go t.paintFrames(ctx)
	t.Emit(ansi.RequestBackgroundColor)
	if _, err := t.program.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (t *Terminal) take() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	cooked, err := term.MakeRaw(t.in.Fd())
	if err != nil {
		return err
	}
	t.cooked, t.shown = cooked, nil
	_, err = t.out.WriteString(takeScreen)
	return err
}

// release ignores errors: a terminal that has gone away needs no restoring.
func (t *Terminal) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cooked != nil {
		_, _ = t.out.WriteString(returnScreen)
		_ = term.Restore(t.in.Fd(), t.cooked)
		t.cooked = nil
	}
}

// Emit writes a control sequence between frames.
func (t *Terminal) Emit(sequence string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, _ = t.out.WriteString(sequence)
}

func (t *Terminal) watchSignals(ctx context.Context) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for {
		t.repaint()
		select {
		case <-resized:
		case <-ctx.Done():
			return
		}
	}
}

// repaint forgets what is on the screen, and tells the model the size.
func (t *Terminal) repaint() {
	t.mu.Lock()
	t.shown = nil
	t.mu.Unlock()
	width, height, err := term.GetSize(t.out.Fd())
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24 // a serial line or a fresh pty has no size
	}
	t.program.Send(tea.WindowSizeMsg{Width: width, Height: height})
}

func (t *Terminal) paintFrames(ctx context.Context) {
	for {
		select {
		case frame := <-t.frames:
			t.paint(strings.Split(frame, "\n"))
		case <-ctx.Done():
			return
		}
	}
}

// paint writes the lines that changed.
func (t *Terminal) paint(lines []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cooked == nil {
		return
	}
	var changes strings.Builder
	for y, line := range lines {
		if len(t.shown) != len(lines) || t.shown[y] != line {
			changes.WriteString(ansi.CursorPosition(1, y+1) + ansi.ResetStyle + ansi.EraseLineRight + line)
		}
	}
	t.shown = lines
	if changes.Len() > 0 {
		_, _ = t.out.WriteString(ansi.SetModeSynchronizedOutput + changes.String() + ansi.ResetModeSynchronizedOutput)
	}
}

// painted hands each frame of a model to the terminal. A slow terminal gets only the latest.
type painted struct {
	tea.Model
	terminal *Terminal
}

func (p painted) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	defer p.terminal.releaseOnPanic()
	model, cmd := p.Model.Update(msg)
	return painted{model, p.terminal}, cmd
}

func (p painted) View() string {
	defer p.terminal.releaseOnPanic()
	frame := p.Model.View()
	select {
	case <-p.terminal.frames:
	default:
	}
	p.terminal.frames <- frame
	return frame
}

// releaseOnPanic lets Bubble Tea print a panic where it can be read.
func (t *Terminal) releaseOnPanic() {
	if cause := recover(); cause != nil {
		t.release()
		panic(cause)
	}
}

// Lend gives the terminal to run, and takes it back afterwards.
func (t *Terminal) Lend(run func() error, done func(error) tea.Msg) tea.Cmd {
	return tea.Exec(loan{t, run}, done)
}

// Command returns a function for Lend that runs a program in the terminal.
func (t *Terminal) Command(command *exec.Cmd) func() error {
	command.Stdin, command.Stdout, command.Stderr = t.in, t.out, t.out
	return command.Run
}

// Suspend stops the process group as Ctrl-Z would, and returns when it is continued.
func Suspend() error {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if err := syscall.Kill(0, syscall.SIGTSTP); err != nil {
		return err
	}
	select {
	case <-continued:
	case <-time.After(time.Second): // with no shell to continue it, the system ignores the signal
	}
	return nil
}

type loan struct {
	terminal *Terminal
	run      func() error
}

func (l loan) Run() error {
	l.terminal.release()
	err := errors.Join(l.run(), l.terminal.take())
	go l.terminal.repaint()
	return err
}

func (loan) SetStdin(io.Reader)  {}
func (loan) SetStdout(io.Writer) {}
func (loan) SetStderr(io.Writer) {}
