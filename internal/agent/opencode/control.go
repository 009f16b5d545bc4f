package opencode

import (
	"fmt"
	"os"
	"path/filepath"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/tmux"
)

// Control returns the controller of OpenCode.
func Control(env agent.Env, table *live.Table) agent.Controller {
	syntax := live.Syntax{Texts: `--prompt --title`, Lists: `--cors -f --file`,
		Switches: `--print-logs --pure --mdns -c --continue --fork --auto --mini --no-replay --thinking -i --interactive --standalone --service`}
	controller := live.Program{
		Names: []string{"opencode"}, Syntax: syntax, Describe: describe, Terminal: Terminal(), Redraws: true, Ask: askAll,
		Folder: func(env agent.Env) string { return source{env}.Roots()[0] },
	}.Controller(env, table)
	controller.Routers = []agent.Router{serviceRouter{}}
	controller.Inheritance = inheritance(syntax)
	controller.Launcher = launcher{live.Launcher{Usual: "opencode", Syntax: syntax, Args: launchArgs, ResumesSilently: true,
		Unset: []string{"OPENCODE", "OPENCODE_PID"},
		NotReplayed: `-c --continue -s --session --fork --prompt --command --format -f --file --title --attach -p --password -u --username
			--dir --variant --thinking -i --interactive`}, filepath.Join(env.Folder("XDG_CONFIG_HOME", ".config"), "opencode", "service.json")}
	return controller
}

// launcher adapts the flags to OpenCode 2, whose terminal has no --agent.
type launcher struct {
	live.Launcher
	// serviceConfig is a file that only version 2 makes.
	serviceConfig string
}

func (l launcher) Command(launch agent.Launch) (agent.Command, error) {
	line := l.Syntax.ParseFlags(launch.Flags)
	switch _, err := os.Stat(l.serviceConfig); {
	case err != nil, launch.Headless && line.Has(`--server`):
	case launch.Headless:
		// In the shared service its turn would go on, and spend, after a run has ended the process.
		launch.Flags = append(line.Without(`--standalone`), "--standalone")
	default:
		// A resumed session has its agent, and a fresh one starts in build.
		if name := line.Value(`--agent`); name != "" && name != "build" && launch.Resume == "" {
			return agent.Command{}, fmt.Errorf("OpenCode 2 cannot be started in the agent %s; switch the session to Build first", name)
		}
		launch.Flags = line.Without(`--agent`)
	}
	return l.Launcher.Command(launch)
}

func describe(p *live.Process) {
	p.Address = address(p.Line)
	if !p.Line.Has(`--fork`) {
		p.Session = p.Line.Value(`-s --session`)
	}
	project := p.Line.Word(0)
	switch {
	case p.Line.Has(`--attach -v --version`), live.Among(`completion acp mcp attach debug providers auth agent upgrade uninstall models stats
		export import github pr session plugin plug db api service update reload pair`, project):
		p.Role = live.Other
	case project == "serve", project == "web":
		p.Role, project = live.Server, ""
	case project == "run":
		p.Role, project = live.Headless, p.Line.Value(`--dir`)
	}
	// It moves to the project as it starts, and may or may not have done so yet.
	if dir, err := filepath.EvalSymlinks(p.Abs(project)); err == nil && isDir(dir) {
		p.Dir = dir
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func launchArgs(launch agent.Launch) (args []string, session string) {
	args, session = live.SessionArgs(launch, "--session", "")
	if launch.Headless {
		args = append([]string{"run"}, args...)
	} else if launch.Prompt != "" {
		args = append(args, "--prompt="+launch.Prompt)
	}
	return args, session
}

// The input box has a bar on its left and a rule below. Its last row names the agent and the model,
// except in shell mode. On a wide screen a side panel stands to the right of all that.
const (
	blankRow = ` *┃(?: {20,}\S.*)?\n`
	boxEnd   = blankRow + ` *┃  \S.* · .*\n *╹▀.*(?:\n.*){0,30}\z`
	// The row above the box is not part of a box.
	boxStart = `(?m)^[^┃\n]*\n` + blankRow
)

// Terminal describes OpenCode's screen.
func Terminal() *tmux.Profile {
	const panelEnd = `.*(?:\n *┃.*)*\n?(?:[^┃╹\n]*\n?){0,3}\z`
	return &tmux.Profile{
		Rules: []tmux.Rule{
			{Name: "permission", View: tmux.ViewPermission, Text: `┃ +Allow once +Allow always +Reject` + panelEnd},
			{Name: "question", View: tmux.ViewDialog, Text: `┃.*(?:esc dismiss|enter confirm)` + panelEnd},
			// It floats above the input box, and takes its keys.
			{Name: "overlay", View: tmux.ViewDialog, Text: `(?m)\S {8,}esc(?:/enter)?(?:$| {3})`},
			{Name: "interrupt hint", View: tmux.ViewWorking, Text: `╹▀.*\n.*esc (?:again to )?interrupt`},
			{Name: "empty box", View: tmux.ViewReady, Text: boxStart + `(?:` + blankRow + `| *┃  Ask anything(?:…|\.\.\.) ".*\n)` + boxEnd},
			{Name: "draft", View: tmux.ViewDraft, Text: `┃  \S.*\n` + boxEnd},
		},
		Blank: tmux.Rule{Title: `^OpenCode$`, Text: `┃  Ask anything`},
		// The first Escape only asks for a second.
		Interrupt: []tmux.Key{{Name: "Escape"}, {Name: "Escape", Unless: `esc again to interrupt`}},
		// Enter takes whichever choice is highlighted, which must not be "Allow always".
		Approve: []tmux.Key{{Name: "Enter", IfStyled: `\x1b\[48;[\d;]+m (?:\x1b\[[\d;]+m)+Allow once`}},
		Deny:    []tmux.Key{{Name: "Escape"}},
	}
}
