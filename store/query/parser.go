package query

import (
	"path/filepath"
	"strings"
	"time"

	"reins/internal/event"
)

// Parser reads a search as the operator typed it at some place, where "session:.", "project:." and
// "project:~/shop" have a meaning.
type Parser struct {
	Cwd, Home string
	Agents    []event.Agent
	// Own returns the session that "." means.
	Own func() (event.Session, error)
}

// Parse is the function Parse, or ParseRegex, with names resolved.
func (p Parser) Parse(text string, regex bool) (Query, error) {
	parse := Parse
	if regex {
		parse = ParseRegex
	}
	q, err := parse(text, time.Now())
	if err != nil {
		return q, err
	}
	q.resolveAgents(p.Agents)
	for _, projects := range [][]string{q.Projects.Only, q.Projects.Except} {
		for i, project := range projects {
			switch first, rest, _ := strings.Cut(project, "/"); first {
			case ".", "..":
				projects[i] = filepath.Join(p.Cwd, project)
			case "~":
				projects[i] = filepath.Join(p.Home, rest)
			}
		}
	}
	for _, names := range [][]string{q.Sessions.Only, q.Sessions.Except} {
		for i, name := range names {
			if name != "." {
				continue
			}
			session, err := p.Own()
			if err != nil {
				return q, err
			}
			names[i] = session.Key.ID
		}
	}
	return q, nil
}
