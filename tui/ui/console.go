package ui

import (
	"context"
	"os/exec"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"reins/internal/human"
	"reins/internal/safetext"
)

// Console is what the UI needs of a terminal besides frames.
type Console interface {
	Emit(sequence string)
	Lend(run func() error, done func(error) tea.Msg) tea.Cmd
	Command(command *exec.Cmd) func() error
}

// Lend gives the terminal to run, and calls done when it is back, whatever came of it.
func (e *Env) Lend(run func() error, done func()) {
	e.Queue(e.Console.Lend(run, func(err error) tea.Msg {
		return Result(func() {
			done()
			if err != nil {
				e.Fail(err)
			}
		})
	}))
}

// RunProgram lends the terminal to a program.
func (e *Env) RunProgram(args []string) {
	e.Lend(e.Console.Command(exec.Command(args[0], args[1:]...)), func() {})
}

// Emit writes a control sequence to the terminal.
func (e *Env) Emit(sequence string, done func()) {
	e.Perform(func(context.Context) error {
		e.Console.Emit(sequence)
		return nil
	}, done)
}

// Copy puts text on the terminal's clipboard. It is made harmless, since it may be pasted into a terminal.
func (e *Env) Copy(text string) {
	const mostCopied = 500_000 // terminals drop longer sequences
	said := "copied " + human.Bytes(int64(len(text)))
	if len(text) > mostCopied {
		text, said = text[:mostCopied], "copied the first "+human.Bytes(mostCopied)
	}
	e.Emit(ansi.SetSystemClipboard(safetext.Block(text)), func() { e.Say(said) })
}
