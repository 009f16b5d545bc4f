package muse

import (
	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/tmux"
)

// Control returns the controller of Muse Code. It rests on descriptions of the program alone, so it
// answers no dialog and starts no process.
func Control(env agent.Env, table *live.Table) agent.Controller {
	return live.Program{
		Names: []string{"muse", "muse-code", "muse-cli"}, Package: "muse-bin", Describe: describeProcess, Terminal: Terminal(), Unverified: true,
		Folder: func(env agent.Env) string { return New(env).Sources[0].Roots()[0] },
	}.Controller(env, table)
}

func describeProcess(p *live.Process) {
	switch p.Line.Word(0) {
	case "resume":
		p.Session = p.Line.Word(1)
	case "exec":
		p.Role = live.Headless
	case "serve", "export", "session-message", "login":
		p.Role = live.Other
	}
}

// The composer stays on the screen during a turn, above a footer of "model · effort · directory".
const (
	composer = `(?m)^ *[⟩❯]`
	footer   = `\n+(?: *─+\n+)? *\S+ · \w+ · .*\z`
	nearEnd  = `.*(?:\n+.*){0,16}\z`
)

// Terminal describes Muse Code's screen.
func Terminal() *tmux.Profile {
	return &tmux.Profile{
		Rules: []tmux.Rule{
			{Name: "permission", View: tmux.ViewPermission,
				Text: `(?:Allow (?:this stage )?once|Yes, proceed)(?:.*\n){0,3}.*(?:Always allow|Allow for this session|don't ask again)` + nearEnd},
			{Name: "choices", View: tmux.ViewDialog, Text: `(?:Enter to (?:select|toggle)|esc go back|esc close|Trust and continue)` + nearEnd},
			{Name: "interrupt hint", View: tmux.ViewWorking, Text: `esc to interrupt` + nearEnd},
			{Name: "spinner in the title", View: tmux.ViewWorking, Title: `^[⠀-⣿] `},
			{Name: "empty composer", View: tmux.ViewReady, Text: composer + `.*` + footer, Bright: composer + `$(?:\n.*){0,4}\z`},
			{Name: "draft", View: tmux.ViewDraft, Text: composer + ` \S.*(?:\n+  .*)*` + footer},
		},
		Interrupt: []tmux.Key{{Name: "Escape"}},
	}
}
