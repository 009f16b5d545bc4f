package live

import (
	"errors"
	"slices"
	"strings"

	"reins/internal/agent"
	"reins/internal/proc"
)

// Launcher is an agent.Launcher, as data.
type Launcher struct {
	// Usual is the agent's command.
	Usual  string
	Syntax Syntax
	// NotReplayed names the flags that belong to one session, or only work without a terminal.
	NotReplayed string
	// BackgroundFlags names those that put a session under the agent's own daemon.
	BackgroundFlags string
	// Args returns all that follows the program, and the session's id if that is known beforehand.
	// A headless process gets its prompt on stdin.
	Args func(launch agent.Launch) (args []string, session string)
	// ResumesSilently says that an interactive process takes no prompt when it resumes a session.
	ResumesSilently bool
	// Unset names inherited variables that would mislead the agent.
	Unset []string
	// SignIn is that of agent.Command.
	SignIn string
	// Tool, if set, recognises a process that runs one of a session's tools.
	Tool func(session string, process proc.Info) bool
}

func (l Launcher) Replayable(args []string) agent.Invocation {
	line := l.Syntax.Parse(args)
	return agent.Invocation{Program: line.Program, Flags: line.Without(l.NotReplayed), Background: line.Has(l.BackgroundFlags)}
}

func (l Launcher) Command(launch agent.Launch) (agent.Command, error) {
	if isFlag(launch.Resume) {
		return agent.Command{}, errors.New("a session id cannot begin with a dash")
	}
	program := launch.Program
	if len(program) == 0 {
		program = []string{l.Usual}
	}
	launch.Flags = slices.Clip(launch.Flags) // so that Args may append
	omitted := l.ResumesSilently && launch.Resume != "" && !launch.Headless && launch.Prompt != ""
	if omitted {
		launch.Prompt = ""
	}
	args, session := l.Args(launch)
	command := agent.Command{Args: slices.Concat(program, args), Session: session, Unset: l.Unset, PromptOmitted: omitted, SignIn: l.SignIn,
		Probe: slices.Concat(program, []string{"--version"})}
	if launch.Headless {
		command.Stdin = launch.Prompt
	}
	return command, nil
}

func (l Launcher) IsTool(session string, process proc.Info) bool {
	return l.Tool != nil && l.Tool(session, process)
}

// SessionArgs returns a launch's flags and then the one that names its session, which it also returns.
// newFlag is empty for an agent that chooses the id of a new session itself.
func SessionArgs(launch agent.Launch, resumeFlag, newFlag string) (args []string, session string) {
	switch {
	case launch.Resume != "":
		return append(launch.Flags, resumeFlag, launch.Resume), launch.Resume
	case launch.NewID != "" && newFlag != "":
		return append(launch.Flags, newFlag, launch.NewID), launch.NewID
	}
	return launch.Flags, ""
}

// ToolShell recognises the shell that an agent starts for a command, with the session's id in a variable
// and with mark in its script. The variable alone would not do: an editor or a server that a tool once
// started has inherited it too.
func ToolShell(variable, mark string) func(session string, process proc.Info) bool {
	return func(session string, process proc.Info) bool {
		if process.Terminal != 0 || process.Group != process.PID || !strings.HasSuffix(process.Name, "sh") {
			return false
		}
		args, _ := process.Args()
		return slices.Contains(args, "-c") && strings.Contains(args[len(args)-1], mark) && process.PassedOn().Get(variable) == session
	}
}
