package app

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"reins/store/query"
)

// ParseQuery reads a search as the operator typed it, here: "session:.", "project:." and
// "project:~/shop" are resolved.
func (a *App) ParseQuery(ctx context.Context, text string, regex bool) (query.Query, error) {
	parse := query.Parse
	if regex {
		parse = query.ParseRegex
	}
	q, err := parse(text, time.Now())
	if err != nil {
		return q, err
	}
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
			session, err := a.Resolve(ctx, name)
			if err != nil {
				return q, err
			}
			names[i] = session.Key.ID
		}
	}
	return q, nil
}
