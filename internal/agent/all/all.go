// Package all lists the agents that reins knows.
package all

import (
	"reins/internal/agent"
	"reins/internal/agent/agentframework"
	"reins/internal/agent/claude"
	"reins/internal/agent/codex"
	"reins/internal/agent/gemini"
	"reins/internal/agent/muse"
	"reins/internal/agent/pi"
	"reins/internal/agent/text"
)

// Agents returns every agent, in the order in which they are asked whose a file is.
func Agents(env agent.Env) []agent.Agent {
	return []agent.Agent{
		claude.New(env),
		codex.New(env),
		gemini.New(env),
		pi.New(env),
		muse.New(env),
		agentframework.New(env),
		text.New(env), // takes any text, so it stays last
	}
}
