package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"reins/internal/event"
	"reins/internal/insight"
)

const sessionDescription = `Get your bearings in a session: a good first call after a compaction or a reset. It gives the session's totals; ` +
	`its compactions, each with the range of events that it dropped (read those with get_events); its lineage (the sessions before and ` +
	`after it, forks and subagents); and a report with a verdict (do the tests stand passed, failed or stale, and which claims or risky acts call for a look) and ` +
	`the user's prompts, changed files, commits, test runs and errors so far, each with ` +
	`its #seq. A reply that has next_cursor is incomplete: pass it as cursor for the rest.`

const defaultReportLines = 10

type overviewQuestion struct {
	Session     string `json:"session,omitempty" jsonschema:"A session id, or \".\" for your own, which is the default."`
	ReportLines int    `json:"report_lines,omitempty" jsonschema:"The most lines in each of the report's lists, the latest ones. Default 10."`
}

type overviewArgs struct {
	overviewQuestion
	paging
}

// overviewPlace counts what has been given of one kept overview.
type overviewPlace struct {
	Overview    string `json:"id"`
	Compactions int    `json:"c,omitempty"`
	Lineage     int    `json:"l,omitempty"`
	Report      int    `json:"r,omitempty"`
}

// overview is the whole answer, or one reply's share of it, in the order of its fields.
type overview struct {
	Session     *sessionLine `json:"session,omitempty"`
	Verdict     *verdictLine `json:"verdict,omitempty"`
	Compactions []compaction `json:"compactions"`
	Lineage     []relative   `json:"lineage"`
	Report      string       `json:"report"`
	footer
}

// verdictLine only counts the findings, since the report lists them and can be paged.
type verdictLine struct {
	Tests    insight.TestState `json:"tests"`
	Findings int               `json:"finding_count"`
}

type compaction struct {
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	// DroppedFrom and DroppedTo are inclusive, and absent if it dropped nothing.
	DroppedFrom  int   `json:"dropped_from,omitempty"`
	DroppedTo    int   `json:"dropped_to,omitempty"`
	TokensBefore int64 `json:"tokens_before,omitempty"`
	TokensAfter  int64 `json:"tokens_after,omitempty"`
}

type relative struct {
	ID       string          `json:"id"`
	Parent   *string         `json:"parent"`
	Relation *event.Relation `json:"relation"`
	Title    string          `json:"title"`
	LastSeq  int             `json:"last_seq"`
}

// overviews keeps the latest ones that took more than one reply. A report changes all over as its
// session goes on, so a cursor could not keep its place in a new one.
type overviews struct {
	mu   sync.Mutex
	kept []keptOverview
}

type keptOverview struct {
	id string
	overview
}

func (o *overviews) keep(id string, whole overview) {
	const most = 16
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept[max(0, len(o.kept)+1-most):], keptOverview{id, whole})
}

// rest returns what follows a place.
func (o *overviews) rest(place overviewPlace) (overview, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, k := range o.kept {
		if k.id == place.Overview && notNegative(place.Compactions, place.Lineage, place.Report,
			len(k.Compactions)-place.Compactions, len(k.Lineage)-place.Lineage, len(k.Report)-place.Report) == nil {
			return overview{Compactions: k.Compactions[place.Compactions:], Lineage: k.Lineage[place.Lineage:], Report: k.Report[place.Report:]}, nil
		}
	}
	return overview{}, errors.New("the cursor has expired: start again without it")
}

func getSession(ctx context.Context, v *view, args overviewArgs) (string, error) {
	p, badSize := args.page()
	c, badCursor := readCursor[overviewPlace](toolSession, args.Cursor, args.overviewQuestion)
	err := cmp.Or(badSize, badCursor, notNegative(args.ReportLines))
	if err != nil {
		return "", err
	}
	var rest overview
	if args.Cursor != "" {
		rest, err = v.overviews.rest(c.Place)
	} else {
		rest, err = v.overview(ctx, c.Question)
	}
	if err != nil {
		return "", err
	}
	rest.Notice = v.notice
	if err := p.offer(rest); !errors.Is(err, errFull) {
		return p.text, err
	}
	if args.Cursor == "" {
		c.Place.Overview = rand.Text()[:8]
		v.overviews.keep(c.Place.Overview, rest)
	}
	return p.finish(offerStart(p, rest, c), rest)
}

// offerStart fills a reply from an overview that is too long for one.
func offerStart(p *page, rest overview, c cursor[overviewQuestion, overviewPlace]) error {
	draft := func(compactions, lineage int, report string) overview {
		next := overviewPlace{c.Place.Overview, c.Place.Compactions + compactions, c.Place.Lineage + lineage, c.Place.Report + len(report)}
		return overview{rest.Session, rest.Verdict, rest.Compactions[:compactions], rest.Lineage[:lineage], report, footer{rest.Notice, c.at(next)}}
	}
	var err error
	if rest.Session != nil {
		err = p.offer(draft(0, 0, ""))
	}
	for n := 1; err == nil && n <= len(rest.Compactions)+len(rest.Lineage); n++ {
		err = p.offer(draft(min(n, len(rest.Compactions)), max(n-len(rest.Compactions), 0), ""))
	}
	if err != nil {
		return err
	}
	return p.offerPart(rest.Report, func(part string) any { return draft(len(rest.Compactions), len(rest.Lineage), part) })
}

func (v *view) overview(ctx context.Context, q overviewQuestion) (whole overview, err error) {
	session, err := v.resolve(q.Session)
	if err != nil {
		return whole, err
	}
	whole.Session = new(v.line(session))
	for _, s := range v.lineage(session) {
		line := v.line(s)
		whole.Lineage = append(whole.Lineage, relative{line.ID, line.Parent, line.Relation, line.Title, line.LastSeq})
	}
	whole.Compactions, err = v.compactions(ctx, session.Key)
	if err != nil || session.LastSeq == 0 {
		return whole, err
	}
	chain, err := v.Relatives.Chain(ctx, session.Key)
	if err != nil {
		return whole, err
	}
	digest, err := v.Insights.Without(v.hides).Digest(ctx, slices.DeleteFunc(chain, v.hides), insight.Since{})
	whole.Verdict = &verdictLine{digest.Verdict.Tests, len(digest.Verdict.Findings)}
	whole.Report = digest.Markdown(time.UTC, cmp.Or(q.ReportLines, defaultReportLines))
	return whole, err
}

func (v *view) compactions(ctx context.Context, key event.SessionKey) ([]compaction, error) {
	window, err := v.window(ctx, key)
	if err != nil {
		return nil, err
	}
	all := make([]compaction, len(window.Compactions))
	for i, c := range window.Compactions {
		e, err := v.Events.Get(ctx, key, c.Seq)
		if err != nil {
			return nil, err
		}
		all[i] = compaction{Seq: c.Seq, Time: e.Time, TokensBefore: e.TokensBefore, TokensAfter: e.TokensAfter}
		if c.Replaced.To > c.Replaced.From {
			all[i].DroppedFrom, all[i].DroppedTo = c.Replaced.From, c.Replaced.To-1
		}
	}
	return all, nil
}
