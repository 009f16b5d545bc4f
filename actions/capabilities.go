package actions

import (
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
)

// Offers lists what can be done to an agent's sessions, channel by channel. Whether it can be done to
// one session now is for [Service.Abilities] to say.
func Offers(control agent.Controller) []agent.Offer {
	offers := []agent.Offer{}
	for _, router := range control.Routers {
		if advertiser, ok := router.(agent.Advertiser); ok {
			offers = append(offers, advertiser.Offers()...)
		}
	}
	if profile := control.Terminal; profile != nil {
		offer := agent.Offer{Channel: ChannelTmux, When: "if it runs in a pane",
			Actions: verbsThat(func(v Verb) bool { return v.byKeys != nil && v.byKeys(profile) })}
		if !tmux.Installed() {
			offer.When = "once tmux is installed"
		}
		offers = append(offers, offer)
	}
	if control.Launcher != nil {
		offer := agent.Offer{Channel: ChannelTmux, Actions: verbsThat(func(v Verb) bool { return v.ReplacesProcess })}
		if !tmux.Installed() {
			offer.Channel = ChannelTerminal
		}
		offers = append(offers, offer)
	}
	return offers
}

func verbsThat(match func(Verb) bool) (names []event.Verb) {
	for _, verb := range Verbs() {
		if match(verb) {
			names = append(names, verb.Name)
		}
	}
	return names
}
