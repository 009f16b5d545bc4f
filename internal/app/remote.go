package app

import (
	"fmt"
	"slices"

	"reins/internal/agent"
	"reins/internal/config"
	"reins/internal/event"
	"reins/internal/human"
)

// checkRemote refuses a name in the config that would silently enable nothing.
func (a *App) checkRemote() error {
	var known []event.Agent
	for _, candidate := range a.Agents {
		for _, source := range candidate.Sources {
			if _, ok := source.(agent.RemoteSource); ok {
				known = append(known, candidate.Name)
			}
		}
	}
	for _, name := range a.Config.Remote {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s: remote: %q is not one of %q%s", config.Path(a.Env), name, known, human.DidYouMean(string(name), known))
		}
	}
	return nil
}
