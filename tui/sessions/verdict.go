package sessions

import (
	"context"
	"fmt"
	"log/slog"

	"reins/internal/event"
	"reins/internal/insight"
	"reins/tui/look"
	"reins/tui/ui"
)

// judged is a session's verdict as of some revision.
type judged struct {
	insight.Verdict
	revision int64
	outdated bool
}

// latestRevision covers the subagents and predecessors that are listed under a session.
func (it item) latestRevision() int64 {
	revision := it.Revision
	for _, child := range it.Children {
		revision = max(revision, child.Revision)
	}
	return revision
}

// outdateVerdicts runs only when figures are due, so that a busy agent is not judged on every line.
func (p *Pane) outdateVerdicts() {
	for _, it := range p.Items[min(p.Top, p.End()):p.End()] {
		if known := p.verdicts[it.Key]; known != nil {
			known.outdated = known.revision != it.latestRevision()
		}
	}
}

// loadVerdict judges the first session in sight that needs it. The frame that follows asks for the next.
func (p *Pane) loadVerdict() {
	if p.loadingVerdict.Busy() || !p.env.Catalog.Loaded || p.env.Tail.Total > 0 {
		return
	}
	for _, it := range p.Items[p.Top:p.End()] {
		if known := p.verdicts[it.Key]; known != nil && !known.outdated || it.LastSeq == 0 || it.branch != "" {
			continue
		}
		key, revision := it.Key, it.latestRevision()
		ui.Try(p.env, &p.loadingVerdict, func(ctx context.Context) (insight.Verdict, error) {
			chain, err := p.sources.Chain(ctx, key)
			if err != nil {
				return insight.Verdict{}, err
			}
			return p.sources.Verdict(ctx, chain)
		}, func(verdict insight.Verdict, err error) {
			if err != nil { // the row does without, and the report shows the error
				slog.Debug("no verdict", "session", key.ID, "error", err)
			}
			p.verdicts[key] = &judged{Verdict: verdict, revision: revision}
		})
		return
	}
}

// verdictCells gives the state of the tests in a word, and the number of findings after "!".
func (p *Pane) verdictCells(key event.SessionKey) string {
	t, known := p.env.Theme, p.verdicts[key]
	if known == nil {
		return ""
	}
	var tests, findings string
	switch known.Tests {
	case insight.TestsPassed:
		tests = t.Good("pass")
	case insight.TestsFailed:
		tests = t.Bad("fail")
	case insight.TestsStale:
		tests = t.Warn("stale")
	case insight.TestsUnknown:
		tests = t.Dim("test?")
	}
	if len(known.Findings) > 0 {
		findings = t.Bad(fmt.Sprintf("!%d", len(known.Findings)))
	}
	return look.Join(" ", tests, findings)
}
