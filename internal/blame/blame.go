// Package blame leads from code to conversation: from a file, a line or a commit to the calls that
// made it, and to the prompt behind each.
package blame

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/internal/repository"
	"reins/internal/session"
	"reins/internal/wire"
	"reins/store"
	"reins/store/query"
)

// Reader answers for an operator in some directory. The store's subjects of the same names fit it.
type Reader struct {
	Cwd, Home string
	// Here is this machine's name, if it has one.
	Here event.Host
	// Hides, if set, leaves sessions out.
	Hides func(event.SessionKey) bool
	Index interface {
		Edits(ctx context.Context, name string) ([]store.FileEdit, error)
		SessionsWithPrefix(ctx context.Context, prefix string) ([]event.SessionKey, error)
	}
	Sessions interface {
		Get(context.Context, event.SessionKey) (event.Session, error)
	}
	Events interface {
		List(context.Context, event.SessionKey, store.EventFilter) ([]store.Event, error)
		Body(context.Context, store.Event) (event.Body, error)
		LastRequest(ctx context.Context, key event.SessionKey, before int, until time.Time) (store.Event, error)
	}
	Insights interface {
		CommitsOf(ctx context.Context, key event.SessionKey, from int) ([]insight.Commit, error)
	}
}

// Change is one call that changed a file. As JSON it is a line of `reins blame`, whose fields are promised.
type Change struct {
	insight.Ref
	Agent   event.Agent `json:"agent"`
	Host    *event.Host `json:"host"`
	Path    string      `json:"path"`
	Tool    string      `json:"tool"`
	Added   int         `json:"added"`
	Removed int         `json:"removed"`
	// Prompt is the request that led to it, and empty if the archive has none. For a subagent's change it is in another session.
	Prompt        string `json:"prompt"`
	PromptSession string `json:"prompt_session,omitempty"`
	PromptSeq     int    `json:"prompt_seq,omitempty"`

	Edit store.FileEdit `json:"-"`
}

// ErrBadTarget is wrapped by the error for a path or a line that cannot be looked up.
var ErrBadTarget = errors.New("cannot blame")

// Changes returns the changes to PATH, PATH:LINE or PATH:FIRST-LAST, newest first, and with a limit above zero no more than that.
func (r Reader) Changes(ctx context.Context, target string, limit int) ([]Change, error) {
	started := time.Now()
	path, lines, err := r.split(target)
	if err != nil {
		return nil, err
	}
	edits, here, err := r.editsOf(ctx, path)
	if err == nil && lines.First > 0 && len(edits) > 0 {
		edits, err = r.editsOfLines(ctx, edits, here, lines)
	}
	if err != nil {
		return nil, err
	}
	if limit > 0 {
		edits = edits[:min(limit, len(edits))]
	}
	changes, prompts, hosts := make([]Change, len(edits)), map[store.Anchor]string{}, session.HostsIn(r.Sessions, r.Here)
	for i, edit := range edits {
		host, err := hosts.Of(ctx, edit.Session)
		if err == nil {
			changes[i], err = r.describe(ctx, edit, prompts)
		}
		if err != nil {
			return nil, err
		}
		changes[i].Host = wire.OrNull(host)
	}
	slog.Debug("blamed", "changes", len(changes), "lines", lines, "took", time.Since(started))
	return changes, nil
}

// split gives no lines for a whole file.
func (r Reader) split(target string) (string, repository.Lines, error) {
	path, lines, found := repository.CutLines(target)
	switch {
	case found && exists(repository.FullPath(target, r.Cwd)):
		return target, repository.Lines{}, nil
	case found && lines.First < 1:
		return "", lines, fmt.Errorf("%w %s: lines count from 1", ErrBadTarget, target)
	case lines.Last < lines.First:
		return "", lines, fmt.Errorf("%w %s: the range ends before it starts", ErrBadTarget, target)
	case strings.TrimSpace(path) == "":
		return "", lines, fmt.Errorf("%w: the path is empty", ErrBadTarget)
	}
	return path, lines, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// editsOf takes a path as that of a file here, and failing that as the end of any. It also returns what the path is here.
func (r Reader) editsOf(ctx context.Context, path string) (_ []store.FileEdit, here string, _ error) {
	named := query.Parser{Cwd: r.Cwd, Home: r.Home}.Path(path)
	here = repository.FullPath(named, r.Cwd)
	var folder string
	if info, err := os.Stat(here); strings.HasSuffix(path, "/") || err == nil && info.IsDir() {
		folder = "/"
	}
	all, err := r.Index.Edits(ctx, repository.Base(here)+folder)
	if err != nil {
		return nil, here, err
	}
	all = slices.DeleteFunc(all, func(e store.FileEdit) bool { return r.Hides != nil && r.Hides(e.Session) })
	keep := func(wanted func(path string) bool) []store.FileEdit {
		verdicts := map[string]bool{}
		return slices.DeleteFunc(slices.Clone(all), func(e store.FileEdit) bool {
			if _, known := verdicts[e.Path]; !known {
				verdicts[e.Path] = wanted(e.Path)
			}
			return !verdicts[e.Path]
		})
	}
	main := inMainTree(here) + folder
	edits := keep(func(path string) bool {
		return repository.Names(here+folder, path) || repository.Names(main, inMainTree(path))
	})
	if len(edits) > 0 || repository.IsAbs(named) {
		return edits, here, nil
	}
	// A file here with no changes is not confused with another that is on this machine too.
	end, isHere := filepath.Clean(named)+folder, exists(here)
	return keep(func(path string) bool { return repository.Names(end, path) && (!isHere || !exists(path)) }), here, nil
}

// inMainTree gives a file on this machine one name, through whichever link or worktree it was reached.
func inMainTree(path string) string {
	if checkout := repository.Of(path); checkout.Worktree != "" && exists(checkout.Repository) {
		path = checkout.Repository + strings.TrimPrefix(path, checkout.Worktree)
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// Edits returns what a call did to the one file.
func (r Reader) Edits(ctx context.Context, call store.FileEdit) ([]event.Edit, error) {
	body, err := r.Events.Body(ctx, call.Event)
	return slices.DeleteFunc(slices.Clone(body.Edits), func(edit event.Edit) bool {
		return !slices.ContainsFunc(edit.Paths(), func(path string) bool { return repository.FullPath(path, call.Cwd) == call.Path })
	}), err
}

// LastEdited returns the file that a session last edited up to an event, or "".
func (r Reader) LastEdited(ctx context.Context, key event.SessionKey, upTo int) (string, error) {
	calls, err := r.Events.List(ctx, key, store.EventFilter{To: upTo, Kinds: []event.Kind{event.KindToolCall}, Class: event.ToolEdit, Last: true, Limit: 1})
	if err != nil || len(calls) == 0 {
		return "", err
	}
	body, err := r.Events.Body(ctx, calls[0])
	if err != nil || len(body.Edits) == 0 {
		return "", err
	}
	session, err := r.Sessions.Get(ctx, key)
	return repository.FullPath(body.Edits[0].Path, session.Cwd), err
}

func (r Reader) describe(ctx context.Context, call store.FileEdit, prompts map[store.Anchor]string) (Change, error) {
	change := Change{Ref: insight.Ref{Session: call.Session.ID, Seq: call.Seq, Time: call.Time}, Agent: call.Session.Agent,
		Path: call.Path, Tool: call.Tool, Added: call.Added, Removed: call.Removed, Edit: call}
	if strings.ContainsAny(call.Summary, ",…") { // it may have changed other files too
		edits, err := r.Edits(ctx, call)
		if err != nil {
			return change, err
		}
		change.Added, change.Removed = 0, 0
		for _, edit := range edits {
			added, removed := edit.LineCounts()
			change.Added, change.Removed = change.Added+added, change.Removed+removed
		}
	}
	request, err := r.requestBehind(ctx, call.Event)
	if err != nil || request.Seq == 0 {
		return change, err
	}
	if _, read := prompts[request.Anchor]; !read {
		body, err := r.Events.Body(ctx, request)
		if err != nil {
			return change, err
		}
		prompts[request.Anchor] = insight.Said(request.Kind, body.Text)
	}
	change.Prompt, change.PromptSession, change.PromptSeq = prompts[request.Anchor], request.Session.ID, request.Seq
	return change, nil
}

// requestBehind goes from a subagent to the session that gave it its task, and from a session with no
// request of its own to the one that it carries on. It returns the zero event if there is none.
func (r Reader) requestBehind(ctx context.Context, call store.Event) (request store.Event, _ error) {
	key, before, until := call.Session, call.Seq, call.Time
	for seen := map[event.SessionKey]bool{}; !seen[key] && (r.Hides == nil || !r.Hides(key)); {
		seen[key] = true
		session, err := r.Sessions.Get(ctx, key)
		if errors.Is(err, store.ErrNotFound) {
			break
		}
		last, failure := r.Events.LastRequest(ctx, key, before, until)
		switch {
		case errors.Is(failure, store.ErrNotFound) && err == nil:
			until = session.StartedAt
		case cmp.Or(err, failure) != nil:
			return request, cmp.Or(err, failure)
		case session.TopLevel():
			return last, nil
		default:
			request, until = last, last.Time
		}
		key, before = session.ParentKey(), 0
	}
	return request, nil
}
