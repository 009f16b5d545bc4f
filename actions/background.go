package actions

import (
	"reins/internal/agent"
	"reins/internal/event"
)

// ChannelBackground starts a successor under the agent's own daemon, with no terminal.
const ChannelBackground event.Channel = "background"

func canStop(r agent.Route) bool { return r.Stop != nil }

func (v *view) stopChannel() event.Channel {
	if route, ok := v.route(canStop); ok {
		return route.Channel
	}
	return ChannelSignal
}

// inBackground reports whether the session runs under the agent's own daemon, or last did.
func (v *view) inBackground() bool {
	return v.seen.Job != "" || !v.seen.running() && v.record.Invocation.Background
}
