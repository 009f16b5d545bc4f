package app

import (
	"context"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store/query"
)

// ParseQuery reads a search as the operator typed it in the working directory.
func (a *App) ParseQuery(ctx context.Context, text string, regex bool) (query.Query, error) {
	own := func() (event.Session, error) { return a.Resolve(ctx, ".") }
	return query.Parser{Cwd: a.Cwd, Home: a.Env.Home, Agents: agent.Names(a.Agents), Own: own}.Parse(text, regex)
}
