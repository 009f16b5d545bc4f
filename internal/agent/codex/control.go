package codex

import (
	"path/filepath"
	"strings"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// Control returns the controller of Codex.
func Control(env agent.Env, table *live.Table) agent.Controller {
	const headlessSwitches = `--skip-git-repo-check --trust --ephemeral --ignore-user-config --ignore-rules --json `
	syntax := live.Syntax{Lists: `-i --image`,
		Switches: headlessSwitches + `--strict-config --cloud --oss --approve-for-me --dangerously-bypass-approvals-and-sandbox --yolo
			--full-auto --dangerously-bypass-hook-trust --worktree --search --no-alt-screen --no-daemon --last --all --include-non-interactive`}
	server := daemon{filepath.Join(Home(env), "app-server-control", "app-server-control.sock")}
	controller := live.Program{
		Names: []string{"codex"}, Syntax: syntax, Folder: Home, Describe: describeProcess, Terminal: Terminal(), Redraws: true, Ask: server.reports,
	}.Controller(env, table)
	controller.Routers = []agent.Router{server}
	controller.CallerKey = "threadId"
	controller.Inheritance = inheritance(syntax)
	controller.Launcher = live.Launcher{Usual: "codex", Syntax: syntax, Args: launchArgs, Tool: isTool, Unset: []string{threadVariable},
		SignIn: `(?m)^[>› ] 1\. Sign in with ChatGPT$`,
		NotReplayed: headlessSwitches + `--last --all --include-non-interactive -i --image -C --cd --worktree --color -o --output-last-message
			--output-schema --thread-source --cyber-access-program`}
	return controller
}

const threadVariable = "CODEX_THREAD_ID"

func describeProcess(p *live.Process) {
	words := p.Line.Words
	switch command := p.Line.Word(0); {
	case command == "app-server": // the daemon, its updater, or an editor's own
		p.Role = live.Server
	case command == "exec", command == "e", command == "review":
		p.Role, words = live.Headless, words[1:]
	case p.Terminal == 0, p.Line.Has(`--remote --cloud -V --version --codex-run-as-apply-patch`), live.Among(`login logout mcp mcp-server plugin
		remote-control completion update doctor sandbox debug queue archive delete unarchive migrate-rollouts exec-server features help`, command):
		p.Role = live.Other
	default:
		p.Client = !p.Line.Has(`--no-daemon`)
	}
	if len(words) > 1 && words[0] == "resume" && !p.Line.Has(`--last`) && len(words[1]) == len("00000000-0000-0000-0000-000000000000") {
		p.Session = words[1]
	}
	p.Dir = p.Abs(p.Line.Value(`-C --cd`))
}

func launchArgs(launch agent.Launch) (args []string, session string) {
	var words []string
	if launch.Resume != "" {
		words = append(words, launch.Resume)
	}
	switch {
	case launch.Headless:
		// `exec resume` takes fewer flags than `exec`, so they come before it.
		args = append([]string{"exec"}, launch.Flags...)
		if launch.Resume != "" {
			args = append(args, "resume")
		}
		words = append(words, "-")
	case launch.Resume != "":
		args = append([]string{"resume"}, launch.Flags...)
	default:
		args = launch.Flags
	}
	if !launch.Headless && launch.Prompt != "" {
		words = append(words, launch.Prompt)
	}
	if len(words) > 0 {
		args = append(append(args, "--"), words...)
	}
	return args, launch.Resume
}

// isTool knows a command that Codex itself started for the thread. It outlives an interrupt, and
// under the daemon it outlives the terminal interface too.
func isTool(session string, process proc.Info) bool {
	parent, err := proc.Find(process.Parent)
	if err != nil || !strings.HasPrefix(parent.Name, "codex") {
		return false
	}
	env := process.PassedOn()
	args, _ := process.Args()
	// A daemon that a tool started has inherited the variable, and so has all that it starts.
	inherited, _ := parent.Environ()
	return env.Get(threadVariable) == session && inherited.Get(threadVariable) != session && (len(args) < 2 || args[1] != "app-server")
}

// The input box lies between two lines, above a short footer. In shell mode its sign is "!", which
// no rule takes for an input box.
const (
	boxTop    = `(?m)^─+\n›`
	boxBottom = `\n─+(?:\n(?:  .*)?){0,4}\z`
	// A list of choices with the cursor on one, and no input box below.
	afterChoice = `.*(?:\n(?:[^─\n].*)?)*\z`
)

// Terminal describes Codex's screen.
func Terminal() *tmux.Profile {
	return &tmux.Profile{
		Rules: []tmux.Rule{
			{Name: "permission", View: tmux.ViewPermission, Text: `(?m)^[› ] 1\. Yes, proceed \(y\)` + afterChoice},
			{Name: "plan", View: tmux.ViewPermission, Asks: tmux.AsksPlan, Text: `(?m)^[› ] \d\. Yes, implement this plan` + afterChoice},
			{Name: "trust", View: tmux.ViewDialog, Asks: tmux.AsksTrust, Text: `(?m)^[› ] \d\. Trust and continue` + afterChoice},
			{Name: "question", View: tmux.ViewDialog, Asks: tmux.AsksQuestion, Text: `(?m)^  [› ] \d+\. None of the above` + afterChoice},
			{Name: "choices", View: tmux.ViewDialog, Text: `(?m)^› \d+\. ` + afterChoice},
			{Name: "action required", View: tmux.ViewDialog, Title: `^\[.*\] Action Required`},
			{Name: "spinner in the title", View: tmux.ViewWorking, Title: `^[⠀-⣿] `},
			{Name: "interrupt hint", View: tmux.ViewWorking, Text: `(?:esc to interrupt\).*\n+─+\n›.*` + boxBottom + `|esc to interrupt.*\z)`},
			{Name: "empty box", View: tmux.ViewReady, Text: boxTop + `.*` + boxBottom, Bright: `(?m)^›$(?:\n.*){0,5}\z`},
			{Name: "draft", View: tmux.ViewDraft, Text: boxTop + `.*(?:\n(?:  .*)?)*` + boxBottom},
		},
		Blank:     tmux.Rule{Text: `>_ OpenAI Codex \(v[^›•]*\n─+\n›.*\n─`},
		Interrupt: []tmux.Key{{Name: "Escape"}},
		Approve:   []tmux.Key{{Option: `^Yes, (?:proceed \(y\)|implement this plan)`}},
		Deny:      []tmux.Key{{Name: "Escape"}},
		Dialogs: tmux.Dialogs{Always: tmux.Key{Option: `^Yes, and don't ask again`}, Trust: `^Trust and continue`, Distrust: `^(?:Back to|Quit)`,
			Questions: true, Notes: `to\s+clear\s+notes.*(?:\n.*)?\z`},
	}
}
