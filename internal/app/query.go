package app

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"reins/internal/event"
	"reins/store/query"
)

// ParseQuery reads a search as the operator typed it, here: "session:.", "project:." and
// "project:~/shop" are resolved.
func (a *App) ParseQuery(ctx context.Context, text string, regex bool) (query.Query, error) {
	return a.ParseQueryFor(text, regex, func() (event.Session, error) { return a.Resolve(ctx, ".") })
}

// ParseQueryFor is ParseQuery with another meaning for "session:.".
func (a *App) ParseQueryFor(text string, regex bool, own func() (event.Session, error)) (query.Query, error) {
	parse := query.Parse
	if regex {
		parse = query.ParseRegex
	}
	q, err := parse(text, time.Now())
	if err != nil {
		return q, err
	}
	q.ResolveAgents(a.AgentNames())
	for _, projects := range [][]string{q.Projects.Only, q.Projects.Except} {
		for i, project := range projects {
			switch first, rest, _ := strings.Cut(project, "/"); first {
			case ".", "..":
				projects[i] = filepath.Join(a.Cwd, project)
			case "~":
				projects[i] = filepath.Join(a.Env.Home, rest)
			}
		}
	}
	for _, names := range [][]string{q.Sessions.Only, q.Sessions.Except} {
		for i, name := range names {
			if name != "." {
				continue
			}
			session, err := own()
			if err != nil {
				return q, err
			}
			names[i] = session.Key.ID
		}
	}
	return q, nil
}

// AgentNames lists the agents that reins knows.
func (a *App) AgentNames() []event.Agent {
	names := make([]event.Agent, len(a.Agents))
	for i, known := range a.Agents {
		names[i] = known.Name
	}
	return names
}
