package actions

import (
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
)

// Capabilities lists what can be done to an agent's sessions, channel by channel. Whether it can be done to
// one session now is for [Service.Abilities] to say.
func Capabilities(control agent.Controller) []agent.Capability {
	capabilities := []agent.Capability{}
	for _, router := range control.Routers {
		if advertiser, ok := router.(agent.Advertiser); ok {
			capabilities = append(capabilities, advertiser.Capabilities()...)
		}
	}
	if profile := control.Terminal; profile != nil {
		capability := agent.Capability{Channel: ChannelTmux, When: "if it runs in a pane",
			Actions: verbsThat(func(v Verb) bool { return v.byKeys != nil && v.byKeys(profile) })}
		if !tmux.Installed() {
			capability.When = "once tmux is installed"
		}
		capabilities = append(capabilities, capability)
	}
	if control.Launcher != nil {
		capability := agent.Capability{Channel: ChannelTmux, Actions: verbsThat(func(v Verb) bool { return v.ReplacesProcess })}
		if !tmux.Installed() {
			capability.Channel = ChannelTerminal
		}
		capabilities = append(capabilities, capability)
	}
	return capabilities
}

func verbsThat(match func(Verb) bool) (names []event.Verb) {
	for _, verb := range Verbs() {
		if match(verb) {
			names = append(names, verb.Name)
		}
	}
	return names
}
