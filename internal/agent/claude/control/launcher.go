package control

import (
	"reins/internal/agent"
	"reins/internal/agent/live"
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

var syntax = live.Syntax{Switches: switches, Lists: lists, Texts: texts}

var launcher = live.Launcher{Usual: "claude", Syntax: syntax, NotReplayed: notReplayed, BackgroundFlags: "--bg --background",
	Args: launchArgs, Tool: live.ToolShell("CLAUDE_CODE_SESSION_ID", "eval "),
	SignIn: `(?m)^ (?:Select login method:|Choose the text style)|Not logged in · (?:Please )?[Rr]un /login$`,
	// A session that inherits these takes itself for a tool of another, and writes no log.
	Unset: []string{"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PID",
		"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ATTENDED"}}

func launchArgs(launch agent.Launch) (args []string, session string) {
	if launch.Background && !launch.Headless {
		// The daemon chooses a new session's id. It keeps an old one's flags, and would make a copy if given any.
		if launch.Resume != "" {
			launch.Flags = nil
		}
		launch.Flags, launch.NewID = append([]string{"--bg"}, launch.Flags...), ""
	}
	args, session = live.SessionArgs(launch, "--resume", "--session-id")
	if launch.Headless {
		args = append(args, "--print")
	} else if launch.Prompt != "" {
		args = append(args, "--", launch.Prompt)
	}
	return args, session
}
