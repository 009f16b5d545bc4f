package mcp

import (
	"cmp"
	"context"
	"strings"

	"reins/internal/wire"
)

const findDescription = `Find an earlier session of this project from a loose description of its subject, when you do not know the exact ` +
	`words: other word forms, missing words and typos are forgiven. Sessions come best first, each with the seq and snippet of the place ` +
	`that fits best. To read there, call get_events with its id (or its subagent, if it names one) and around=seq. Your own has self=true.`

const (
	defaultFound = 5
	// mostFound is more than any reply has room for.
	mostFound = 10_000
)

type findQuestion struct {
	Query string `json:"query,omitempty" jsonschema:"What you know of the session: its subject, a file name, part of an error. It takes the filters of session_search, such as since:7d."`
}

type findArgs struct {
	findQuestion
	Limit int `json:"limit,omitempty" jsonschema:"The most sessions in one reply. Default 5."`
	paging
}

type findPlace struct {
	Given int `json:"n"`
}

type findReply struct {
	Sessions []foundLine `json:"sessions"`
	footer
}

type foundLine struct {
	wire.Found
	Self bool `json:"self,omitempty"`
}

func findSessions(ctx context.Context, v *view, args findArgs) (string, error) {
	p, badSize := args.page()
	c, badCursor := readCursor[findPlace](toolFind, args.Cursor, args.findQuestion)
	if err := cmp.Or(badSize, badCursor, notNegative(args.Limit, c.Place.Given)); err != nil {
		return "", err
	}
	q, options, err := v.planSearch(ctx, searchQuestion{Query: c.Question.Query}, searchPlace{})
	if err != nil {
		return "", err
	}
	end := c.Place.Given + min(cmp.Or(args.Limit, defaultFound), mostFound)
	options.Limit = end + 1 // one more shows whether a cursor is needed
	results, err := v.Finder.Find(ctx, q, options)
	if err != nil {
		return "", err
	}
	notice := clip(strings.Join(q.Warnings, ". "), longestWarning) + " " + v.notice
	if len(results) == 0 {
		notice = "No match. " + notice
	}
	reply := findReply{Sessions: []foundLine{}, footer: footer{Notice: strings.TrimSpace(notice)}}
	for i := c.Place.Given; err == nil && i < len(results); i++ {
		if i == end {
			return p.finish(errFull, reply)
		}
		line := v.line(results[i].Session)
		reply.Sessions = append(reply.Sessions, foundLine{wire.NewFound(line.Session, results[i].Score, results[i].Hit), line.Self})
		reply.NextCursor = c.at(findPlace{i + 1})
		err = p.offer(reply)
	}
	reply.NextCursor = ""
	return p.finish(err, reply)
}
