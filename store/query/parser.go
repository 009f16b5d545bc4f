package query

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/repository"
)

// Parser reads a search as the operator typed it at some place, where "session:.", "project:." and
// "project:~/shop" have a meaning.
type Parser struct {
	Cwd, Home string
	Agents    []event.Agent
	// Here is this machine's name, if it has one.
	Here event.Host
	// Own returns the session that "." means.
	Own func() (event.Session, error)
	// Commits returns the calls that made the commits with a hash, of which it may be given more or less than the log has.
	Commits func(hash string) ([]Call, error)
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
	for _, hosts := range []*[]event.Host{&q.Hosts.Only, &q.Hosts.Except} {
		if slices.ContainsFunc(*hosts, func(host event.Host) bool { return host == "." || host.Is(p.Here) }) {
			*hosts = append(*hosts, "")
		}
	}
	for _, projects := range [][]string{q.Projects.Only, q.Projects.Except} {
		for i, project := range projects {
			projects[i] = p.Path(project)
		}
	}
	if err := p.resolveCode(&q); err != nil {
		return q, err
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

// Path resolves a path that starts with a dot or a tilde, and leaves any other as it is.
func (p Parser) Path(path string) string {
	switch first, rest, _ := strings.Cut(path, "/"); first {
	case ".", "..":
		return filepath.Join(p.Cwd, path)
	case "~":
		return filepath.Join(p.Home, rest)
	}
	return path
}

func (p Parser) resolveCode(q *Query) (err error) {
	for _, names := range [][]string{q.Repositories.Only, q.Repositories.Except} {
		for i, name := range names {
			names[i] = cmp.Or(repository.Of(p.Path(name)).Repository, p.Path(name))
		}
	}
	for _, files := range [][]Trace{q.Traces[FilterFile].Only, q.Traces[FilterFile].Except} {
		for i, file := range files {
			files[i].Value = p.Path(file.Value)
			if files[i].Value != file.Value && strings.HasSuffix(file.Value, "/") {
				files[i].Value += "/"
			}
		}
	}
	q.CommitCalls = map[string][]Call{}
	for _, commit := range slices.Concat(q.Traces[FilterCommit].Only, q.Traces[FilterCommit].Except) {
		if p.Commits != nil && err == nil {
			q.CommitCalls[commit.Value], err = p.Commits(commit.Value)
		}
	}
	return err
}
