package pi

import (
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/tmux"
)

// Control returns the controller of pi.
func Control(env agent.Env, table *live.Table) agent.Controller {
	syntax := live.Syntax{Texts: `--system-prompt --append-system-prompt --tools -t --name -n`,
		Switches: `--print -p --continue -c --resume -r --no-session --no-tools -nt --no-builtin-tools -nbt --no-extensions -ne --no-mcp
			--no-skills -ns --no-prompt-templates -np --no-themes --no-context-files -nc --verbose --approve -a --no-approve -na --offline`}
	controller := live.Program{
		Names: []string{"pi"}, Package: "pi-coding-agent/dist/", Syntax: syntax, Describe: describe, Terminal: Terminal(), Redraws: true,
		Folder: func(env agent.Env) string { roots := source{env}.Roots(); return roots[len(roots)-1] },
	}.Controller(env, table)
	controller.Inheritance = inheritance(syntax)
	controller.Launcher = live.Launcher{Usual: "pi", Syntax: syntax, Args: launchArgs, Tool: live.ToolShell("PI_SESSION_ID", ""),
		SignIn:      `(?m)^ ?(?:Error|Warning): No (?:API key found for|models available)`,
		NotReplayed: `--print -p --continue -c --resume -r --session --session-id --fork --mode --name -n`,
		Unset:       []string{"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE"}}
	return controller
}

// describe has little to go by: pi overwrites its arguments as soon as it has read them.
func describe(p *live.Process) {
	switch {
	case live.Among(`install remove uninstall update list config auth mcp`, p.Line.Word(0)), p.Line.Has(`--no-session --agent-dir --version -v`):
		p.Role = live.Other
	case p.Line.Has(`--print -p --mode`):
		p.Role = live.Headless
	}
	p.Session = p.Line.Value(`--session-id`)
}

func launchArgs(launch agent.Launch) (args []string, session string) {
	args, session = live.SessionArgs(launch, "--session", "--session-id")
	switch {
	case launch.Headless:
		args = append(args, "--print")
	case strings.HasPrefix(launch.Prompt, "@"): // it would name a file
		args = append(args, "--", " "+launch.Prompt)
	case launch.Prompt != "":
		args = append(args, "--", launch.Prompt)
	}
	return args, session
}

// The editor lies between two lines, above a short footer. A picker takes its place, and starts with
// an empty line or a search field.
const (
	inside = `(?:\n(?:[^─\n].*)?)*`
	footer = `\n─[─ ↓\dmore]*(?:\n(?:[^─\n].*)?){1,6}\z`
)

// Terminal describes pi's screen.
func Terminal() *tmux.Profile {
	return &tmux.Profile{
		Rules: []tmux.Rule{
			{Name: "spinner in the border", View: tmux.ViewWorking, Text: `(?m)^─+ [⠀-⣿] .*` + inside + footer},
			{Name: "spinner above the editor", View: tmux.ViewWorking, Text: `(?m)^ [⠀-⣿] .*\n+─+` + inside + footer},
			{Name: "empty editor", View: tmux.ViewReady, Text: `(?m)^─+\n` + footer},
			{Name: "draft", View: tmux.ViewDraft, Text: `(?m)^(?:─+\n[^─> \n].*|─+ ↑ \d+ more.*)` + inside + footer},
			{Name: "picker", View: tmux.ViewDialog, Text: `(?m)^─+` + inside + `\n *(?:→ |>).*` + inside + footer},
		},
		// The footer gains token counts with the first reply.
		Blank:     tmux.Rule{Text: `(?m)^─+\n\n─+\n.*\n0\.0%/`},
		Interrupt: []tmux.Key{{Name: "Escape"}},
	}
}
