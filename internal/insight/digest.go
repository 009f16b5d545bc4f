package insight

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"reins/internal/event"
	"reins/internal/price"
	"reins/internal/wire"
	"reins/store"
)

// Digest is what happened in a history since some point. As JSON it is `reins report --json`, whose
// fields are promised. Each list is oldest first.
type Digest struct {
	// Session, Agent, Host, Title and Cwd are those of the history's last session.
	Session string      `json:"session"`
	Agent   event.Agent `json:"agent"`
	Host    *event.Host `json:"host"`
	Title   string      `json:"title"`
	Cwd     string      `json:"cwd"`
	// First and Last are the ends of what is covered, and nil if nothing has happened.
	First *Ref `json:"first"`
	Last  *Ref `json:"last"`
	// Events counts the history's events, without those of subagents.
	Events int `json:"events"`
	// Usage and Cost include subagents.
	wire.Usage
	Cost  price.Cost `json:"-"`
	spent event.Usage

	// Verdict has the state in which the whole history leaves its tests, and the findings of what is covered.
	Verdict Verdict `json:"verdict"`

	Prompts     []Remark     `json:"prompts"`
	Files       []FileChange `json:"files"`
	Commits     []Commit     `json:"commits"`
	Tests       []TestRun    `json:"tests"`
	Errors      []Failure    `json:"errors"`
	Compactions []Compaction `json:"compactions"`
	Limits      []Remark     `json:"limits"`
	Actions     []Action     `json:"actions"`
	Notes       []Note       `json:"notes"`
	LastReply   *Remark      `json:"last_reply"`
}

// Remark is an event with the start of its text, as one harmless line.
type Remark struct {
	Ref
	Text string `json:"text"`
}

// Failure is an error, at the last of the Count times that the same one occurred.
type Failure struct {
	Remark
	Tool string `json:"tool"`
	// Call is the start of the command or other input that failed.
	Call  string `json:"call"`
	Count int    `json:"count"`
}

// Compaction is a compaction, with the context around it where the log tells.
type Compaction struct {
	Ref
	TokensBefore int64 `json:"tokens_before"`
	TokensAfter  int64 `json:"tokens_after"`
}

// Action is a journal entry, at the event that it follows.
type Action struct {
	Ref
	Action event.Verb   `json:"action"`
	Origin event.Origin `json:"origin"`
	Status event.Status `json:"status"`
	Text   string       `json:"text"`
}

// Note is a note or, without text, a bookmark. Its time is when it was written.
type Note struct {
	Ref
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

// NewNote converts a note.
func NewNote(n store.Note) Note { return Note{Ref{n.Session.ID, n.Seq, n.CreatedAt}, n.ID, n.Text} }

// Digest says what happened in a history, which must not be empty, from since on.
func (r *Reader) Digest(ctx context.Context, history []event.Session, since Since) (Digest, error) {
	last := history[len(history)-1]
	d := &digestBuilder{Reader: r, Digest: Digest{Session: last.Key.ID, Agent: last.Key.Agent, Host: wire.OrNull(last.Host.Or(r.here)),
		Title: Title(last), Cwd: last.Cwd},
		files: map[string]*FileChange{}, failures: map[failureKey]*Failure{}}
	parts, err := r.stretches(ctx, history, since)
	if err != nil {
		return Digest{}, err
	}
	d.Digest.Verdict, d.Tests, err = r.judge(ctx, history, parts)
	if err != nil {
		return Digest{}, err
	}
	for _, part := range parts {
		err := errors.Join(d.addFiles(ctx, part), d.addCommands(ctx, part), d.addUsage(ctx, part), d.addNotes(ctx, part))
		if err == nil && !part.delegated {
			err = errors.Join(d.addEnds(ctx, part), d.addMilestones(ctx, part), d.addFailures(ctx, part))
		}
		if err != nil {
			return Digest{}, cmp.Or(ctx.Err(), err)
		}
	}
	return d.finish(), nil
}

type digestBuilder struct {
	*Reader
	Digest
	files    map[string]*FileChange
	failures map[failureKey]*Failure
}

type failureKey struct{ call, result int32 }

func (d *digestBuilder) finish() Digest {
	for _, file := range d.files {
		d.Files = append(d.Files, *file)
	}
	slices.SortFunc(d.Files, func(a, b FileChange) int { return cmp.Compare(a.Path, b.Path) })
	for _, failure := range d.failures {
		d.Errors = append(d.Errors, *failure)
	}
	d.Prompts, d.Files, d.Commits, d.Tests = inOrder(d.Prompts), inOrder(d.Files), inOrder(d.Commits), inOrder(d.Tests)
	d.Errors, d.Compactions, d.Limits = inOrder(d.Errors), inOrder(d.Compactions), inOrder(d.Limits)
	d.Actions, d.Notes = inOrder(d.Actions), inOrder(d.Notes)
	d.Usage, d.Cost = wire.NewUsage(d.spent, d.prices), d.prices.Cost(d.spent)
	return d.Digest
}

// inOrder sorts by time, and makes a list that is empty in JSON rather than null.
func inOrder[T interface{ ref() Ref }](items []T) []T {
	slices.SortStableFunc(items, func(x, y T) int {
		a, b := x.ref(), y.ref()
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Session, b.Session), cmp.Compare(a.Seq, b.Seq))
	})
	if items == nil {
		return []T{}
	}
	return items
}

func (d *digestBuilder) addEnds(ctx context.Context, part stretch) error {
	filter := part.filter()
	filter.Limit = 1
	first, err := d.archive.Events.List(ctx, part.Key, filter)
	if err != nil || len(first) == 0 {
		return err
	}
	filter.Last = true
	last, err := d.archive.Events.List(ctx, part.Key, filter)
	if err != nil || len(last) == 0 {
		return err
	}
	d.First, d.Last = cmp.Or(d.First, new(refOf(first[0]))), new(refOf(last[0]))
	d.Events += min(last[0].Seq-first[0].Seq+1, part.Events)
	filter.Kinds = []event.Kind{event.KindReply}
	replies, err := d.archive.Events.List(ctx, part.Key, filter)
	for _, reply := range replies {
		d.LastReply = &Remark{refOf(reply), reply.Summary}
	}
	return err
}

// addMilestones adds the prompts, compactions, limits and actions.
func (d *digestBuilder) addMilestones(ctx context.Context, part stretch) error {
	entries, err := d.archive.Journal.List(ctx, store.EntryFilter{Session: part.Key})
	if err != nil {
		return err
	}
	steers := map[int]bool{}
	for _, e := range entries {
		if !e.CreatedAt.Before(part.after) {
			d.Actions = append(d.Actions, Action{Ref{e.Session.ID, cmp.Or(e.ProofSeq, e.AfterSeq), e.CreatedAt}, e.Verb, e.Origin, e.Status, e.Text})
			steers[e.ProofSeq] = e.Verb == event.VerbSteer
		}
	}
	return d.archive.Events.Each(ctx, part.Key, part.filter(event.KindPrompt, event.KindCompaction, event.KindLimit), func(e store.Event) error {
		switch {
		case e.Kind == event.KindLimit:
			d.Limits = append(d.Limits, Remark{refOf(e), e.Summary})
		case e.Sidechain:
		case e.Kind == event.KindCompaction:
			d.Compactions = append(d.Compactions, Compaction{refOf(e), e.TokensBefore, e.TokensAfter})
		case !steers[e.Seq]:
			d.Prompts = append(d.Prompts, Remark{refOf(e), Said(e.Kind, e.Summary)})
		}
		return nil
	})
}

func (d *digestBuilder) addFailures(ctx context.Context, part stretch) error {
	filter := part.filter()
	filter.Errors = true
	failures, err := d.archive.Events.List(ctx, part.Key, filter)
	if err != nil {
		return err
	}
	return d.eachPair(ctx, failures, func(e, call store.Event) error {
		key := failureKey{call.Digest, e.Digest}
		failure := &Failure{Remark{refOf(e), e.Summary}, e.Tool, call.Summary, 1}
		if earlier, ok := d.failures[key]; ok {
			failure.Count += earlier.Count
		}
		d.failures[key] = failure
		return nil
	})
}

// addNotes adds the notes that are on the stretch, or were written during it.
func (d *digestBuilder) addNotes(ctx context.Context, part stretch) error {
	notes, err := d.archive.Notes.List(ctx, part.Key)
	for _, note := range notes {
		if note.Seq >= part.from || !note.CreatedAt.Before(part.after) {
			d.Notes = append(d.Notes, NewNote(note))
		}
	}
	return err
}

func (d *digestBuilder) addUsage(ctx context.Context, part stretch) error {
	if part.after.IsZero() {
		d.spent.Add(part.Usage)
		return nil
	}
	spent, err := d.archive.Spending.Usage(ctx, store.UsageFilter{Session: part.Key, Since: part.after})
	for _, slice := range spent {
		d.spent.AddModel(slice.Model, slice.Spend)
	}
	return err
}
