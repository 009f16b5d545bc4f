package control

import (
	"cmp"
	"path/filepath"

	"reins/internal/agent"
	"reins/internal/agent/live"
)

func configDir(env agent.Env) string {
	return cmp.Or(env.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(env.Home, ".claude"))
}

// WithProcesses is New with a finder that also sees a process in a dialog, such as the one about trusting
// a folder, that comes before it registers.
func WithProcesses(env agent.Env, table *live.Table) agent.Controller {
	controller := New(env)
	controller.Finder = live.Program{Names: []string{"claude"}, Package: "@anthropic-ai/claude-code", Folder: configDir, Syntax: syntax,
		Describe: func(*live.Process) {}, Terminal: controller.Terminal}.Starting(controller.Finder, env, table)
	return controller
}
