package checkpoint

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"reins/internal/event"
	"reins/internal/repository"
	"reins/internal/session"
	"reins/internal/worktree"
	"reins/store"
)

const (
	// logLead is how long a tool may have run when its call is logged.
	logLead = 500 * time.Millisecond
	// instant is less than a tool takes. A call that seems so quick was logged together with its result.
	instant = 20 * time.Millisecond
	// hookTime is how long after an edit a hook may still be formatting the file.
	hookTime = 3 * time.Second
	// longestSilence is how long a call without a result counts as running, since its agent may have been killed.
	longestSilence = time.Hour
)

// period is a stretch of time. A zero end leaves it open on that side.
type period struct{ from, to time.Time }

func (p period) overlaps(other period) bool {
	return (p.to.IsZero() || !other.from.After(p.to)) && (other.to.IsZero() || !p.from.After(other.to))
}

// stint is a tool call, and the time in which it may have changed files.
type stint struct {
	call
	period
}

// stints returns those calls of some sessions that may have changed files in a period.
func (s *Service) stints(ctx context.Context, of []event.Session, tree worktree.Tree, during period) ([]stint, error) {
	var all []stint
	for _, member := range of {
		filter := store.EventFilter{Own: true, Kinds: stepKinds(), Since: during.from.Add(-longestSilence)}
		if member.UpdatedAt.Before(filter.Since) {
			continue
		}
		steps, err := s.store.Events.List(ctx, member.Key, filter)
		if err != nil {
			return nil, err
		}
		cwd := cmp.Or(member.Cwd, of[0].Cwd)
		root := asLogged(string(tree), cwd)
		for i, e := range steps {
			if !mayWrite(e) {
				continue
			}
			if ran := ranFor(steps, i); ran.overlaps(during) {
				body, err := s.store.Events.Body(ctx, e)
				if err != nil {
					return nil, err
				}
				all = append(all, stint{call{e, body, cwd, root}, ran})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b stint) int { return a.Time.Compare(b.Time) })
	return all, nil
}

// mayWrite reports whether an event is a call that may have changed files. A tool that reins does not know
// may, and so may a command that was refused, since some logs say that of one which was interrupted.
func mayWrite(e store.Event) bool {
	harmless := []event.ToolClass{event.ToolRead, event.ToolSearch, event.ToolTodo, event.ToolQuestion}
	failed := e.Outcome != nil && isEditor(e) && (e.Outcome.Error || e.Outcome.Tag == event.TagDenied)
	return e.Kind == event.KindToolCall && !failed && !slices.Contains(harmless, e.Class)
}

// ranFor returns when the call among a session's steps ran. Where its own times do not tell, the steps around it do.
func ranFor(steps []store.Event, i int) period {
	e := steps[i]
	ran := period{e.Time.Add(-logLead), e.Time.Add(longestSilence)}
	if e.Outcome != nil {
		ran.to = e.Outcome.Time
	}
	if e.ApproxTime || ran.to.Sub(e.Time) < instant {
		ran.from = e.Time.Add(-longestSilence)
		for _, before := range slices.Backward(steps[:i]) {
			if e.Time.Sub(before.Time) >= instant && before.Kind != event.KindToolCall {
				ran.from = before.Time.Add(-logLead)
				break
			}
		}
	}
	if e.Outcome == nil || ran.to.Sub(e.Time) < instant {
		next := slices.IndexFunc(steps[i:], func(after store.Event) bool {
			return after.Time.After(e.Time) && after.Kind != event.KindToolCall && after.Kind != event.KindToolResult
		})
		if next >= 0 {
			ran.to = steps[i+next].Time
		}
	}
	switch {
	case isEditor(e):
		ran.to = ran.to.Add(hookTime)
	case ran.to.Nanosecond() == 0: // some logs count whole seconds
		ran.to = ran.to.Add(time.Second)
	default:
		ran.to = ran.to.Add(time.Millisecond)
	}
	return ran
}

// isEditor reports whether a call is of a tool that does nothing but edit. A shell or a script that applies a patch may also run commands.
func isEditor(e store.Event) bool {
	tool := strings.ToLower(e.Tool)
	return e.Class == event.ToolEdit && !strings.Contains(tool, "exec") && !strings.Contains(tool, "shell")
}

// onlyEdits reports whether the call changes just the files that it names.
func (c call) onlyEdits() bool { return isEditor(c.Event) && len(c.Edits) > 0 }

// reaches reports whether the call can have changed a file.
func (c call) reaches(path string) bool {
	return !c.onlyEdits() || len(c.editsOf(path)) > 0 || c.mentions(filepath.Base(path))
}

// spells is names without the benefit of the doubt: a command must hold the file's whole path.
func (c call) spells(path string) bool {
	whole := worktree.Tree(c.root).Path(path)
	return len(c.editsOf(path)) > 0 || c.Class == event.ToolShell && c.mentions(filepath.Base(path)) &&
		slices.ContainsFunc(c.words(), func(word string) bool { return worktree.Tree(c.cwd).Path(word) == whole })
}

// mentions reports whether a file's name is in the call's input, other than as part of a longer name.
func (c call) mentions(base string) bool {
	return strings.Contains(c.Text, base) && (strings.ContainsFunc(base, endsWord) ||
		slices.ContainsFunc(c.words(), func(word string) bool { return filepath.Base(word) == base }))
}

func (c call) words() []string { return strings.FieldsFunc(c.Text, endsWord) }

func endsWord(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`\\;&|<>(),=:", r) }

// neighbours returns the sessions in the same working tree that may have been at work since a time, without the session's own family.
func (s *Service) neighbours(ctx context.Context, h *history, since time.Time) ([]event.Session, error) {
	family, err := session.RelativesIn(s.store.Sessions).Family(ctx, h.session.Key)
	if err != nil {
		return nil, err
	}
	dirs, err := s.store.Sessions.Directories(ctx)
	linked := repository.Of(string(h.tree)).Worktree
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		resolved, _ := filepath.EvalSymlinks(dir) // one that is gone goes by its name
		dir = cmp.Or(resolved, dir)
		return !filepath.IsAbs(dir) || filepath.IsAbs(h.tree.Name(dir)) || repository.Of(dir).Worktree != linked
	})
	if err != nil || len(dirs) == 0 {
		return nil, err
	}
	var found []event.Session
	for other, err := range s.store.Sessions.Recent(ctx, dirs) {
		if err != nil || other.UpdatedAt.Before(since.Add(-longestSilence)) {
			return found, err
		}
		if other.Host == "" && !slices.ContainsFunc(family, func(kin event.Session) bool { return kin.Key == other.Key }) {
			found = append(found, other)
		}
	}
	return found, nil
}
