package rig

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"reins/internal/proc"

	"reins/internal/agent/all"
)

// ClaudeCode is the version that the scenarios run.
var ClaudeCode = Package{Name: "@anthropic-ai/claude-code", Version: all.Checked["claude"].Version}

// Claude is a lab with `claude` on its PATH, wired to a mock model.
type Claude struct {
	*Lab
	Model *Model
}

// NewClaude makes the test parallel, and a lab in which Claude Code starts with no dialog. It may read,
// write, and run echo, ls, git and ./anything without asking; another command, such as touch, opens a dialog.
func NewClaude(t *testing.T) *Claude {
	t.Helper()
	t.Parallel()
	return New(t).WithClaude()
}

// WithClaude adds to a lab what [NewClaude] does.
func (l *Lab) WithClaude() *Claude {
	l.T.Helper()
	const key = "sk-ant-mock-0000000000000000000000000000"
	c := &Claude{Lab: l}
	ClaudeCode.announce(l.T)
	c.Model = NewModel(c.Lab)
	c.Link("claude", ClaudeCode.Path(ClaudeCode.Name+"-linux-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1)+"/claude"))
	c.Env = append(c.Env, "ANTHROPIC_BASE_URL="+c.Model.URL, "ANTHROPIC_API_KEY="+key,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_TMPDIR="+c.Home+"/tmp")
	c.Write(c.Home+"/.claude.json", encode(object{"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true,
		"projects":              object{c.Dir: object{"hasTrustDialogAccepted": true}},
		"customApiKeyResponses": object{"approved": []string{key[len(key)-20:]}, "rejected": []string{}}}))
	c.Settings(nil)
	return c
}

// Settings writes settings.json: the rig's permissions, and these keys over them.
func (c *Claude) Settings(extra map[string]any) {
	settings := object{"permissions": object{"defaultMode": "default",
		"allow": []string{"Bash(echo *)", "Bash(ls *)", "Bash(git *)", "Bash(./*)", "Read", "Edit", "Write", "Agent"}}}
	for key, value := range extra {
		settings[key] = value
	}
	c.Write(c.Home+"/.claude/settings.json", encode(settings))
}

// Agent is a running Claude Code.
type Agent struct {
	// Pane is the agent's terminal.
	Pane
	Session string
	Process proc.ID
}

// Start starts Claude Code as the root process of a new pane.
func (c *Claude) Start(args ...string) Agent {
	c.T.Helper()
	return c.Ready(c.Pane(append([]string{"claude"}, args...)...))
}

// StartOutsideTmux starts Claude Code on a terminal that is not a tmux pane. The test still sees
// and types through one, as an editor's terminal would.
func (c *Claude) StartOutsideTmux(args ...string) Agent {
	c.T.Helper()
	return c.Ready(c.Pane("-u", "TMUX", "-u", "TMUX_PANE", "script", "-qc", "exec claude "+strings.Join(args, " "), "/dev/null"))
}

// Ready waits until Claude Code runs in the pane and shows its input box.
func (c *Claude) Ready(pane Pane) Agent {
	c.T.Helper()
	var agent Agent
	c.Until("Claude Code is up", func() bool {
		root, _ := strconv.Atoi(c.Tmux("display-message", "-p", "-t", pane.ID, "#{pane_pid}"))
		for process, entry := range c.registry() {
			for _, ancestor := range process.Lineage() {
				if ancestor.PID == root && entry.Status != "" {
					agent = Agent{pane, entry.SessionID, process}
				}
			}
		}
		return agent.Session != "" && strings.Contains(pane.Screen(), "❯")
	})
	return agent
}

// Status is the agent's own word for its state: busy, waiting or idle. It is "" once it has ended.
func (c *Claude) Status(a Agent) string { return c.registry()[a.Process].Status }

// AwaitStatus waits for a Status.
func (c *Claude) AwaitStatus(a Agent, status string) {
	c.T.Helper()
	c.Until("Claude Code is "+status, func() bool { return c.Status(a) == status })
}

// Turn types a prompt and waits until the model has it, the log has a reply, and the agent is idle again.
func (c *Claude) Turn(a Agent, prompt string) {
	c.T.Helper()
	a.Say(prompt)
	c.AwaitLogged(c.Model.Await(prompt).Session, `"type":"assistant"`)
	c.AwaitStatus(a, "idle")
}

// AwaitLogged waits for a text in a session's log, which Claude Code writes some time after it has acted.
func (c *Claude) AwaitLogged(session, text string) {
	c.T.Helper()
	c.Until("the log has "+text, func() bool {
		logs, _ := filepath.Glob(c.Home + "/.claude/projects/*/" + session + ".jsonl")
		return len(logs) > 0 && strings.Contains(c.Read(logs[0]), text)
	})
}

// Tool is a command that runs until the test lets it finish.
type Tool struct {
	lab *Lab
	// Command runs it, with no permission dialog.
	Command string
}

// NewTool writes such a command into the project.
func (l *Lab) NewTool(name string) Tool {
	l.Write(name, "#!/bin/sh\necho $$ >$0.new && mv $0.new $0.pid\nuntil [ -e $0.finish ]; do sleep 0.1; done\n")
	return Tool{l, "./" + name}
}

// AwaitRunning waits until the tool has started, and returns its process.
func (t Tool) AwaitRunning() proc.ID {
	t.lab.T.Helper()
	t.lab.Until(t.Command+" runs", func() bool { return t.lab.Exists(t.Command + ".pid") })
	pid, _ := strconv.Atoi(strings.TrimSpace(t.lab.Read(t.Command + ".pid")))
	info, err := proc.Find(pid)
	t.lab.Must(err)
	return info.ID
}

// Finish lets the tool end.
func (t Tool) Finish() { t.lab.Write(t.Command+".finish", "") }

type registration struct {
	PID               int
	SessionID, Status string
}

func (c *Claude) registry() map[proc.ID]registration {
	live := map[proc.ID]registration{}
	paths, _ := filepath.Glob(c.Home + "/.claude/sessions/*.json")
	for _, path := range paths {
		var entry registration
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &entry) == nil {
			if info, err := proc.Find(entry.PID); err == nil {
				live[info.ID] = entry
			}
		}
	}
	return live
}
