// Package all lists the agents that reins knows.
package all

import (
	"reins/internal/agent"
	"reins/internal/agent/adk"
	"reins/internal/agent/agentframework"
	"reins/internal/agent/claude"
	"reins/internal/agent/claude/control"
	"reins/internal/agent/codex"
	"reins/internal/agent/copilot"
	"reins/internal/agent/gemini"
	"reins/internal/agent/hermes"
	"reins/internal/agent/live"
	"reins/internal/agent/managed"
	"reins/internal/agent/muse"
	"reins/internal/agent/native"
	"reins/internal/agent/openaiagents"
	"reins/internal/agent/openclaw"
	"reins/internal/agent/opencode"
	"reins/internal/agent/pi"
	"reins/internal/agent/qwen"
	"reins/internal/agent/text"
)

// Agents returns every agent, in the order in which they are asked whose a file is.
func Agents(env agent.Env) []agent.Agent {
	processes := &live.Table{}
	return []agent.Agent{
		with(claude.New(env), control.WithProcesses(env, processes)),
		with(codex.New(env), codex.Control(env, processes)),
		with(copilot.New(env), copilot.Control(env, processes)),
		with(gemini.New(env), gemini.Control(env, processes)),
		with(qwen.New(env), qwen.Control(env, processes)),
		with(openclaw.New(env), openclaw.Control(env)), // before pi, whose header its older files have
		with(pi.New(env), pi.Control(env, processes)),
		with(opencode.New(env), opencode.Control(env, processes)),
		with(hermes.New(env), hermes.Control(env, processes)),
		adk.New(env),
		openaiagents.New(env),
		managed.New(env),
		with(muse.New(env), muse.Control(env, processes)),
		agentframework.New(env),
		native.New(env),
		text.New(env), // takes any text, so it stays last
	}
}

func with(a agent.Agent, controller agent.Controller) agent.Agent {
	a.Controller = controller
	return a
}
