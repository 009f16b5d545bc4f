package app

import (
	"context"

	"reins/internal/agent"
	"reins/internal/blame"
	"reins/internal/event"
	"reins/store/query"
)

// ParseQuery reads a search as the operator typed it in the working directory.
func (a *App) ParseQuery(ctx context.Context, text string, regex bool) (query.Query, error) {
	own := func() (event.Session, error) { return a.Resolve(ctx, ".") }
	commits := func(hash string) ([]query.Call, error) { return a.Blame().CommitCalls(ctx, hash) }
	return query.Parser{Cwd: a.Cwd, Home: a.Env.Home, Here: a.Fleet.Host, Agents: agent.Names(a.Agents), Own: own, Commits: commits}.Parse(text, regex)
}

// Blame returns the reader that leads from code to conversation.
func (a *App) Blame() blame.Reader {
	return blame.Reader{Cwd: a.Cwd, Home: a.Env.Home, Here: a.Fleet.Host,
		Index: a.Store.Index, Sessions: a.Store.Sessions, Events: a.Store.Events, Insights: a.Insights}
}
