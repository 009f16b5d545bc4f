package all

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"

	"reins/internal/agent"
	"reins/internal/agent/claude"
	"reins/internal/agent/codex"
	"reins/internal/event"
)

// MCPSetUp is how an agent is given `reins mcp`.
type MCPSetUp struct {
	// Settings is the file that lists the user's MCP servers, and Command adds reins to it.
	Settings, Command string
}

// MCPSetUps returns those of the agents that have one command for it.
func MCPSetUps(env agent.Env) map[event.Agent]MCPSetUp {
	return map[event.Agent]MCPSetUp{
		claude.Name: {filepath.Join(cmp.Or(env.Getenv("CLAUDE_CONFIG_DIR"), env.Home), ".claude.json"), "claude mcp add --scope user reins -- reins mcp --redact"},
		codex.Name:  {filepath.Join(codex.Home(env), "config.toml"), "codex mcp add reins -- reins mcp --redact"},
	}
}

// Done reports whether the settings, in JSON or TOML, have a server whose command is reins.
func (s MCPSetUp) Done() bool {
	settings, _ := os.ReadFile(s.Settings) // an agent that has no settings has no server
	return regexp.MustCompile(`command"?\s*[:=]\s*["'](?:[^"'\n]*/)?reins["']`).Match(settings)
}
