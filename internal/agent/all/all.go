// Package all lists the agents that reins knows.
package all

import (
	"reins/internal/agent"
	"reins/internal/agent/adk"
	"reins/internal/agent/agentframework"
	"reins/internal/agent/claude"
	"reins/internal/agent/codex"
	"reins/internal/agent/gemini"
	"reins/internal/agent/hermes"
	"reins/internal/agent/managed"
	"reins/internal/agent/muse"
	"reins/internal/agent/openaiagents"
	"reins/internal/agent/openclaw"
	"reins/internal/agent/opencode"
	"reins/internal/agent/pi"
	"reins/internal/agent/text"
)

// Agents returns every agent, in the order in which they are asked whose a file is.
func Agents(env agent.Env) []agent.Agent {
	return []agent.Agent{
		claude.New(env),
		codex.New(env),
		gemini.New(env),
		openclaw.New(env), // before pi, whose header its older files have
		pi.New(env),
		opencode.New(env),
		hermes.New(env),
		adk.New(env),
		openaiagents.New(env),
		managed.New(env),
		muse.New(env),
		agentframework.New(env),
		text.New(env), // takes any text, so it stays last
	}
}
