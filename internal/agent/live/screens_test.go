package live_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/internal/tmux"
)

func controllerOf(name string) agent.Controller {
	agents := all.Agents(agent.Env{Home: "/nowhere", Getenv: func(string) string { return "" }})
	return agents[slices.IndexFunc(agents, func(a agent.Agent) bool { return string(a.Name) == name })].Controller
}

// captured reads a pane of the real program: its title, and then `tmux capture-pane -p -e`.
func captured(t *testing.T, name string) tmux.Screen {
	data, err := os.ReadFile(filepath.Join("testdata", "screens", name))
	must(t, err)
	title, styled, _ := strings.Cut(string(data), "\n")
	screen := tmux.ParseScreen(styled)
	screen.Title = title
	return screen
}

func TestRealScreens(t *testing.T) {
	views := map[string]tmux.View{"ready": tmux.ViewReady, "draft": tmux.ViewDraft, "working": tmux.ViewWorking,
		"permission": tmux.ViewPermission, "dialog": tmux.ViewDialog, "unknown": tmux.ViewUnknown}
	files, err := os.ReadDir("testdata/screens")
	must(t, err)
	for _, file := range files {
		parts := strings.Split(file.Name(), ".") // agent.view.what.ansi
		profile, screen := controllerOf(parts[0]).Terminal, captured(t, file.Name())
		for _, screen.Title = range []string{screen.Title, "a title that the operator set"} {
			if rule := profile.Recognise(screen); rule.View != views[parts[1]] {
				t.Errorf("%s, titled %q: rule %q sees %q", file.Name(), screen.Title, rule.Name, rule.View)
			}
		}
	}
}

func TestADialogThatHasScrolledUpIsNotOpen(t *testing.T) {
	for _, name := range []string{"codex", "copilot", "gemini", "opencode", "qwen"} {
		screen := captured(t, name+".ready.idle.ansi")
		screen.Text = captured(t, name+".permission.permission.ansi").Text + "\n" + screen.Text
		if rule := controllerOf(name).Terminal.Recognise(screen); rule.View != tmux.ViewReady {
			t.Errorf("%s: rule %q sees %q", name, rule.Name, rule.View)
		}
	}
}

func TestOpenCodeIsApprovedOnlyOnce(t *testing.T) {
	keys := controllerOf("opencode").Terminal.Approve
	for file, want := range map[string]int{"opencode.permission.permission.ansi": 1, "opencode.permission.always.ansi": 0} {
		if got := tmux.Applicable(keys, captured(t, file)); len(got) != want {
			t.Errorf("%s: approve presses %v", file, got)
		}
	}
}

func TestCopilotOptionsThatWrapAreAllRead(t *testing.T) {
	for file, want := range map[string]string{"permission": "[1] 3", "path": "[1] 4", "wrapped": "[1] 3", "plan": "[2] 4"} {
		screen := captured(t, "copilot.permission."+file+".ansi")
		if got := fmt.Sprint(tmux.Applicable(controllerOf("copilot").Terminal.Approve, screen), len(screen.Dialog().Options)); got != want {
			t.Errorf("%s: approve's key and the number of options are %s, want %s", file, got, want)
		}
	}
}

func TestCopilotIsBlankUntilItHasAPrompt(t *testing.T) {
	for file, want := range map[string]bool{"start": true, "blank": true, "idle": false, "narrow": false} {
		if got := controllerOf("copilot").Terminal.IsBlank(captured(t, "copilot.ready."+file+".ansi")); got != want {
			t.Errorf("%s: blank is %v", file, got)
		}
	}
}

// These screens are written from descriptions of the programs.
func TestDescribedScreens(t *testing.T) {
	const line, footer = "\n──────────\n", "\n──────────\n  muse-1 · high · ~/shop"
	for _, c := range []struct {
		agent, screen string
		want          tmux.View
		interrupts    bool
	}{
		{"hermes", "Done." + line + "❯" + line, tmux.ViewReady, false},
		{"hermes", "Done." + line + "coder ❯" + line, tmux.ViewReady, false},
		{"hermes", "Done." + line + "❯ half a\nthought" + line, tmux.ViewDraft, false},
		{"hermes", "Thinking" + line + "⚕ ❯ msg=interrupt · Ctrl+C cancel" + line, tmux.ViewWorking, true},
		{"hermes", "│ ❯ 1. Allow once │" + line + "⚠ ❯" + line, tmux.ViewPermission, false},
		{"hermes", "sudo password" + line + "🔐 ❯" + line, tmux.ViewDialog, false},
		{"hermes", "Done." + line + "\x1b[39m❯ \x1b[3m\x1b[38;5;102mPlan a trip" + "\x1b[0m" + line, tmux.ViewReady, false},
		{"hermes", "Done." + line + "coder ❯ \x1b[0;3m\x1b[38;2;136;136;136mPlan a\ntrip\x1b[0m" + line, tmux.ViewReady, false},
		{"hermes", "Done." + line + "❯ Plan\x1b[3m a trip\x1b[0m" + line, tmux.ViewDraft, false},
		{"hermes", "❯ \x1b[3mPlan a trip\x1b[0m" + line + "❯ \x1b[38;5;3mhalf a thought" + line, tmux.ViewDraft, false},
		{"hermes", "│ ❯ sonnet │\n│   opus   │\n╰──────────╯\n ⚕ model" + line + "❯ \x1b[3mPlan a trip" + line, tmux.ViewDialog, false},
		{"hermes", "Connect" + line + "⚙ ❯" + line, tmux.ViewDialog, false},
		{"hermes", "Done." + line + "⠋ ❯ \x1b[3m⠋ Processing command..." + line, tmux.ViewWorking, false},
		{"hermes", "~/shop\n❯", tmux.ViewUnknown, false},
		{"muse", "Done." + line + "❯" + footer, tmux.ViewReady, true},
		{"muse", "Done.\n⟩ half a thought\n  muse-1 · high · ~/shop", tmux.ViewDraft, true},
		{"muse", "◆ Working (3s · esc to interrupt)" + line + "❯" + footer, tmux.ViewWorking, true},
		{"muse", "Allow this stage once\nAlways allow in this workspace" + line + "❯" + footer, tmux.ViewPermission, true},
		{"muse", "Enter to select · Tab for an optional note · Esc to interrupt" + line + "❯" + footer, tmux.ViewDialog, true},
		{"muse", "~/shop\n❯", tmux.ViewUnknown, true},
	} {
		profile, screen := controllerOf(c.agent).Terminal, tmux.ParseScreen(c.screen)
		if rule := profile.Recognise(screen); rule.View != c.want {
			t.Errorf("%s: rule %q sees %q in\n%s", c.agent, rule.Name, rule.View, c.screen)
		}
		if keys := tmux.Applicable(profile.Interrupt, screen); len(keys) > 0 != c.interrupts {
			t.Errorf("%s: an interrupt presses %v in\n%s", c.agent, keys, c.screen)
		}
	}
}

func TestTheBoxOfAKilledAgentIsNoInputBox(t *testing.T) {
	for _, name := range []string{"codex", "copilot", "gemini", "qwen"} {
		screen := captured(t, name+".ready.idle.ansi")
		screen.Text += "\nKilled\n$ " + name
		if rule := controllerOf(name).Terminal.Recognise(screen); rule.View != tmux.ViewUnknown {
			t.Errorf("%s: rule %q sees %q", name, rule.Name, rule.View)
		}
	}
}

func TestKindsOfRequestAndWhatAlwaysPicks(t *testing.T) {
	for file, want := range map[string]string{
		"claude.dialog.trust": "trust 0", "claude.permission.command": "permission 2", "claude.permission.plan": "plan 0",
		"codex.dialog.trust": "trust 0", "codex.dialog.question": "question 0", "codex.dialog.model": "dialog 0",
		"codex.permission.permission": "permission 2", "gemini.permission.permission": "permission 2",
		"qwen.dialog.question": "question 0", "qwen.permission.permission": "permission 2", "qwen.permission.edit": "permission 0",
		"copilot.dialog.trust": "trust 0", "copilot.dialog.question": "question 0", "copilot.dialog.model": "dialog 0", "copilot.permission.plan": "plan 0",
		"copilot.permission.permission": "permission 2", "copilot.permission.edit": "permission 0", "copilot.permission.path": "permission 0",
		"gemini.permission.edit": "permission 0", // its second option changes the mode
	} {
		name, _, _ := strings.Cut(file, ".")
		profile, screen := controllerOf(name).Terminal, captured(t, file+".ansi")
		always, _ := profile.Dialogs.Always.OptionOn(screen)
		if got := fmt.Sprint(agent.AskShown(profile.Recognise(screen)), " ", always.Number); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}
