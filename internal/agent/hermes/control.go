package hermes

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/tmux"
)

// Control returns the controller of Hermes. It rests on the program's source alone, so it answers no dialog.
func Control(env agent.Env, table *live.Table) agent.Controller {
	syntax := live.Syntax{Texts: `-q --query -z`,
		Switches: `--yolo --tui --cli --dev --verbose -v --quiet -Q --worktree -w --checkpoints --accept-hooks --pass-session-id --safe-mode
			--ignore-user-config --ignore-rules --no-restore-cwd --create-if-missing`}
	controller := live.Program{
		Names: []string{"hermes"}, Package: "hermes_cli", Syntax: syntax, Describe: describeProcess, Terminal: Terminal(), Unverified: true,
		Folder: func(env agent.Env) string { return filepath.Dir(source{env}.Roots()[0]) }, Ask: servedSessions,
	}.Controller(env, table)
	controller.Routers, controller.Inheritance = []agent.Router{router{}}, inheritance(syntax)
	controller.Launcher = live.Launcher{Usual: "hermes", Syntax: syntax, Args: launchArgs,
		NotReplayed: `-q --query --query-file -z --oneshot -Q --quiet --format --usage-file --image -r --resume -c --continue
			--create-if-missing -w --worktree --in`}
	return controller
}

// launchArgs never uses -z, which would pass over every approval.
func launchArgs(launch agent.Launch) (args []string, session string) {
	args, session = live.SessionArgs(launch, "--resume", "")
	switch {
	case launch.Headless:
		args = append(args, "--quiet", "--query-file", "-")
	case launch.Prompt != "":
		args = append(args, "--query="+launch.Prompt)
	}
	return append([]string{"chat"}, args...), session
}

func describeProcess(p *live.Process) {
	switch command := p.Line.Word(0); {
	case command == "gateway" && cmp.Or(p.Line.Word(1), "run") == "run":
		p.Role = live.Server
	case command != "" && command != "chat":
		p.Role = live.Other
	case p.Line.Has(`-z --oneshot -Q --quiet`):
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
	// An empty prompt shows an example task in italics. What is typed is upright.
	colour      = `\x1b\[[\d;]*m`
	placeholder = `(?m)^(?:` + colour + `|[\w-]+ )*❯(?:` + colour + `| )*\x1b\[(?:0;)?3m[^❯]*\z`
)

// Terminal describes the screen of Hermes's classic interface, with the default skin.
func Terminal() *tmux.Profile {
	return &tmux.Profile{
		Rules: []tmux.Rule{
			{Name: "approval prompt", View: tmux.ViewPermission, Text: promptStart + `⚠` + promptEnd},
			{Name: "question or secret", View: tmux.ViewDialog, Text: promptStart + `[?✎🔐🔑⚙●◉]` + promptEnd},
			{Name: "panel", View: tmux.ViewDialog, Text: `(?i)(?:enter (?:to )?confirm|↑/↓).*(?:\n.*){0,12}\z`},
			// The palette and the model picker leave the prompt as it is, and take its Enter.
			{Name: "list in a box", View: tmux.ViewDialog, Text: `(?m)^│ +[❯►] .*│\n(?:│.*\n)*╰─+╯(?:\n.*){0,12}\z`},
			{Name: "command spinner", View: tmux.ViewWorking, Text: promptStart + `[⠀-⣿]` + promptEnd},
			{Name: "working prompt", View: tmux.ViewWorking, Text: busyPrompt},
			{Name: "empty prompt", View: tmux.ViewReady, Text: idlePrompt + `\n─+(?:\n.*){0,2}\z`},
			{Name: "example task", View: tmux.ViewReady, Text: idlePrompt + ` ` + promptEnd, Styled: placeholder},
			{Name: "draft", View: tmux.ViewDraft, Text: idlePrompt + ` ` + promptEnd},
		},
		// At an idle prompt the same key quits.
		Interrupt: []tmux.Key{{Name: "C-c", If: busyPrompt}},
		// An Enter within 50 ms of a change to the text is a line break.
		EnterDelay: 200 * time.Millisecond,
	}
}
