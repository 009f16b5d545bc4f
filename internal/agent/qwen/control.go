package qwen

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/proc"
)

// Control returns the controller of Qwen Code.
func Control(env agent.Env, table *live.Table) agent.Controller {
	syntax := live.Syntax{Texts: `-p --prompt -i --prompt-interactive --system-prompt --append-system-prompt`,
		Lists: `--fallback-model --allowed-mcp-server-names --allowed-tools -e --extensions --include-directories --add-dir --core-tools
			--exclude-tools --disabled-slash-commands`,
		Switches: `-d --debug --bare --safe-mode --insecure -s --sandbox -y --yolo --acp --experimental-acp --experimental-lsp -c --continue
			--fork-session --screen-reader --include-partial-messages --restore-ask-user-question`}
	controller := live.Program{Names: []string{"qwen"}, Package: "qwen-code/cli", Folder: runtimeFolder, Syntax: syntax, Describe: describe,
		Registered: registered, Terminal: terminal()}.Controller(env, table)
	controller.Inheritance = inheritance(syntax)
	controller.Launcher = live.Launcher{Usual: "qwen", Syntax: syntax, Args: launchArgs, SignIn: `(?m)^ *│ +Connect a Provider`,
		NotReplayed: `-p --prompt -i --prompt-interactive -c --continue -r --resume --session-id --fork-session --worktree -o --output-format
			--input-format --include-partial-messages --json-schema --json-fd --json-file --input-file --acp --experimental-acp`,
		// The launchers set these for their child, whose environment a successor gets.
		Unset: []string{relaunched, "QWEN_CODE_LAUNCHER_PID", "QWEN_CODE_PRIVATE_RELAUNCH_ENV_PROVENANCE", "QWEN_CODE_SESSION_ID",
			"NODE_CHANNEL_FD", "NODE_CHANNEL_SERIALIZATION_MODE"}}
	return controller
}

// relaunched is the variable that marks the process which does the work, below its launchers.
const relaunched = "QWEN_CODE_NO_RELAUNCH"

func describe(p *live.Process) {
	switch {
	case live.Among(`auth board channel extensions hooks mcp review sandbox serve sessions update`, p.Line.Word(0)),
		p.Line.Has(`-v --version -h --help -l --list-extensions`):
		p.Role = live.Other
	case p.Line.Has(`--acp --experimental-acp`):
		p.Role = live.Server
	case p.Line.Has(`-p --prompt`), p.Line.Word(0) != "" && !p.Line.Has(`-i --prompt-interactive`):
		p.Role = live.Headless
	}
	if !p.Line.Has("--fork-session") {
		p.Session = p.Line.Value(`--session-id -r --resume`)
	}
	if parent, err := proc.Find(p.Parent); err == nil && parent.Group == p.Group && p.Env.Get(relaunched) != "" && p.Env.Get("NODE_CHANNEL_FD") != "" {
		p.Relauncher = parent.ID
	}
}

// registered reads the file in which an interactive process names its present session. One that was
// killed leaves its file behind, for a later process with the same pid.
func registered(p *live.Process) string {
	home := p.Abs(homeFolder(agent.Env{Home: p.Env.Get("HOME"), Getenv: p.Env.Get}))
	data, _ := os.ReadFile(filepath.Join(home, "sessions", strconv.Itoa(p.PID)+".json"))
	entry := gjson.ParseBytes(data)
	own := entry.Get("startedAt").Int() >= p.Started.UnixMilli()
	if start := entry.Get("procStart").Str; start != "" { // only Linux has it
		own = strings.HasSuffix(start, ":"+strconv.FormatInt(p.Start, 10))
	}
	if !own {
		return ""
	}
	return entry.Get("sessionId").Str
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
