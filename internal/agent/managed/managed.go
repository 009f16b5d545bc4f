// Package managed follows and steers the sessions of Anthropic's Managed Agents service.
package managed

import (
	"slices"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "managed-agents"

// New returns the agent. Unless env.Remote names it, it makes no request and only decodes what is
// archived already.
func New(env agent.Env) agent.Agent {
	managed := agent.Agent{Name: Name, Title: "Anthropic Managed Agents", Format: decode.Format(2, decode.Zero[decoder], parse), Sources: []agent.Source{&source{}}}
	if slices.Contains(env.Remote, Name) {
		api := newAPI(env)
		control := &controller{api: api, asks: map[string]cachedAsk{}}
		managed.Sources = []agent.Source{&source{api: api, pace: usualPace()}}
		managed.Controller = agent.Controller{Finder: control, Routers: []agent.Router{control}}
	}
	return managed
}
