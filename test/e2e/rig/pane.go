package rig

import (
	"strings"
)

// Pane is a pane of the lab's tmux server, as the operator uses it.
type Pane struct {
	lab *Lab
	ID  string
}

// Tmux runs a command on the lab's server, which must succeed, and returns its output.
func (l *Lab) Tmux(args ...string) string {
	l.T.Helper()
	result := l.Run(l.Command("tmux", append([]string{"-u", "-f", "/dev/null"}, args...)...))
	if result.Code != 0 {
		l.T.Fatalf("tmux %q: %s", args, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

// Pane starts a command as the root process of a new pane of 110 by 36.
func (l *Lab) Pane(command ...string) Pane {
	l.T.Helper()
	// With a second word, tmux runs the command without a shell.
	return Pane{l, l.Tmux(append([]string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "110", "-y", "36",
		"-c", l.Dir, "env"}, command...)...)}
}

// PaneWithID returns a pane that something else has opened.
func (l *Lab) PaneWithID(id string) Pane { return Pane{l, id} }

// Shell opens a pane with an interactive shell.
func (l *Lab) Shell() Pane {
	l.T.Helper()
	pane := l.Pane("PS1=shell> ", "bash", "--norc")
	pane.Await("shell>")
	return pane
}

// Screen returns what the pane shows, or "" once it is gone.
func (p Pane) Screen() string {
	return strings.TrimRight(p.lab.Run(p.lab.Command("tmux", "-u", "capture-pane", "-p", "-t", p.ID)).Stdout, "\n")
}

// Await waits until the pane shows the text.
func (p Pane) Await(text string) {
	p.lab.T.Helper()
	p.lab.Until("the pane shows "+text, func() bool { return strings.Contains(p.Screen(), text) })
}

// Keys presses keys, by tmux's names for them.
func (p Pane) Keys(keys ...string) {
	p.lab.T.Helper()
	p.lab.Tmux(append([]string{"send-keys", "-t", p.ID}, keys...)...)
}

// Paste pastes text without submitting it.
func (p Pane) Paste(text string) {
	p.lab.T.Helper()
	p.lab.Tmux("set-buffer", "-b", "rig", "--", text, ";", "paste-buffer", "-p", "-d", "-b", "rig", "-t", p.ID)
}

// Say pastes a short line, waits to see it, and presses Enter.
func (p Pane) Say(text string) {
	p.lab.T.Helper()
	p.Paste(text)
	p.Await(text)
	p.Keys("Enter")
}
