package copilot

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
	"reins/internal/proc"
)

// sessionVariable is set for the commands that a session runs.
const sessionVariable = "COPILOT_AGENT_SESSION_ID"

// Control returns the controller of GitHub Copilot CLI.
func Control(env agent.Env, table *live.Table) agent.Controller {
	syntax := live.Syntax{Texts: `-p --prompt -i --interactive -n --name`,
		Lists: `--allow-tool --deny-tool --available-tools --excluded-tools --secret-env-vars --allow-url --deny-url`}
	controller := live.Program{Names: []string{"copilot"}, Package: "@github/copilot/", Folder: homeFolder, Syntax: syntax, Describe: describe,
		Registered: onlySession, Ask: sessionsBehind, Terminal: terminal(), Redraws: true}.Controller(env, table)
	controller.Inheritance = inheritance(syntax)
	controller.Launcher = live.Launcher{Usual: "copilot", Syntax: syntax, Args: launchArgs, Tool: isTool, SignIn: `Please use /login`,
		NotReplayed: `-p --prompt -i --interactive -r --resume --continue --session-id -n --name --connect -C -w --worktree --fleet -s --silent
			--output-format --attachment --share --share-gist --trust-folder --enable-memory --usage-output-file --acp`,
		Unset: []string{sessionVariable, "COPILOT_LOADER_PID", "COPILOT_CLI_RESOLVED_DIST_DIR"}}
	return controller
}

func describe(p *live.Process) {
	switch {
	// Only a subcommand is a word. That also leaves out the tool of AWS that has the same name.
	case p.Line.Word(0) != "", p.Line.Has(`-v --version -h --help`):
		p.Role = live.Other
	case p.Line.Has(`--acp --server --headless --environment-host`):
		p.Role = live.Server
	case p.Line.Has(`-p --prompt`):
		p.Role = live.Headless
	}
	p.Session = p.Line.Value(`--session-id -r --resume`)
}

// heldSessions returns the sessions whose folder has the lock of a process. Copilot's own list of
// open sessions says where to look. A process that was killed leaves its locks behind, for a later one with the same pid.
func heldSessions(p *live.Process) (held []string) {
	const clockError = 2 * time.Second
	open, _ := os.ReadFile(filepath.Join(p.Folder, "open-sessions-state.json"))
	for _, id := range gjson.GetBytes(open, "@keys").Array() {
		lock, err := os.Stat(filepath.Join(p.Folder, sessionsFolder, id.Str, "inuse."+strconv.Itoa(p.PID)+".lock"))
		if err == nil && id.Str != "" && lock.ModTime().After(p.Started.Add(-clockError)) {
			held = append(held, id.Str)
		}
	}
	return held
}

// onlySession is empty after /new or /fork, which keep the earlier session open. Only the screen then tells which is in front.
func onlySession(p *live.Process) string {
	if held := heldSessions(p); len(held) == 1 {
		return held[0]
	}
	return ""
}

// sessionsBehind reports the sessions that a process keeps open while it shows another, so that none is taken for ended.
func sessionsBehind(_ context.Context, processes []*live.Process, recent []event.Session) (reports []live.Report) {
	for _, p := range processes {
		held := heldSessions(p)
		if len(held) == 1 && p.Role != live.Server {
			continue
		}
		for _, session := range recent {
			if slices.Contains(held, session.Key.ID) {
				instance := agent.Instance{Session: session.Key.ID, Cwd: session.Cwd}
				instance.State, instance.Why = live.LogState(p.Started, session)
				reports = append(reports, live.Report{Instance: instance, Holder: p, Fallback: true})
			}
		}
	}
	return reports
}

func isTool(session string, process proc.Info) bool {
	if !live.ToolShell(sessionVariable, "")(session, process) {
		return false
	}
	args, _ := process.Args()
	return slices.Contains(args, "--noprofile")
}

// launchArgs needs no flag for a headless process: Copilot answers what it reads on stdin, and exits.
func launchArgs(launch agent.Launch) (args []string, session string) {
	args, session = live.SessionArgs(launch, "--resume", "--session-id")
	if !launch.Headless && launch.Prompt != "" {
		args = append(args, "--interactive="+launch.Prompt)
	}
	return args, session
}
