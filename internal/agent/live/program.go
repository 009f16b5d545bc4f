// Package live controls agents whose logs do not say which process writes them. An agent describes
// itself as a [Program]; this package finds its processes, works out which session each has, and
// reads and builds its command lines.
package live

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// Program is what is particular to one agent's program.
type Program struct {
	// Names are what its executable or script may be called. The first is its usual command.
	Names []string
	// Package is part of the script's path, where the script has a name such as index.js.
	Package string
	// Folder is where it keeps its logs, in an environment. A process is this reins's business only
	// if its folder is the one that reins reads.
	Folder func(env agent.Env) string
	Syntax Syntax
	// Describe fills in what a process's command line and environment tell.
	Describe func(p *Process)
	// Registered, if set, returns the session that a process says it has now, or "". It need not have a log yet.
	Registered func(p *Process) string
	Terminal   *tmux.Profile
	// Redraws says that the screen shows nothing but the current conversation, so that even a
	// session from before the process began can be recognised on it.
	Redraws bool
	// Unverified says that Terminal was not checked against the real program. The agent then counts
	// as idle only if its log agrees.
	Unverified bool
	// Ask, if set, gets the word of the agent's own API. It is given the sessions that were updated
	// while any of the processes ran.
	Ask func(ctx context.Context, processes []*Process, recent []event.Session) []Report
}

// Role is what a process is for.
type Role int

// The roles.
const (
	Interactive Role = iota
	Headless         // it runs one turn of one session, and exits
	Server           // it serves any number of sessions, and is never signalled
	Other            // it has no session, as when it logs in
)

// Process is one of a program's processes.
type Process struct {
	proc.Info
	Started time.Time
	Line    Line
	Env     proc.Environ
	// Dir is the directory that its sessions work in.
	Dir string

	Role Role
	// Session is the one that its command line names. An interactive process may have left it since.
	Session string
	// Client says that a Server may run its turns.
	Client bool
	// Address is where its own API listens.
	Address string
	// Folder is where it keeps its logs.
	Folder string
	// Relauncher, if set, is the parent that replaces it with a new process once its folder is trusted.
	Relauncher proc.ID

	pane       tmux.Pane
	paneSought bool
	// shown is the session that was last recognised on its screen.
	shown string
}

// Report is what an agent's own API says of a session.
type Report struct {
	agent.Instance
	// Holder runs the session's turns.
	Holder *Process
	// Lingers says that the session is over unless some other process has it.
	Lingers bool
	// Fallback says that the report holds only if no other process has the session.
	Fallback bool
}

// Controller returns the program's controller, to which the agent adds its routers and launcher.
func (p Program) Controller(env agent.Env, table *Table) agent.Controller {
	return agent.Controller{Finder: &finder{program: p, folder: p.Folder(env), table: table}, Terminal: p.Terminal}
}

// mayBe tells from the short name alone whether a process is worth a closer look.
func (p Program) mayBe(info proc.Info) bool {
	return isInterpreter(info.Name) || strings.Contains(info.Name, p.Names[0])
}

func (p Program) is(line Line) bool {
	if len(line.Program) == 0 {
		return false
	}
	path := line.Program[len(line.Program)-1]
	// Wrappers hide the real file behind a dot, and native builds end in their platform.
	name, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(path), "."), ".")
	for _, suffix := range []string{"-x86_64-", "-aarch64-", "-wrapped"} {
		name, _, _ = strings.Cut(name, suffix)
	}
	return slices.Contains(p.Names, name) || p.Package != "" && strings.Contains(path, p.Package)
}

// inspect returns nil unless the process is the program's, and keeps its logs in the folder.
func (p Program) inspect(info proc.Info, folder os.FileInfo) *Process {
	args, err := info.Args()
	process := &Process{Info: info, Line: p.Syntax.Parse(args)}
	if err != nil || !p.is(process.Line) {
		return nil
	}
	process.Env, err = info.Environ()
	if err != nil {
		return nil
	}
	process.Dir, err = info.Cwd()
	if err != nil {
		return nil
	}
	process.Started = info.StartedAt()
	process.Folder = process.Abs(p.Folder(agent.Env{Home: process.Env.Get("HOME"), Getenv: process.Env.Get}))
	if own, err := info.Stat(process.Folder); err != nil || !os.SameFile(own, folder) {
		return nil
	}
	if p.Describe(process); process.Role == Interactive && info.Terminal == 0 {
		process.Role = Headless
	}
	if process.Role == Other {
		return nil
	}
	return process
}

// Abs resolves a path as the process would.
func (p *Process) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Dir, path)
}

// Keeps reports whether any of a session's logs is in the process's folder.
func (p *Process) Keeps(trace agent.Trace) bool { return Within(p.Folder, trace.Paths) }

// Within reports whether any of the paths is in the folder, by whatever links each is named.
func Within(folder string, paths []string) bool {
	want, err := os.Stat(folder)
	if err != nil {
		return false
	}
	for _, path := range paths {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, want) {
				return true
			}
		}
	}
	return false
}
