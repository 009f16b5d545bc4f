package control

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/agent"
	"reins/internal/proc"
)

// Flags by how many values they take. Any other is taken to have one, if a value follows it.
const (
	switches = ` -c --continue -p --print --fork-session --bg --background --reply-on-resume --desktop --tmux --verbose --bare --brief --ide
		--chrome --no-chrome --allow-dangerously-skip-permissions --dangerously-skip-permissions --disable-slash-commands
		--ax-screen-reader --exclude-dynamic-system-prompt-sections --restricted --safe-mode --strict-mcp-config --mcp-debug
		--forward-subagent-text --include-hook-events --include-partial-messages --no-session-persistence --replay-user-messages `
	lists = ` --add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --betas --file --mcp-config --tools `
	// These take a value even if it begins with a dash.
	texts = ` --append-system-prompt --system-prompt -n --name `
	// These pick or make a session, or only work without a terminal.
	notReplayed = ` -c --continue -r --resume --session-id --fork-session --from-pr --teleport --cloud --environment --resume-session-at
		-w --worktree --tmux --bg --background --reply-on-resume --desktop --file -p --print --input-format --output-format --json-schema
		--max-budget-usd --max-turns --permission-prompts --permission-prompt-tool --forward-subagent-text --include-hook-events
		--include-partial-messages --no-session-persistence --replay-user-messages `
)

func among(flags, name string) bool { return slices.Contains(strings.Fields(flags), name) }

type launcher struct{}

func (launcher) Replayable(args []string) agent.Invocation {
	// A process that renames itself leaves empty words behind.
	if len(args) == 0 || !slices.ContainsFunc(args[1:], func(arg string) bool { return arg != "" }) {
		return agent.Invocation{Program: args[:min(1, len(args))]}
	}
	start := 1
	if name := filepath.Base(args[0]); name == "node" || name == "bun" {
		start = 2 + max(0, slices.IndexFunc(args[1:], func(arg string) bool { return !isFlag(arg) }))
	}
	invocation := agent.Invocation{Program: args[:start]}
	for i := start; i < len(args) && args[i] != "--"; i++ {
		if !isFlag(args[i]) {
			continue // the prompt
		}
		end := endOfFlag(args, i)
		invocation.Background = invocation.Background || among("--bg --background", args[i])
		if name, _, _ := strings.Cut(args[i], "="); !among(notReplayed, name) {
			invocation.Flags = append(invocation.Flags, args[i:end]...)
		}
		i = end - 1
	}
	return invocation
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// endOfFlag returns the index after the values of the flag at i.
func endOfFlag(args []string, i int) int {
	name, end := args[i], i+1
	switch {
	case strings.Contains(name, "=") || among(switches, name) || end == len(args):
	case among(lists, name):
		for end < len(args) && !isFlag(args[end]) {
			end++
		}
	case among(texts, name) || !isFlag(args[end]):
		end++
	}
	return end
}

func (launcher) Command(launch agent.Launch) (agent.Command, error) {
	program := launch.Program
	if len(program) == 0 {
		program = []string{"claude"}
	}
	if launch.Background && !launch.Headless {
		// The daemon chooses a new session's id. It keeps an old one's flags, and would make a copy if given any.
		if launch.Resume != "" {
			launch.Flags = nil
		}
		launch.Flags, launch.NewID = append([]string{"--bg"}, launch.Flags...), ""
	}
	command := agent.Command{Args: slices.Concat(program, launch.Flags), Probe: slices.Concat(program, []string{"--version"}),
		// A session that inherits these takes itself for a tool of another, and writes no log.
		Unset: []string{"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PID",
			"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ATTENDED"}}
	switch {
	case isFlag(launch.Resume):
		return command, errors.New("a session id cannot begin with a dash")
	case launch.Resume != "":
		command.Args, command.Session = append(command.Args, "--resume", launch.Resume), launch.Resume
	case launch.NewID != "":
		command.Args, command.Session = append(command.Args, "--session-id", launch.NewID), launch.NewID
	}
	if launch.Headless {
		command.Args, command.Stdin = append(command.Args, "--print"), launch.Prompt
	} else if launch.Prompt != "" {
		command.Args = append(command.Args, "--", launch.Prompt)
	}
	return command, nil
}

// IsTool knows the shell that the Bash tool starts. The session's id alone would not do: an editor
// or a tmux server that a tool once opened has inherited it too.
func (launcher) IsTool(session string, process proc.Info) bool {
	if process.Terminal != 0 || process.Group != process.PID || !strings.HasSuffix(process.Name, "sh") {
		return false
	}
	args, _ := process.Args()
	env, _ := process.Environ()
	return env.Get("CLAUDE_CODE_SESSION_ID") == session && slices.Contains(args, "-c") && strings.Contains(args[len(args)-1], "eval ")
}
