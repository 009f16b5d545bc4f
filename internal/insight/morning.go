package insight

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/price"
	"reins/internal/safetext"
	"reins/store"
)

// Attention is why a session should be looked at first.
type Attention string

// The reasons for attention. Where several hold, the earliest of these is given.
const (
	AttentionBlocked Attention = "blocked"
	AttentionCrashed Attention = "crashed"
	AttentionLimited Attention = "limited"
	// AttentionError is a session whose last word is an error, such as one of the model's API.
	AttentionError    Attention = "error"
	AttentionFailed   Attention = "tests_failed"
	AttentionFindings Attention = "findings"
	AttentionCutShort Attention = "cut_short"
	// AttentionUntested is code that was changed and that no passing run covers.
	AttentionUntested Attention = "untested"
)

// rank is lowest for the most pressing.
func (a Attention) rank() int {
	return slices.Index([]Attention{AttentionBlocked, AttentionCrashed, AttentionLimited, AttentionError, AttentionFailed,
		AttentionFindings, AttentionCutShort, AttentionUntested, ""}, a)
}

// Work is one history in the morning view. As JSON it is a line of `reins report --json` with no SESSION.
type Work struct {
	Digest
	// Repository is the session's directory where that is in none.
	Repository string `json:"repository"`
	// Goal is the title of the history's first session, or a prompt where that is a slash command.
	Goal  string      `json:"goal"`
	State event.State `json:"state"`
	// Ask is what a blocked agent waits for.
	Ask string `json:"ask"`
	// Error is the one on which the history ends, if it does.
	Error     *Remark   `json:"error"`
	Attention Attention `json:"attention"`
}

// Project is the work in one repository, the most pressing first.
type Project struct {
	Repository string
	Work       []Work
	Cost       price.Cost
	usage      event.Usage
}

// Morning is what all sessions did since some time, the most pressing project first.
type Morning struct {
	Since time.Time
	// Guessed says that the operator has never looked, so that Since is a day before the latest activity.
	Guessed  bool
	Projects []Project
	Cost     price.Cost
}

// Morning sums up every history that was active since a time. The zero time is when the operator last left.
func (r *Reader) Morning(ctx context.Context, since time.Time, statusOf func(event.Session) observe.Status) (m Morning, err error) {
	sessions, err := r.archive.Sessions.List(ctx, store.SessionFilter{})
	if err == nil && since.IsZero() {
		var looks store.Looks
		looks, err = r.archive.Sessions.Looks(ctx)
		since = looks.Left(time.Now())
	}
	if err != nil || len(sessions) == 0 {
		return Morning{Since: since}, err
	}
	m.Since, m.Guessed = since, since.IsZero()
	if m.Guessed {
		m.Since = sessions[0].UpdatedAt.Add(-24 * time.Hour)
	}
	histories, err := r.activeHistories(ctx, sessions, m.Since, statusOf)
	if err != nil {
		return m, err
	}
	var all []Work
	for _, history := range histories {
		work, err := r.workOf(ctx, history, m.Since, statusOf(history[len(history)-1]))
		if err != nil {
			return m, err
		}
		// A session that was only opened, or cleared, did no work.
		if work.Attention != "" || work.LastReply != nil || work.ModelCalls+len(work.Prompts)+len(work.Files)+len(work.Errors) > 0 {
			all = append(all, work)
		}
	}
	slices.SortStableFunc(all, func(a, b Work) int { return cmp.Compare(a.Attention.rank(), b.Attention.rank()) })
	m.group(all, r.prices)
	return m, nil
}

// activeHistories returns each chain that has new events, in a subagent too, or whose agent is waiting. It keeps the order of sessions.
func (r *Reader) activeHistories(ctx context.Context, sessions []event.Session, since time.Time,
	statusOf func(event.Session) observe.Status) (histories [][]event.Session, _ error) {
	byKey, covered := map[event.SessionKey]event.Session{}, map[event.SessionKey]bool{}
	for _, s := range sessions {
		byKey[s.Key] = s
	}
	for _, s := range sessions {
		if state := statusOf(s).State; s.UpdatedAt.Before(since) && state != event.StateBlocked && state != event.StateLimited {
			continue
		}
		for !s.TopLevel() && !covered[s.Key] && byKey[s.ParentKey()].LastSeq > 0 {
			covered[s.Key], s = true, byKey[s.ParentKey()]
		}
		if covered[s.Key] {
			continue
		}
		chain, err := r.archive.Relatives.Chain(ctx, s.Key)
		if err != nil {
			return nil, err
		}
		for _, link := range chain {
			covered[link.Key] = true
		}
		histories = append(histories, chain)
	}
	return histories, nil
}

// planPreamble opens every session that carries out an approved plan, and would fill most of its line.
var planPreamble = regexp.MustCompile(`^Implement the following plan:[\s#]*(Plan:\s*)?`)

func (r *Reader) workOf(ctx context.Context, history []event.Session, since time.Time, status observe.Status) (Work, error) {
	digest, err := r.Digest(ctx, history, Since{Time: since})
	if err != nil {
		return Work{}, err
	}
	last := history[len(history)-1]
	w := Work{Digest: digest, Repository: last.RepositoryOrCwd(), Goal: cmp.Or(Title(history[0]), digest.Title), State: status.State}
	if at := slices.IndexFunc(w.Prompts, func(p Remark) bool { return !strings.HasPrefix(p.Text, "/") }); at >= 0 && strings.HasPrefix(w.Goal, "/") {
		w.Goal = w.Prompts[at].Text
	}
	w.Goal = cmp.Or(planPreamble.ReplaceAllString(w.Goal, ""), w.Goal)
	// Some logs never say that a turn has ended, so one that stops at a reply is taken to have.
	final, err := r.archive.Events.List(ctx, last.Key, store.EventFilter{Last: true, Limit: 1,
		Kinds: []event.Kind{event.KindPrompt, event.KindReply, event.KindToolCall, event.KindToolResult, event.KindInterrupt, event.KindError}})
	cutShort := last.Turn.Unfinished() && len(final) > 0 && final[0].Kind != event.KindReply
	if len(final) > 0 && final[0].Kind == event.KindError && !final[0].Sidechain && w.State != event.StateWorking {
		w.Error = &Remark{refOf(final[0]), final[0].Summary}
	}
	switch {
	case w.State == event.StateBlocked:
		w.Attention, w.Ask = AttentionBlocked, safetext.Line(status.Ask.Text)
	case w.State == event.StateCrashed:
		w.Attention = AttentionCrashed
	case w.State == event.StateLimited || last.Turn == event.TurnLimited:
		w.Attention = AttentionLimited
	case w.Error != nil:
		w.Attention = AttentionError
	// An agent that is at work is expected to pass through failing tests.
	case w.Verdict.Tests == TestsFailed && w.State != event.StateWorking:
		w.Attention = AttentionFailed
	case len(w.Verdict.Findings) > 0:
		w.Attention = AttentionFindings
	case w.State == event.StateWorking:
	case cutShort && w.State == event.StateExited:
		w.Attention = AttentionCutShort
	case w.untestedSince(since):
		w.Attention = AttentionUntested
	}
	return w, err
}

// untestedSince goes by the verdict too, which knows of edits to configuration and from the shell.
func (w Work) untestedSince(since time.Time) bool {
	if w.Verdict.Tests == TestsStale && !w.Verdict.Edit.Time.Before(since) {
		return true
	}
	return w.Verdict.Tests != TestsPassed &&
		slices.ContainsFunc(w.Files, func(f FileChange) bool { return kindOfFile(f.Path) == codeFile && !isScratch(f.Path) })
}

func (m *Morning) group(all []Work, prices *price.Table) {
	var total event.Usage
	for _, work := range all {
		at := slices.IndexFunc(m.Projects, func(p Project) bool { return p.Repository == work.Repository })
		if at < 0 {
			at, m.Projects = len(m.Projects), append(m.Projects, Project{Repository: work.Repository})
		}
		project := &m.Projects[at]
		project.Work = append(project.Work, work)
		project.usage.Add(work.spent)
		project.Cost = prices.Cost(project.usage)
		total.Add(work.spent)
	}
	m.Cost = prices.Cost(total)
}
