package checkpoint

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/session"
	"reins/internal/worktree"
	"reins/store"
)

// call is a tool call that may have changed files.
type call struct {
	store.Event
	event.Body
	// cwd is where it was made, and root what the paths of a diff start from. Both are as the log would name them.
	cwd, root string
}

// calls returns the edits and shell commands of some turns, with those of the session's subagents,
// oldest first. An edit that failed is left out. Keep sees each call that is left.
func (s *Service) calls(ctx context.Context, of event.Session, root string, turns []Turn, keep func(call) bool) ([]call, error) {
	crew, err := session.RelativesIn(s.store.Sessions).WithSubagents(ctx, of.Key)
	if err != nil || len(turns) == 0 {
		return nil, err
	}
	first, last := turns[0], turns[len(turns)-1]
	if of.Host == "" {
		root = asLogged(root, of.Cwd)
	}
	var calls []call
	for _, member := range crew {
		filter := store.EventFilter{Own: true, Kinds: []event.Kind{event.KindToolCall}, Since: first.began}
		if member.Key == of.Key {
			filter = store.EventFilter{Own: true, Kinds: filter.Kinds, From: first.first, To: last.last}
		}
		err := s.store.Events.Each(ctx, member.Key, filter, func(e store.Event) error {
			failed := e.Outcome != nil && (e.Outcome.Error && e.Class == event.ToolEdit || e.Outcome.Tag == event.TagDenied)
			late := member.Key != of.Key && !last.ended.IsZero() && e.Time.After(last.ended)
			if failed || late || e.Class != event.ToolEdit && e.Class != event.ToolShell {
				return nil
			}
			body, err := s.store.Events.Body(ctx, e)
			if c := (call{e, body, cmp.Or(member.Cwd, of.Cwd), root}); err == nil && keep(c) {
				calls = append(calls, c)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(calls, func(a, b call) int { return a.Time.Compare(b.Time) })
	return calls, nil
}

// asLogged names a tree's root by way of a directory in it. Git resolves the links in a path, and a log may not.
func asLogged(root, cwd string) string {
	resolved, _ := filepath.EvalSymlinks(cwd) // one that is gone has no way up
	if up, err := filepath.Rel(resolved, root); err == nil && resolved != "" {
		return filepath.Join(cwd, up)
	}
	return root
}

// editsOf returns the call's edits to a file of the tree.
func (c call) editsOf(path string) []event.Edit {
	return slices.DeleteFunc(slices.Clone(c.Edits), func(edit event.Edit) bool {
		logged := edit.Path
		if !filepath.IsAbs(logged) {
			logged = filepath.Join(c.cwd, logged)
		}
		return filepath.Clean(logged) != worktree.Tree(c.root).Path(path)
	})
}

// names reports whether the call edits a file, or is a command with its name.
func (c call) names(path string) bool {
	return len(c.editsOf(path)) > 0 || c.Class == event.ToolShell && strings.Contains(c.Text, filepath.Base(path))
}

// replay makes the calls' edits to a file's text. It gives up on a command, a patch, and an edit that fits in no place or in several.
func replay(text, path string, calls []call) (_ string, ok bool) {
	for _, c := range calls {
		edits := c.editsOf(path)
		if len(edits) == 0 || c.Outcome == nil {
			return "", false
		}
		for _, edit := range edits {
			switch {
			case edit.Patch != "" || edit.Old != "" && strings.Count(text, edit.Old) != 1:
				return "", false
			case edit.Old == "":
				text = edit.New
			default:
				text = strings.Replace(text, edit.Old, edit.New, 1)
			}
		}
	}
	return text, true
}

// Origin is the event that made a change.
type Origin struct {
	Session event.SessionKey
	Seq     int
	// Sure says that the event names the file. Otherwise it is the last command of a turn that changed it.
	Sure bool
}

// Origin finds the event that made a hunk of a diff. Lines are the hunk's, with their signs, the one
// that matters most first. The zero Origin says that no event can have made it.
func (s *Service) Origin(ctx context.Context, diff Diff, file File, lines []string) (Origin, error) {
	var turns []Turn
	if len(diff.Turns) > 0 && file.first > 0 {
		turns = diff.Turns[file.first-1 : file.last]
	}
	var best Origin
	bestScore := 0
	_, err := s.calls(ctx, diff.session, diff.Root, turns, func(c call) bool {
		if score := c.likelihood(file, lines); score > 0 && score >= bestScore {
			best, bestScore = Origin{c.Session, c.Seq, score > 1}, score
		}
		return false
	})
	return best, err
}

// likelihood ranks a call as the maker of some lines: any command, then one that names the file,
// then an edit of it, and above those one that holds the lines.
func (c call) likelihood(file File, lines []string) int {
	edits := c.editsOf(file.Path)
	switch {
	case len(edits) == 0 && c.Class != event.ToolShell:
		return 0
	case !c.names(file.Path):
		return 1
	}
	score := 2 + min(len(edits), 1)
	for i, line := range lines {
		text := strings.TrimSpace(line[1:])
		makes := func(edit event.Edit) bool {
			has, lacks := edit.New, edit.Old
			if line[0] == '-' {
				has, lacks = lacks, has
			}
			return strings.Contains("\n"+edit.Patch, "\n"+line) || strings.Contains(has, text) && !strings.Contains(lacks, text)
		}
		if text != "" && (slices.ContainsFunc(edits, makes) || len(edits) == 0 && strings.Contains(c.Subject, text)) {
			return score + 2*(len(lines)-i)
		}
	}
	return score
}
