package mcp

import (
	"cmp"
	"context"
	"time"

	"reins/internal/corrections"
	"reins/internal/event"
	"reins/internal/spending"
	"reins/store"
	"reins/store/query"
)

const (
	toolCorrections = "list_corrections"
	toolWaste       = "get_waste"

	correctionsDescription = `List the corrections that the user has had to give in more than one session of this project, the most frequent ` +
		`first, each with its latest events. Use it to avoid the same mistakes, or when asked to improve the project's instructions for agents.`
	wasteDescription = `Say what this project's sessions wasted on an expired cache, repeated failures and oversized tool output, the most ` +
		`wasteful session first, each with its dearest findings. Use it to learn which commands and files to avoid or to narrow.`

	// mostExamples bounds the events of a correction and the findings of a session, which no cursor pages through.
	mostExamples = 4
)

type sinceQuestion struct {
	Since string `json:"since,omitempty" jsonschema:"Only since a date (2026-03-14) or an age (2h, 7d). Default all."`
}

type sinceArgs struct {
	sinceQuestion
	paging
}

// ranked fills a reply from a list, from the place that the cursor names.
func ranked[Item any](tool string, args sinceArgs, notice string, list func(since time.Time) ([]Item, error), reply func([]Item, footer) any) (string, error) {
	p, badSize := args.page()
	c, badCursor := readCursor[int](tool, args.Cursor, args.sinceQuestion)
	err := cmp.Or(badSize, badCursor, notNegative(c.Place))
	var since time.Time
	if err == nil && c.Question.Since != "" {
		since, _, err = query.ParseTime(c.Question.Since, time.Now())
	}
	if err != nil {
		return "", err
	}
	items, err := list(since)
	items = append([]Item{}, items[min(c.Place, len(items)):]...)
	for n := 1; err == nil && n < len(items); n++ {
		err = p.offer(reply(items[:n], footer{notice, c.at(c.Place + n)}))
	}
	return p.finish(err, reply(items, footer{Notice: notice}))
}

type correctionsReply struct {
	Corrections []corrections.Correction `json:"corrections"`
	footer
}

func listCorrections(ctx context.Context, v *view, args sinceArgs) (string, error) {
	return ranked(toolCorrections, args, v.notice, func(since time.Time) ([]corrections.Correction, error) {
		found, err := v.Corrections.Repeated(ctx, v.activeSince(since), since)
		for i := range found {
			c := &found[i]
			c.Text, c.Events = clip(c.Text, 2*longestLabel), c.Events[:min(len(c.Events), mostExamples)]
			for j := range c.Events {
				c.Events[j].Text = clip(c.Events[j].Text, longestLabel)
			}
		}
		return found, err
	}, func(found []corrections.Correction, end footer) any { return correctionsReply{found, end} })
}

type wasteReply struct {
	spending.Wasted
	Sessions []spending.SessionWaste `json:"sessions"`
	footer
}

func getWaste(ctx context.Context, v *view, args sinceArgs) (string, error) {
	var total spending.Group
	return ranked(toolWaste, args, v.notice, func(since time.Time) ([]spending.SessionWaste, error) {
		waste, err := v.Spending.Waste(ctx, store.UsageFilter{Since: since}, func(key event.SessionKey) bool { return !v.hides(event.Session{Key: key}) })
		_, total = waste.Sum()
		for i := range waste.Sessions {
			s := &waste.Sessions[i]
			s.Title, s.Findings = clip(s.Title, longestLabel), s.Findings[:min(len(s.Findings), mostExamples)]
		}
		return waste.Sessions, err
	}, func(sessions []spending.SessionWaste, end footer) any { return wasteReply{total.Wasted, sessions, end} })
}
