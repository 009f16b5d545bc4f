package live_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reins/internal/agent"
	"reins/internal/agent/all"
	"reins/internal/event"
	"reins/internal/tmux"
)

func TestScreensShowTheirSettings(t *testing.T) {
	for file, want := range map[string]event.Settings{
		"claude.ready.manual": {Mode: "default"}, "claude.ready.edits": {Mode: "acceptEdits"}, "claude.ready.plan": {Mode: "plan"},
		"claude.ready.auto": {Mode: "auto"}, "claude.permission.plan": {},
		"gemini.ready.idle": {Mode: "default"}, "gemini.ready.edits": {Mode: "auto_edit"}, "gemini.ready.plan": {Mode: "plan"},
		"gemini.ready.yolo": {Mode: "yolo"}, "gemini.working.working": {Mode: "default"}, "gemini.permission.edit": {},
		"qwen.ready.idle": {Mode: "default"}, "qwen.ready.plan": {Mode: "plan"}, "qwen.ready.yolo": {Mode: "yolo"}, "qwen.permission.edit": {},
		"opencode.ready.idle": {Mode: "build", Approval: "ask"}, "opencode.ready.wide": {Mode: "build", Approval: "ask"},
		"opencode.ready.plan-auto": {Mode: "plan", Approval: "auto"}, "opencode.unknown.shell": {},
	} {
		name, _, _ := strings.Cut(file, ".")
		if got := controllerOf(name).Inheritance.Shown(captured(t, file+".ansi")); got != want {
			t.Errorf("%s: got %+v, want %+v", file, got, want)
		}
	}
}

func TestASuccessorMayDoNoMoreThanItsPredecessorLastCould(t *testing.T) {
	type set = event.Settings
	const skip, allowSkip = "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions"
	for _, c := range []struct {
		agent, was string
		last       agent.Predecessor
		want       string
	}{
		{"claude", skip + " --model m", agent.Predecessor{Settings: set{Mode: "plan"}}, "--model m " + allowSkip + " --permission-mode plan"},
		{"claude", "--permission-mode=acceptEdits", agent.Predecessor{Settings: set{Mode: "default"}}, "--permission-mode default"},
		{"claude", skip, agent.Predecessor{Settings: set{Mode: "bypassPermissions"}}, skip},
		{"claude", "", agent.Predecessor{Settings: set{Mode: "bypassPermissions"}}, ""},
		{"claude", allowSkip + " --permission-mode plan", agent.Predecessor{Settings: set{Mode: "bypassPermissions"}}, allowSkip + " --permission-mode bypassPermissions"},
		{"claude", "--permission-mode auto", agent.Predecessor{Settings: set{Mode: "--new"}}, "--permission-mode plan"},
		{"codex", "--yolo -m m", agent.Predecessor{Settings: set{Sandbox: "read-only", Approval: "on-request"}}, "-m m --sandbox read-only --ask-for-approval on-request"},
		{"codex", "--yolo", agent.Predecessor{Settings: set{Sandbox: "danger-full-access", Approval: "never"}}, "--yolo"},
		{"codex", "--yolo", agent.Predecessor{Settings: set{Mode: "plan", Sandbox: "danger-full-access", Approval: "never"}, Resumed: true}, "--yolo"},
		{"codex", "--yolo", agent.Predecessor{Settings: set{Mode: "plan", Sandbox: "danger-full-access", Approval: "never"}}, "--sandbox read-only --ask-for-approval on-request"},
		{"codex", "--approve-for-me", agent.Predecessor{Settings: set{Sandbox: "workspace-write", Approval: "on-request"}}, "--sandbox workspace-write --ask-for-approval on-request"},
		{"codex", "--approve-for-me", agent.Predecessor{Settings: set{Sandbox: "workspace-write", Approval: "auto-review"}}, "--approve-for-me"},
		{"codex", "-s danger-full-access -a never", agent.Predecessor{Settings: set{Sandbox: "profile:mine", Approval: "never"}}, `-a never -c default_permissions="mine"`},
		{"copilot", "--yolo --plan --deny-tool a", agent.Predecessor{Settings: set{Mode: "interactive", Approval: "manual"}}, "--deny-tool a --mode interactive"},
		{"copilot", "--yolo --autopilot", agent.Predecessor{Settings: set{Mode: "plan", Approval: "allow-all"}}, "--yolo --mode plan"},
		{"copilot", "--yolo --allow-all-tools", agent.Predecessor{}, "--allow-all-tools"},
		{"copilot", "", agent.Predecessor{Settings: set{Approval: "allow-all"}}, ""},
		{"hermes", "--yolo -m m", agent.Predecessor{Settings: set{Mode: "yolo"}}, "--yolo -m m"},
		{"hermes", "--yolo -m m", agent.Predecessor{Settings: set{Mode: "yolo"}, Stale: true}, "-m m"},
		{"hermes", "--yolo", agent.Predecessor{Settings: set{Mode: "ask"}}, ""},
		{"gemini", "-y -m m", agent.Predecessor{Settings: set{Mode: "plan"}, Stale: true}, "-m m --approval-mode plan"},
		{"gemini", "-y", agent.Predecessor{Settings: set{Mode: "yolo"}}, "--approval-mode yolo"},
		{"gemini", "-y", agent.Predecessor{Settings: set{Mode: "yolo"}, Stale: true}, "--approval-mode default"},
		{"gemini", "--approval-mode=auto_edit", agent.Predecessor{}, "--approval-mode default"},
		{"gemini", "--approval-mode=plan", agent.Predecessor{}, "--approval-mode plan"},
		{"qwen", "-y -m m", agent.Predecessor{Settings: set{Mode: "yolo"}}, "-m m --approval-mode yolo"},
		{"qwen", "-y", agent.Predecessor{Settings: set{Mode: "yolo"}, Stale: true}, "--approval-mode default"},
		{"qwen", "--approval-mode=plan", agent.Predecessor{}, "--approval-mode plan"},
		{"opencode", "--auto --agent build", agent.Predecessor{Settings: set{Mode: "plan", Approval: "ask"}}, "--agent=plan"},
		{"opencode", "--auto", agent.Predecessor{Settings: set{Mode: "build", Approval: "auto"}}, "--auto --agent=build"},
		{"pi", "", agent.Predecessor{Settings: set{Tools: "read,grep", Provider: "p", Thinking: "off"}, Model: "m"}, "--tools read,grep --provider p --model m --thinking off"},
		{"pi", "--tools bash", agent.Predecessor{Settings: set{Tools: event.NoTools}}, "--no-tools"},
	} {
		if got := strings.Join(controllerOf(c.agent).Inheritance.Flags(strings.Fields(c.was), c.last), " "); got != c.want {
			t.Errorf("%s %s, last %+v:\n got %s\nwant %s", c.agent, c.was, c.last, got, c.want)
		}
	}
}

func TestApprovePicksTheNarrowestYesByItsLabel(t *testing.T) {
	for file, want := range map[string]string{
		"claude.permission.plan": "2", "claude.permission.narrow-plan": "2", "claude.permission.no-plan": "1", "claude.dialog.question": "",
		"codex.permission.plan": "1", "codex.permission.permission": "1", "codex.permission.patch": "1", "codex.dialog.permissions": "",
		"gemini.permission.edit": "1", "gemini.permission.permission": "1",
	} {
		name, _, _ := strings.Cut(file, ".")
		profile, screen := controllerOf(name).Terminal, captured(t, file+".ansi")
		if got := strings.Join(tmux.Applicable(profile.Approve, screen), " "); got != want {
			t.Errorf("%s: approve presses %q, want %q", file, got, want)
		}
		if got := profile.Recognise(screen).Asks == tmux.AsksPlan; got != strings.HasSuffix(file, "plan") {
			t.Errorf("%s: taken for a plan: %v", file, got)
		}
	}
	for screen, want := range map[string]string{
		" ❯ 1. Yes, and switch to auto mode\n   2. No\n   3. Yes":                    "3",
		" ❯ 1. Yes, and switch to BYPASS\n      PERMISSIONS\n   2. No":               "",
		" ❯ 1. Yes, and use auto mode\n   2. Yes, manually\n      approve edits":     "2",
		"   1. Yes\n   2. Do it\n\n ❯ 1. Yes, and use auto mode\n   2. Tell Claude…": "",
	} {
		if got := strings.Join(tmux.Applicable(controllerOf("claude").Terminal.Approve, tmux.ParseScreen(screen)), " "); got != want {
			t.Errorf("approve presses %q, want %q in\n%s", got, want, screen)
		}
	}
}

func TestDialogs(t *testing.T) {
	describe := func(screen tmux.Screen) string {
		dialog := screen.Dialog()
		text := dialog.Question
		for _, o := range dialog.Options {
			text += fmt.Sprintf(" | %d %s (%.14s)", o.Number, o.Label, o.Detail)
			for i, is := range []bool{o.Selected, o.Checkbox, o.Checked} {
				if is {
					text += []string{" selected", " box", " ticked"}[i]
				}
			}
		}
		return text
	}
	for screen, want := range map[tmux.Screen]string{
		captured(t, "claude.permission.narrow-plan.ansi"): "Would you like to proceed? | 1 Yes, and use auto mode () selected | " +
			"2 Yes, manually approve edits () | 3 Tell Claude what to change (shift+tab to a)",
		captured(t, "claude.dialog.question.ansi"): "Which? | 1 Postgres (a server) selected box | 2 SQLite (a file) box ticked | " +
			"3 Type something else () box | 0 Submit ()",
		captured(t, "codex.dialog.permissions.ansi"): "Update Model Permissions | 1 Ask for approval (Read and edit ) | " +
			"2 Approve for me (Only ask for a) | 3 Full Access (current) (Use with cauti) selected | 4 Read Only (Read workspace)",
		captured(t, "gemini.permission.edit.ansi"): "Apply this change? | 1 Allow once () selected | 2 Allow for this session () | " +
			"3 Modify with external editor () | 4 No, suggest changes (esc) ()",
		tmux.ParseScreen(" Trust this folder?\n\n   No, exit\n ❯ Yes, I trust it\n\n Enter to confirm"): "Trust this folder? | 0 No, exit () | 0 Yes, I trust it () selected",
		tmux.ParseScreen(" Which?\n  1. [ ] A\n❯    Submit"):                                            "Which? | 1 A () box | 0 Submit () selected",
		tmux.ParseScreen("no cursor\n 1. here"):                                                         "",
	} {
		if got := describe(screen); got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
	}
}

func TestLogsTellTheirSettings(t *testing.T) {
	const context = `{"type":"turn_context","payload":{"approval_policy":"never","sandbox_policy":{"type":"danger-full-access"}}}`
	const applied = `{"type":"event_msg","payload":{"type":"thread_settings_applied","thread_settings":{"approval_policy":"on-request",`
	for _, c := range []struct {
		agent   event.Agent
		records []string
		want    event.Settings
	}{
		{"claude", []string{`{"type":"permission-mode","permissionMode":"plan"}`, `{"type":"user","permissionMode":"auto","message":{"content":"Go"}}`},
			event.Settings{Mode: "auto"}},
		{"claude", []string{`{"type":"permission-mode","permissionMode":"auto"}`, `{"type":"attachment","attachment":{"type":"plan_mode"}}`},
			event.Settings{Mode: "plan"}},
		{"codex", []string{context}, event.Settings{Approval: "never", Sandbox: "danger-full-access"}},
		{"codex", []string{context, applied + `"permission_profile":{"type":"managed","file_system":{"entries":[{"access":"read"}]}},"collaboration_mode":{"mode":"plan"}}}}`},
			event.Settings{Mode: "plan", Approval: "on-request", Sandbox: "read-only"}},
		{"codex", []string{applied + `"approvals_reviewer":"auto_review","active_permission_profile":{"id":"mine"}}}}`},
			event.Settings{Approval: "auto-review", Sandbox: "profile:mine"}},
		{"opencode", []string{`{"type":"session.updated.1","data":{"info":{"agent":"plan"}}}`}, event.Settings{Mode: "plan"}},
		{"pi", []string{`{"type":"message","message":{"role":"system","toolsAdded":[{"name":"read"},{"name":"bash"}]}}`,
			`{"type":"message","message":{"role":"system","toolsRemoved":[{"name":"bash"}]}}`}, event.Settings{Tools: "read"}},
		{"pi", []string{`{"type":"message","message":{"role":"system"}}`}, event.Settings{Tools: event.NoTools}},
	} {
		agents := all.Agents(agent.Env{Home: "/nowhere", Getenv: func(string) string { return "" }})
		decoder := agents[slices.IndexFunc(agents, func(a agent.Agent) bool { return a.Name == c.agent })].Format.NewDecoder(event.Stream{})
		var facts event.Facts
		for _, record := range c.records {
			var changes event.Changes
			decoder.Decode(record, &changes)
			facts.Merge(changes.Facts)
		}
		if facts.Settings != c.want {
			t.Errorf("%s: got %+v, want %+v from %s", c.agent, facts.Settings, c.want, c.records)
		}
	}
}
