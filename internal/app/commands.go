package app

import (
	"context"
	"fmt"

	"reins/internal/agent/configured"
	"reins/internal/config"
	"reins/internal/event"
)

// addCommands gives the agents the commands from the config.
func (a *App) addCommands() error {
	err := configured.Add(a.Agents, a.Config.Commands, a.Env.Home, func(ctx context.Context, key event.SessionKey) (paths []string, _ error) {
		streams, err := a.Store.Ingest.Streams(ctx, key)
		for _, stream := range streams {
			if !stream.Side {
				paths = append(paths, stream.Path)
			}
		}
		return paths, err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", config.Path(a.Env), err)
	}
	return nil
}
