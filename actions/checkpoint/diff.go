package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/linediff"
	"reins/internal/worktree"
)

// Source is what a diff rests on.
type Source string

// The sources, from the most exact.
const (
	FromCheckpoints Source = "checkpoints"
	FromCommit      Source = "commit" // the one that was checked out when the session began
	FromLog         Source = "log"    // the calls of edit tools, whose hunks have no line numbers
)

// Diff is what a session, or one of its turns, changed.
type Diff struct {
	Source Source
	// Root is the folder that the paths start from.
	Root  string
	Files []File
	// Notes are sentences on what the diff may lack, or hold beside the agent's work.
	Notes []string
	// Turns are all of the session's.
	Turns   []Turn
	session event.Session
}

// File is one file of a diff.
type File struct {
	worktree.FileDiff
	// Seq is the last event by which it had changed, where checkpoints tell.
	Seq int
	// first and last are the turns between which it changed.
	first, last int
}

// Remark says in a few words what the hunks do not show, or is "".
func (f File) Remark() string {
	var remarks []string
	add := func(holds bool, remark string) {
		if holds {
			remarks = append(remarks, remark)
		}
	}
	has := func(mode worktree.Mode) bool { return f.Old.Mode == mode || f.New.Mode == mode }
	add(f.OldPath != "", "was "+f.OldPath)
	add(f.Binary, "binary")
	add(f.Huge, "huge: over "+human.Bytes(worktree.HugeFile))
	add(f.Endings != "", "line endings are now "+f.Endings)
	add(has(worktree.ModeLink), "symbolic link")
	add(has(worktree.ModeSubmodule), "a repository of its own")
	add(f.Old.Mode != worktree.ModeExecutable && f.New.Mode == worktree.ModeExecutable, "now executable")
	add(f.Old.Mode == worktree.ModeExecutable && f.New.Mode == worktree.ModeFile, "no longer executable")
	return strings.Join(remarks, ", ")
}

const turnOn = "`reins guard SESSION --checkpoints` keeps them from now on"

// Diff returns what one turn changed or, for turn 0, the whole session. It writes to the repository
// only if checkpoints are on and one is due.
func (s *Service) Diff(ctx context.Context, session event.Session, turn int) (Diff, error) {
	turns, err := s.turns(ctx, session)
	if err != nil {
		return Diff{}, err
	} else if turn < 0 || turn > len(turns) {
		return Diff{}, NoTurn{turn, len(turns)}
	}
	diff := Diff{Source: FromCheckpoints, Root: session.Cwd, Turns: turns, session: session}
	tree, err := treeOf(ctx, session)
	if err != nil {
		return s.fromLog(ctx, diff, turn, err.Error())
	}
	diff.Root = string(tree)
	if err := s.CatchUp(ctx, session); err != nil {
		diff.note("no checkpoint could be taken now: %v", err)
	}
	h := &history{session: session, tree: tree, turns: turns}
	h.checkpoints, err = s.checkpoints(ctx, tree, session)
	if err != nil {
		return diff, err
	}
	if turn > 0 && (len(h.checkpoints) == 0 || turns[turn-1].workedIn(0, h.checkpoints[0].Seq)) {
		return s.fromLog(ctx, diff, turn, fmt.Sprintf("there is no checkpoint from before turn %d", turn))
	}
	return s.fromSpans(ctx, diff, h, func(sp span) bool {
		return turn == 0 || sp.first <= turn && turn <= sp.last && turns[turn-1].firstCall > 0
	})
}

// Checkpointed returns the files that checkpoints show a session to have changed from an event on.
// Without checkpoints there are none. It writes nothing to the repository.
func (s *Service) Checkpointed(ctx context.Context, session event.Session, from int) (Diff, error) {
	tree, err := treeOf(ctx, session)
	if err != nil {
		slog.Debug("no checkpoints, for want of a repository", "session", session.Key.ID)
		return Diff{}, nil
	}
	h := &history{session: session, tree: tree}
	h.checkpoints, err = s.checkpoints(ctx, tree, session)
	if err != nil || len(h.checkpoints) == 0 {
		return Diff{}, err
	}
	h.turns, err = s.turns(ctx, session)
	if err != nil {
		return Diff{}, err
	}
	return s.fromSpans(ctx, Diff{Root: string(tree), Turns: h.turns}, h, func(sp span) bool { return !sp.guessed && sp.upTo >= from })
}

func (s *Service) fromSpans(ctx context.Context, diff Diff, h *history, wanted func(span) bool) (Diff, error) {
	ctx, end, err := h.tree.Trial(ctx)
	if err != nil {
		return diff, err
	}
	defer end()
	if err := s.readSpans(ctx, h); err != nil {
		return diff, err
	}
	spans := slices.DeleteFunc(slices.Clone(h.spans), func(sp span) bool { return !wanted(sp) })
	if diff.Source != "" { // Checkpointed has no use for notes
		if err := s.doubt(ctx, h, spans); err != nil {
			return diff, err
		}
	}
	changes, mixed, err := net(ctx, h.tree, spans)
	if err != nil {
		return diff, err
	}
	files, err := h.tree.Describe(ctx, changes)
	diff.explain(h, spans, mixed)
	when := map[string]File{}
	for _, sp := range spans {
		for _, change := range sp.changes {
			before := when[change.Path]
			when[change.Path] = File{Seq: sp.upTo, first: cmp.Or(before.first, sp.first), last: max(before.last, sp.last)}
		}
	}
	for _, described := range files {
		file := when[described.Path]
		file.FileDiff = described
		diff.Files = append(diff.Files, file)
	}
	return diff, err
}

func (d *Diff) note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

// explain notes where the spans are not exactly the agent's work.
func (d *Diff) explain(h *history, spans []span, mixed []string) {
	var others, shared, rivals []string
	for _, sp := range spans {
		others = append(others, sp.others...)
		shared, rivals = append(shared, sp.shared...), append(rivals, sp.rivals...)
		for path := range sp.doubts {
			if !slices.Contains(sp.shared, path) {
				mixed = append(mixed, path)
			}
		}
		switch lack := "no checkpoints were taken"; {
		case sp.guessed:
			d.Source = FromCommit
			if len(h.checkpoints) > 0 {
				lack = fmt.Sprintf("checkpoints began only with turn %d done or under way", sp.last)
			}
			if h.base == "" {
				d.note("%s and there was no commit yet, so every file counts as added, other people's too", lack)
			} else {
				d.note("%s, so this compares with commit %.8s, which was checked out when the session began; other people's changes may be in it", lack, h.base)
			}
		case sp.first != sp.last && len(spans) < len(h.spans), sp.first != sp.last && len(spans) == 1:
			d.note("no checkpoint was taken between %s, so they are shown together", strings.Replace(turnsNamed(sp.first, sp.last), " to ", " and ", 1))
		}
	}
	if len(mixed) > 0 {
		d.note("other people's changes may be in %s", some(mixed))
	}
	if len(shared) > 0 {
		d.note("another session (%s) worked here at the same time, and may have made the changes to %s", some(rivals), some(shared))
	}
	if unheld := h.unheld(spans...); len(unheld) > 0 {
		d.note("%s, so this lacks the changes to %s", notHeld, some(unheld))
	} else if len(spans) > 0 && !slices.ContainsFunc(spans, func(sp span) bool { return len(sp.changes) > 0 || len(sp.to.LeftOut) == 0 }) {
		d.note("%s, so a change there would not show", notHeld)
	}
	if len(others) > 0 {
		d.note("what changed while the agent rested is left out: %s", some(others))
	}
}

// some names the first few files of a list.
func some(paths []string) string {
	const most = 8
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	if len(paths) <= most {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
}

// fromLog builds a diff from the calls of edit tools, one after the other.
func (s *Service) fromLog(ctx context.Context, diff Diff, turn int, why string) (Diff, error) {
	diff.Source = FromLog
	diff.note("%s, so these are the edits in the log, without what shell commands wrote", why)
	turns := diff.Turns
	if turn > 0 {
		turns = turns[turn-1 : turn]
	}
	calls, err := s.calls(ctx, diff.session, diff.Root, turns, func(c call) bool { return len(c.Edits) > 0 && c.Outcome != nil })
	files := map[string]*File{}
	for _, c := range calls {
		for _, edit := range c.Edits {
			path := worktree.Tree(c.root).Name(worktree.Tree(c.cwd).Path(edit.Path))
			if files[path] == nil {
				files[path] = &File{first: turns[0].Number, last: turns[len(turns)-1].Number}
				files[path].Path, files[path].Status = path, worktree.Modified
				if edit.Old == "" && edit.Patch == "" {
					files[path].Status = worktree.Added
				}
			}
			files[path].add(edit)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		diff.Files = append(diff.Files, *files[path])
	}
	return diff, err
}

func (f *File) add(edit event.Edit) {
	patch := strings.TrimSuffix(linediff.Of(edit), "\n")
	if patch == "" {
		return
	}
	added, removed := event.Edit{Patch: patch}.LineCounts()
	if !strings.HasPrefix(patch, "@@") {
		patch = "@@\n" + patch
	}
	f.Patch, f.Added, f.Removed = f.Patch+patch+"\n", f.Added+added, f.Removed+removed
}
