package gemini

import (
	"time"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/tmux"
)

// Control returns the controller of Gemini CLI.
func Control(env agent.Env, table *live.Table) agent.Controller {
	syntax := live.Syntax{Texts: `-p --prompt -i --prompt-interactive`,
		Lists: `--policy --admin-policy --allowed-mcp-server-names --allowed-tools -e --extensions --include-directories`,
		Switches: `-d --debug --skip-trust -s --sandbox -y --yolo --acp --experimental-acp --screen-reader --raw-output
			--accept-raw-output-risk`}
	controller := live.Program{
		Names: []string{"gemini"}, Package: "@google/gemini-cli/", Syntax: syntax, Describe: describe, Terminal: Terminal(),
		Folder: func(env agent.Env) string { return New(env).Sources[0].Roots()[0] },
	}.Controller(env, table)
	controller.Inheritance = inheritance(syntax)
	controller.Launcher = live.Launcher{Usual: "gemini", Syntax: syntax, Args: launchArgs,
		SignIn: `(?m)^│ +How would you like to authenticate`,
		// A prompt that comes with --resume reaches the model before the conversation is loaded, and is not logged.
		ResumesSilently: true,
		NotReplayed: `-p --prompt -i --prompt-interactive -r --resume --session-id --session-file -w --worktree -o --output-format
			--acp --experimental-acp`,
		// The launcher sets these for its child, whose environment a successor gets.
		Unset: []string{"GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "NODE_CHANNEL_FD", "NODE_CHANNEL_SERIALIZATION_MODE"}}
	return controller
}

func describe(p *live.Process) {
	switch {
	case live.Among(`mcp extensions extension skills skill hooks hook gemma models`, p.Line.Word(0)),
		p.Line.Has(`-v --version --list-sessions --delete-session -l --list-extensions --list-models`):
		p.Role = live.Other
	case p.Line.Has(`-p --prompt --acp --experimental-acp`):
		p.Role = live.Headless
	}
	const idLength = 36 // --resume also takes "latest" or a number
	if id := p.Line.Value(`--session-id -r --resume`); len(id) == idLength {
		p.Session = id
	}
}

func launchArgs(launch agent.Launch) (args []string, session string) {
	args, session = live.SessionArgs(launch, "--resume", "--session-id")
	if launch.Headless {
		args = append(args, "--prompt=")
	} else if launch.Prompt != "" {
		args = append(args, "--prompt-interactive="+launch.Prompt)
	}
	return args, session
}

// The input box follows a line and a row of hints, and a short footer follows it. Its sign is "*" in
// YOLO mode, and "!" in shell mode, which no rule takes for an input box. Every dialog replaces it.
const (
	box = `(?m)^─+\n(?:.*\n){0,4}?(?: |│ )[>*] `
	// What a shell has printed below means that the box is left over from a process that has ended.
	below = `.*(?:\n(?:[ ▀│╰].*)?){0,30}\z`
	// A frame that reaches the bottom of the screen.
	frameEnd = `(?:\n│.*)*\n╰─+╯\z`
)

// Terminal describes Gemini CLI's screen.
func Terminal() *tmux.Profile {
	return &tmux.Profile{
		Rules: []tmux.Rule{
			{Name: "permission", View: tmux.ViewPermission, Text: `(?m)^│ [● ] 1\. (?:Yes, a|A)llow once.*` + frameEnd},
			{Name: "action required", View: tmux.ViewDialog, Title: `^✋`},
			{Name: "framed dialog", View: tmux.ViewDialog, Text: `(?m)^ ?╰─+╯\z`},
			{Name: "working title", View: tmux.ViewWorking, Title: `^[✦⏲]`},
			{Name: "cancel hint", View: tmux.ViewWorking, Text: `\(esc to cancel, \d.*\n(?:.*\n){0,2}` + box + below},
			{Name: "loading", View: tmux.ViewWorking, Text: `(?m)^ *[⠀-⣿] (?:Resuming session|Initializing).*(?:\n.*){0,12}\z`},
			// The box comes before the banner and the conversation. Text typed then is sent without the conversation.
			{Name: "starting", View: tmux.ViewUnknown, Text: `\A(?:[^✦\n]*\n){0,4}(?:(?:⚠.*(?:\n   \S.*)*| *\? for shortcuts)?\n)*` + box},
			{Name: "empty box", View: tmux.ViewReady, Text: box + ` +Type your message` + below},
			{Name: "draft", View: tmux.ViewDraft, Text: box + `\S` + below},
		},
		Blank:     tmux.Rule{Text: `Gemini CLI v\d[^✦>*]*[>*] +Type your message` + below},
		Interrupt: []tmux.Key{{Name: "Escape"}},
		Approve:   []tmux.Key{{Option: `^(?:Yes, a|A)llow once$`}},
		Deny:      []tmux.Key{{Name: "Escape"}},
		// For an edit, the same option switches to accepting all edits.
		Dialogs: tmux.Dialogs{Always: tmux.Key{Option: `^Allow for this session$`, If: `│ Allow execution of.*` + frameEnd}},
		// An Enter that follows a paste too closely is taken for part of it.
		EnterDelay: 500 * time.Millisecond,
	}
}
