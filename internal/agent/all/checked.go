package all

import (
	"reins/internal/agent"
	"reins/internal/agent/claude"
	"reins/internal/agent/codex"
	"reins/internal/agent/copilot"
	"reins/internal/agent/gemini"
	"reins/internal/agent/openclaw"
	"reins/internal/agent/opencode"
	"reins/internal/agent/pi"
	"reins/internal/agent/qwen"
	"reins/internal/event"
)

// Checked holds the release of each program that the scenarios in test/e2e install and run.
var Checked = map[event.Agent]agent.Release{
	claude.Name:   {Command: "claude", Version: "2.1.358"},
	codex.Name:    {Command: "codex", Version: "0.177.3"},
	copilot.Name:  {Command: "copilot", Version: "1.0.102"},
	gemini.Name:   {Command: "gemini", Version: "0.72.0"},
	openclaw.Name: {Command: "openclaw", Version: "2026.9.6"},
	opencode.Name: {Command: "opencode", Version: "1.19.5", NextMajor: "2.2.5"},
	pi.Name:       {Command: "pi", Version: "1.10.0"},
	qwen.Name:     {Command: "qwen", Version: "0.24.4"},
}
