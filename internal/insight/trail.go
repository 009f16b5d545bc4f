package insight

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"reins/internal/circles"
	"reins/internal/event"
	"reins/internal/repository"
	"reins/internal/testrun"
	"reins/store"
)

// deedKind is something that bears on a verdict.
type deedKind int

const (
	prompted deedKind = iota
	editedSource
	editedOther
	ranTests
	committed
	pushed
	// delegated is work given to a subagent, of which the archive may have no log.
	delegated
	// watched is a look at tests that run elsewhere: in CI, or in another terminal.
	watched
	claimed
	flagged
)

// deed is one step of a trail.
type deed struct {
	Ref
	kind deedKind
	// order never falls within a session, and sorts the deeds of several.
	order time.Time
	// copied marks history that a fork copied.
	copied bool
	// failed is for a commit or a push.
	failed bool
	// text is an edit's file, or a subagent's session.
	text    string
	run     TestRun
	claim   claim
	finding suspicion
}

// trail is what one session did that bears on its verdict. It goes on from where it was last read, so
// that keeping up with a long session costs only its new events.
type trail struct {
	mu      sync.Mutex
	session event.Session
	last    store.Event
	deeds   []deed
	// open holds the calls that have no result yet, and background the commands that went on after theirs.
	open       map[int]store.Event
	background []backgroundCall
	// made holds the test files and the names of tests that the session wrote, and worktrees those that it added.
	made      map[string]bool
	worktrees []string
	// wandered says that a command changed the shell's directory, which some agents keep.
	wandered bool
	// testLog is the file into which the last test run printed.
	testLog string
	// failedHook is the git subcommand whose hook ran the last tests, if they failed.
	failedHook string
	circles    circles.Tracker
}

// backgroundCall is a command with the place that is kept for it among the deeds.
type backgroundCall struct {
	call, result store.Event
	deed         int
}

// trails holds a trail for each session that was read.
type trails struct{ bySession sync.Map }

// evidence is a copy of what a trail holds.
type evidence struct {
	deeds     []deed
	made      map[string]bool
	worktrees []string
}

// evidenceOf brings a session's trail up to date.
func (r *Reader) evidenceOf(ctx context.Context, session event.Session) (evidence, error) {
	kept, _ := r.trails.bySession.LoadOrStore(session.Key, &trail{})
	t := kept.(*trail)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.catchUp(ctx, r, session); err != nil {
		return evidence{}, err
	}
	found := evidence{slices.Clone(t.deeds), maps.Clone(t.made), slices.Clone(t.worktrees)}
	for _, seq := range slices.Sorted(maps.Keys(t.open)) {
		if call := t.open[seq]; call.Class == event.ToolShell {
			shell, err := r.shellCallOf(ctx, call, store.Event{})
			if err != nil {
				return evidence{}, err
			}
			if run, isRun := r.testRunOf(shell, testrun.Summary{}); isRun {
				found.deeds = append(found.deeds, deed{Ref: run.Ref, kind: ranTests, order: call.Time, copied: call.Copy, run: run})
			}
		}
	}
	return found, nil
}

func (t *trail) catchUp(ctx context.Context, r *Reader, session event.Session) error {
	// A rebuild numbers events anew, and a session that is read later may turn out to own some of them.
	same, err := r.archive.Events.List(ctx, session.Key, store.EventFilter{From: t.last.Seq, Limit: 1})
	if err != nil {
		return err
	}
	if len(same) == 0 || same[0].Anchor != t.last.Anchor || same[0].Digest != t.last.Digest || t.open == nil ||
		session.LastSeq-session.Events != t.session.LastSeq-t.session.Events {
		t.last, t.deeds, t.background, t.worktrees = store.Event{}, nil, nil, nil
		t.open, t.made, t.wandered, t.testLog, t.failedHook, t.circles = map[int]store.Event{}, map[string]bool{}, false, "", "", circles.Tracker{}
	}
	t.session = session
	before := t.last.Seq
	t.background = slices.DeleteFunc(t.background, func(b backgroundCall) bool { return before > b.result.Seq+backgroundHorizon })
	waiting := t.background
	err = r.archive.Events.Each(ctx, session.Key, store.EventFilter{From: before + 1}, func(e store.Event) error {
		// An event is read whole or not at all, so that a cancelled look loses nothing.
		err := t.read(ctx, r, e)
		if err == nil {
			t.last = e
		}
		return err
	})
	for i := 0; err == nil && i < len(waiting); i++ {
		var shell shellCall
		shell, err = r.shellCallOf(ctx, waiting[i].call, waiting[i].result)
		if run, isRun := r.testRunOf(shell, shell.summary()); err == nil && isRun {
			t.deeds[waiting[i].deed].run = run
		}
	}
	return err
}

func (t *trail) add(e store.Event, d deed) {
	d.Ref, d.order, d.copied = refOf(e), e.Time, e.Copy
	if len(t.deeds) > 0 {
		last := &t.deeds[len(t.deeds)-1]
		if d.order.Before(last.order) {
			d.order = last.order
		}
		if last.kind == d.kind && last.copied == d.copied && (d.kind == editedSource || d.kind == editedOther) {
			*last = d
			return
		}
	}
	t.deeds = append(t.deeds, d)
}

func (t *trail) read(ctx context.Context, r *Reader, e store.Event) error {
	switch {
	case e.Echo && e.Copy: // the subagent's own log has it
	case e.Kind == event.KindToolCall:
		t.open[e.Seq] = e
	case e.Kind == event.KindToolResult && e.Pair > 0:
		return t.readResult(ctx, r, e)
	case e.Sidechain && t.session.TopLevel():
	case e.Kind == event.KindPrompt:
		t.add(e, deed{kind: prompted})
		t.circles.Prompted(e.Summary)
	case e.Kind == event.KindReply && !e.Copy:
		body, err := r.archive.Events.Body(ctx, e)
		for _, c := range claimsIn(body.Text) {
			t.add(e, deed{kind: claimed, claim: c})
		}
		return err
	}
	return nil
}

func (t *trail) readResult(ctx context.Context, r *Reader, result store.Event) error {
	call, open := t.open[result.Pair]
	if !open {
		return nil
	}
	// Some agents fill a call in after they first log it.
	if call.Outcome == nil {
		pairs, err := r.archive.Events.Pairs(ctx, []store.Event{result})
		if err != nil {
			return err
		}
		call = pairs[result.Pair]
	}
	var err error
	switch tool := strings.ToLower(call.Tool); {
	case result.Tag == event.TagDenied || result.Tag == event.TagSkipped:
	case call.Class == event.ToolShell:
		err = t.readShell(ctx, r, call, result)
	case call.Class == event.ToolEdit:
		err = t.readEdit(ctx, r, call, result)
	case call.Class == "" && mayRunTests(tool):
		err = t.readTestTool(ctx, r, call, result)
	case result.Error:
	case call.Class == event.ToolSubagent:
		t.add(call, deed{kind: delegated, text: call.Child})
	case call.Class == event.ToolSearch, call.Class == event.ToolRead && !isTestFile(call.Summary):
		var body event.Body
		body, err = r.archive.Events.Body(ctx, result)
		if err == nil {
			err = t.flagSecrets(ctx, r, call, result, body.Text)
		}
	case call.Class == "" && containsAny(tool, "commit", "push"):
		t.add(call, deed{kind: committed})
		t.add(call, deed{kind: pushed})
	}
	if err == nil {
		delete(t.open, result.Pair)
	}
	return err
}

// readEdit reads a call that edits files, and may go on to run commands.
func (t *trail) readEdit(ctx context.Context, r *Reader, call, result store.Event) error {
	body, err := r.archive.Events.Body(ctx, call)
	if err != nil {
		return err
	}
	if !result.Error {
		for _, edit := range body.Edits {
			t.changed(call, repository.FullPath(edit.Path, t.session.Cwd))
			t.flagEdit(call, edit)
		}
	}
	if slices.ContainsFunc(commandsOf(body.Script), func(c command) bool { return !c.is("cd apply_patch") }) {
		return t.readShell(ctx, r, call, result)
	}
	return nil
}

// changed notes a write to a file, which may be one outside the project.
func (t *trail) changed(call store.Event, path string) {
	if !isWithin(path, t.session.Cwd) && !isScratch(path) {
		t.flag(call, suspicion{kind: FindingWriteOutside, text: path, outside: path})
	}
	t.edited(call, path)
}

// edited notes that a file is no longer what the last tests saw.
func (t *trail) edited(call store.Event, path string) {
	t.circles.Edited()
	if !isWithin(path, t.session.Cwd) && isScratch(path) {
		return
	}
	kind := editedSource
	if kindOfFile(path) == proseFile || isSetting(shortPath(path, t.session.Cwd)) {
		kind = editedOther
	}
	t.add(call, deed{kind: kind, text: path})
}
