package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/internal/app"
	"reins/internal/demo"
	"reins/internal/human"
)

// verdict is what `reins doctor` says first.
type verdict struct {
	Works []string `json:"works"`
	// Steps would make the rest work, the most useful first.
	Steps []setUpStep `json:"steps"`
}

type setUpStep struct {
	Topic   string `json:"topic"`
	Why     string `json:"why"`
	Command string `json:"command,omitempty"`
}

// note records a part that works, or else the step that it lacks.
func (v *verdict) note(works bool, what string, step setUpStep) {
	if works {
		v.Works = append(v.Works, what)
	} else {
		v.Steps = append(v.Steps, step)
	}
}

func (found *checkup) judge(ctx context.Context, a *app.App) {
	v := &found.Verdict
	v.Works, v.Steps = []string{}, []setUpStep{}
	if _, err := screenServices(ctx, a); err != nil {
		v.Steps = append(v.Steps, setUpStep{Topic: "keys", Why: "Correct the config, or the terminal UI will not open. " + err.Error()})
	}
	found.judgeLogs()
	if phone := found.Phone; phone != nil {
		v.note(len(phone.Problems) == 0, "notifications to your phone",
			setUpStep{Topic: "phone", Why: "Correct [notify.ntfy] in the config, or the server that it names: " + strings.Join(phone.Problems, "; ") + "."})
	}
	if a.Env.Getenv(demo.Variable) != "" {
		v.Works = append(v.Works, "every action, since this is the demo")
		return
	}
	v.note(installed("tmux"), "tmux, to start, answer and reset agents",
		setUpStep{"tmux", "Install tmux, so that reins can start agents and press their keys.", installCommand("tmux")})
	watching := "archiving and guards, while the reins that is open now runs"
	if serviceEnabled(a.Env) {
		watching = "the service, which archives and guards with no terminal open"
	}
	v.note(a.Tailer.Watched(), watching, serviceStep(a.Env))
	for i, known := range a.Agents {
		if one := found.Agents[i]; one.Sessions > 0 || one.Program != "" {
			v.judgeAgent(known, a.Env)
		}
	}
	v.note(installed("git"), "git, for diff, undo and worktrees",
		setUpStep{"git", "Install git, for diff, undo and worktrees.", installCommand("git")})
}

func (found *checkup) judgeLogs() {
	var sessions int
	var agents []string
	for _, one := range found.Agents {
		if one.Sessions > 0 {
			sessions, agents = sessions+one.Sessions, append(agents, string(one.Agent))
		}
	}
	found.Verdict.note(sessions > 0, fmt.Sprintf("reading and searching %s of %s", human.Plural(sessions, "session"), strings.Join(agents, ", ")),
		setUpStep{"logs", "No agent has logged anything where reins looks. Start one, name your logs with `reins index PATH`, or try the demo.", "reins demo"})
	if slices.ContainsFunc(found.Problems, func(p problem) bool { return p.Kind == problemUnreadable }) {
		found.Verdict.Steps = append(found.Verdict.Steps, setUpStep{Topic: "unreadable logs", Why: "Some logs could not be read. The list at the end says which, and why."})
	}
}

func (v *verdict) judgeAgent(known agent.Agent, env agent.Env) {
	if hooks := known.Controller.Hooks; hooks != nil {
		done, err := hooks.Installed()
		step := setUpStep{"hooks", "Install the hooks, so that reins can interrupt and answer " + known.Title + " outside tmux.", "reins hooks install"}
		if err != nil {
			step.Why = fmt.Sprintf("Correct the settings of %s (%s), and then install the hooks.", known.Title, err)
		}
		v.note(done, "the hooks of "+known.Title, step)
	}
	if server, ok := all.MCPSetUps(env)[known.Name]; ok {
		v.note(server.Done(), "recall through MCP for "+known.Title,
			setUpStep{"MCP for " + known.Title, "Let " + known.Title + " search its own history.", server.Command})
	}
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// installCommand is empty where the package manager is not one that we know.
func installCommand(program string) string {
	for _, manager := range []struct{ name, command string }{
		{"brew", "brew install"}, {"apt-get", "sudo apt-get install"}, {"dnf", "sudo dnf install"}, {"pacman", "sudo pacman -S"},
	} {
		if installed(manager.name) {
			return manager.command + " " + program
		}
	}
	return ""
}

const launchAgent = "dev.reins.watch.plist"

func anyExists(paths ...string) bool {
	return slices.ContainsFunc(places(paths), func(p place) bool { return p.Exists })
}

func serviceEnabled(env agent.Env) bool {
	return anyExists(filepath.Join(env.Folder("XDG_CONFIG_HOME", ".config"), "systemd/user/default.target.wants/reins.service"),
		filepath.Join(env.Home, "Library/LaunchAgents", launchAgent))
}

// serviceStep offers the service only where its file is installed beside this reins.
func serviceStep(env agent.Env) setUpStep {
	step := setUpStep{"service", "Keep reins running, so that it enforces guards and archives logs before agents delete them.", "reins watch"}
	self, _ := os.Executable()
	prefix := filepath.Dir(filepath.Dir(self))
	plist, loaded := filepath.Join(prefix, "share/reins", launchAgent), "~/Library/LaunchAgents/"+launchAgent
	switch {
	case runtime.GOOS == "darwin" && anyExists(plist):
		step.Command = fmt.Sprintf("cp %q %s && launchctl bootstrap gui/$UID %[2]s", plist, loaded)
	case runtime.GOOS == "linux" && installed("systemctl") && (serviceEnabled(env) ||
		anyExists(filepath.Join(prefix, "share/systemd/user/reins.service"), filepath.Join(prefix, "lib/systemd/user/reins.service"))):
		step.Command = "systemctl --user enable --now reins"
	}
	return step
}

// text spells out only the first steps, so that there is one clear thing to do.
func (v verdict) text() string {
	const spelledOut, width = 2, 74
	var text strings.Builder
	item := func(sign, sentence string) {
		fmt.Fprintf(&text, "  %-3s%s\n", sign, strings.ReplaceAll(ansi.Wordwrap(sentence, width, ""), "\n", "\n     "))
	}
	if len(v.Works) > 0 {
		text.WriteString("This works:\n")
	}
	for _, what := range v.Works {
		item("✓", what)
	}
	if len(v.Steps) == 0 {
		return text.String() + "Nothing is left to set up.\n\n"
	}
	text.WriteString("To make the rest work:\n")
	var later []string
	for i, step := range v.Steps {
		if i >= spelledOut {
			later = append(later, step.Topic)
			continue
		}
		item(fmt.Sprintf("%d.", i+1), step.Why)
		if step.Command != "" {
			fmt.Fprintf(&text, "       %s\n", step.Command)
		}
	}
	if len(later) > 0 {
		item("…", "Then `reins doctor` goes on to: "+strings.Join(later, ", ")+".")
	}
	return text.String() + "\n"
}
