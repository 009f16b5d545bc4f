package mcp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
	"reins/store/query"
)

const searchDescription = `Search everything that was said and done in your session and in the other sessions of this project, ` +
	`including what a compaction removed from your context. Use it when your summary mentions something without its details. ` +
	`It matches words, not meaning: give one or two distinctive ones, such as an identifier, a file name or part of an error. ` +
	`Hits come newest first, grouped by lineage (a session with its resets, forks and subagents), each with a snippet. To read a hit, ` +
	`call get_events with its session and around=seq, or for a long one from=seq and its offset. Your own calls of these tools are left out.`

const (
	defaultHits    = 20
	longestWarning = 400
)

type searchQuestion struct {
	Query   string `json:"query,omitempty" jsonschema:"Words that must all occur in one event. Also: \"a phrase\", prefix*, this OR that, -without. Filters: kind:prompt (the user's words), kind:reply, kind:tool_call, kind:tool_result, tool:Bash, is:error, agent:NAME, host:NAME, session:ID, since:2h, until:2026-03-14. These keep the sessions behind some code: file:PATH, commit:HASH, branch:NAME, pr:NUMBER, repo:NAME."`
	Session string `json:"session,omitempty" jsonschema:"Search only this session: an id, or \".\" for your own. Default: all sessions."`
	Lineage bool   `json:"lineage,omitempty" jsonschema:"Search the whole lineage of session, or of your own: also what came before a reset or /clear, forks and subagents."`
	Regex   bool   `json:"regex,omitempty" jsonschema:"Take query as an RE2 regular expression, which also finds parts of words and punctuation. Slower."`
}

type searchArgs struct {
	searchQuestion
	Limit int `json:"limit,omitempty" jsonschema:"The most hits in one reply. Default 20."`
	paging
}

type searchPlace struct {
	// Position is that of the last hit, and Given counts the hits there: a note may share it with an event.
	Position store.Position `json:"p"`
	Given    int            `json:"n"`
	// Since and Until keep an age such as since:2h from moving on between two replies.
	Since time.Time `json:"s,omitzero"`
	Until time.Time `json:"u,omitzero"`
}

type searchReply struct {
	Lineages []hitGroup `json:"lineages"`
	footer
}

type hitGroup struct {
	// Root is the lineage's first session, whose title this is.
	Root  string      `json:"root"`
	Agent event.Agent `json:"agent"`
	Title string      `json:"title"`
	Self  bool        `json:"self,omitempty"`
	Hits  []hit       `json:"hits"`
}

type hit struct {
	Session string     `json:"session"`
	Host    event.Host `json:"host,omitempty"`
	Seq     int        `json:"seq"`
	Time    time.Time  `json:"time"`
	Kind    event.Kind `json:"kind"`
	Tool    string     `json:"tool,omitempty"`
	Error   bool       `json:"error,omitempty"`
	Dropped dropped    `json:"dropped,omitempty"`
	Snippet string     `json:"snippet"`
	// Offset is a little before the first match, in a text of TextBytes.
	Offset    int `json:"offset,omitempty"`
	TextBytes int `json:"text_bytes"`
}

func search(ctx context.Context, v *view, args searchArgs) (string, error) {
	p, badSize := args.page()
	c, badCursor := readCursor[searchPlace](toolSearch, args.Cursor, args.searchQuestion)
	if err := cmp.Or(badSize, badCursor, notNegative(args.Limit)); err != nil {
		return "", err
	}
	q, options, err := v.planSearch(ctx, c.Question, c.Place)
	if err != nil {
		return "", err
	}
	notice := strings.TrimSpace(clip(strings.Join(q.Warnings, ". "), longestWarning) + " " + v.notice)
	reply := searchReply{Lineages: []hitGroup{}, footer: footer{Notice: notice}}
	place, found, skip := searchPlace{c.Place.Position, c.Place.Given, q.Since, q.Until}, 0, c.Place.Given
	err = v.Index.EachHit(ctx, q, options, func(h store.Hit) error {
		// Whoever names our tools in a filter wants their calls.
		if echo, err := v.isEcho(ctx, h.Event, h.Text); err != nil || echo && !slices.ContainsFunc(q.Tools.Only, isOurTool) {
			return err
		}
		if h.Position == c.Place.Position && skip > 0 {
			skip--
			return nil
		}
		found++
		if found > cmp.Or(args.Limit, defaultHits) {
			return errFull
		}
		if h.Position != place.Position {
			place.Position, place.Given = h.Position, 0
		}
		place.Given++
		reply.NextCursor = c.at(place)
		if err := reply.add(ctx, v, q, h); err != nil {
			return err
		}
		return p.offer(reply)
	})
	reply.NextCursor = ""
	if err == nil && found == 0 && args.Cursor == "" {
		var why string
		why, err = v.Index.WhyNoMatch(ctx, q, options)
		reply.Notice = strings.TrimSpace("No match. " + cmp.Or(clip(why, longestWarning), "Try fewer or other words, prefix*, or regex") + ". " + notice)
	}
	return p.finish(err, reply)
}

// planSearch confines a search to the view. A filter in the query can only narrow it further.
func (v *view) planSearch(ctx context.Context, question searchQuestion, place searchPlace) (q query.Query, options store.SearchOptions, err error) {
	if strings.TrimSpace(question.Query) == "" {
		return q, options, errors.New("the query is empty: give a word or a filter to look for")
	}
	own := func() (event.Session, error) { return v.resolve(".") }
	commits := func(hash string) ([]query.Call, error) { return v.Blame.CommitCalls(ctx, hash) }
	q, err = query.Parser{Cwd: v.Cwd, Home: v.Home, Here: v.Here, Agents: agent.Names(v.Agents), Own: own, Commits: commits}.
		Parse(question.Query, question.Regex)
	if err != nil {
		return q, options, err
	}
	if place.Given > 0 {
		options.After, q.Since, q.Until = place.Position+1, place.Since, place.Until
	}
	if question.Session == "" && !question.Lineage {
		if !v.options.All {
			options.Within, options.WithinDirs = []event.SessionKey{v.self}, v.directories()
		}
		return q, options, v.fault
	}
	session, err := v.resolve(question.Session)
	within := []event.Session{session}
	if err == nil && question.Lineage {
		within = v.lineage(session)
	}
	for _, session := range within {
		options.Within = append(options.Within, session.Key)
	}
	return q, options, err
}

func (r *searchReply) add(ctx context.Context, v *view, q query.Query, h store.Hit) error {
	const lead = 500
	root := v.root(h.Session)
	at := slices.IndexFunc(r.Lineages, func(g hitGroup) bool { return g.Root == root.Key.ID && g.Agent == root.Key.Agent })
	if at < 0 {
		at = len(r.Lineages)
		r.Lineages = append(r.Lineages, hitGroup{Root: root.Key.ID, Agent: root.Key.Agent, Title: clip(root.Title, longestLabel),
			Self: v.noSelf == nil && v.root(v.self).Key == root.Key})
	}
	gone, err := v.dropped(ctx, h.Event)
	added := hit{Session: h.Session.ID, Host: v.session(h.Session).Host.Or(v.Here), Seq: h.Seq, Time: h.Time, Kind: h.Kind,
		Tool: clip(h.Tool, longestLabel), Error: h.Error, Dropped: gone, Snippet: h.Snippet, TextBytes: len(h.Text)}
	if spans := q.Find(h.Text); len(spans) > 0 && h.Kind != event.KindNote { // get_events gives the event that a note is on
		added.Offset = runeStart(h.Text, max(spans[0].Start-lead, 0))
	}
	r.Lineages[at].Hits = append(r.Lineages[at].Hits, added)
	return err
}
