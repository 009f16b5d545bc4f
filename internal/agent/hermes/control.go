package hermes

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/tmux"
)

// Control returns the controller of Hermes. It rests on descriptions of the program alone, so it
// answers no dialog and starts no process.
func Control(env agent.Env, table *live.Table) agent.Controller {
	return live.Program{
		Names: []string{"hermes"}, Package: "hermes_cli", Describe: describeProcess, Terminal: Terminal(), Unverified: true,
		Syntax: live.Syntax{Switches: `--yolo --tui --verbose -v --quiet -Q --worktree -w --checkpoints`, Texts: `-q --query -z --oneshot`},
		Folder: func(env agent.Env) string { return filepath.Dir(source{env}.Roots()[0]) },
	}.Controller(env, table)
}

func describeProcess(p *live.Process) {
	switch command := p.Line.Word(0); {
	case command != "" && command != "chat":
		p.Role = live.Other
	case p.Line.Has(`-q --query -z --oneshot`):
		p.Role = live.Headless
	}
	p.Session = p.Line.Value(`-r --resume`)
	// Each profile has a database of its own.
	active, _ := os.ReadFile(filepath.Join(p.Folder, "active_profile"))
	if profile := cmp.Or(p.Line.Value(`-p --profile`), strings.TrimSpace(string(active)), "default"); profile != "default" {
		p.Folder = filepath.Join(p.Folder, "profiles", profile)
	}
	p.Folder = filepath.Join(p.Folder, databaseName)
}

// The prompt lies between two lines at the bottom. A profile's name may stand before its sign, and
// so does an icon in every state but idle.
const (
	promptStart = `(?m)^─+\n`
	promptEnd   = `.*(?:\n(?:[^─\n].*)?)*\n─+(?:\n.*){0,2}\z`
	idlePrompt  = promptStart + `(?:[\w-]+ )?❯`
	busyPrompt  = promptStart + `[⚕☤]` + promptEnd
)

// Terminal describes the screen of Hermes's classic interface, with the default skin.
func Terminal() *tmux.Profile {
	return &tmux.Profile{
		Rules: []tmux.Rule{
			{Name: "approval prompt", View: tmux.ViewPermission, Text: promptStart + `⚠` + promptEnd},
			{Name: "question or secret", View: tmux.ViewDialog, Text: promptStart + `[?✎🔐🔑]` + promptEnd},
			{Name: "panel", View: tmux.ViewDialog, Text: `(?i)(?:enter (?:to )?confirm|↑/↓).*(?:\n.*){0,12}\z`},
			{Name: "working prompt", View: tmux.ViewWorking, Text: busyPrompt},
			{Name: "empty prompt", View: tmux.ViewReady, Text: idlePrompt + `\n─+(?:\n.*){0,2}\z`},
			{Name: "draft", View: tmux.ViewDraft, Text: idlePrompt + ` ` + promptEnd},
		},
		// At an idle prompt the same key quits.
		Interrupt: []tmux.Key{{Name: "C-c", If: busyPrompt}},
	}
}
