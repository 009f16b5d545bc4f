package mcp

import (
	"cmp"
	"context"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/wire"
	"reins/store/query"
)

const sessionsDescription = `List this project's agent sessions, the most recently started first, with their ids, titles, states and totals. ` +
	`Use it to find an earlier session whose work you are carrying on, or another agent that works here now. Your own has self=true.`

const defaultSessions = 20

type sessionsQuestion struct {
	Agent     event.Agent `json:"agent,omitempty" jsonschema:"Only the sessions of this agent, such as claude or codex."`
	Host      event.Host  `json:"host,omitempty" jsonschema:"Only the sessions on the machine with this name, where several share their history."`
	Live      bool        `json:"live,omitempty" jsonschema:"Only the sessions that are running now."`
	Since     string      `json:"since,omitempty" jsonschema:"Only the sessions that were active since a date (2026-03-14) or an age (2h, 7d)."`
	Subagents bool        `json:"subagents,omitempty" jsonschema:"List the sessions of subagents too."`
}

type sessionsArgs struct {
	sessionsQuestion
	Limit int `json:"limit,omitempty" jsonschema:"The most sessions in one reply. Default 20."`
	paging
}

// sessionsPlace is the last session that was given.
type sessionsPlace struct {
	Key     event.SessionKey `json:"k"`
	Started time.Time        `json:"t"`
}

type sessionsReply struct {
	Sessions []sessionLine `json:"sessions"`
	footer
}

type sessionLine struct {
	wire.Session
	Self bool `json:"self,omitempty"`
}

func (v *view) line(s event.Session) sessionLine {
	state := v.live.Status(s).State
	if s.Parent != "" && !v.options.All && v.hides(event.Session{Key: s.ParentKey()}) {
		s.Parent = ""
	}
	s.Title = clip(s.Title, longestLabel)
	return sessionLine{wire.NewSession(s, state, v.Prices, v.Here), s.Key == v.self}
}

func listSessions(_ context.Context, v *view, args sessionsArgs) (string, error) {
	p, badSize := args.page()
	c, badCursor := readCursor[sessionsPlace](toolSessions, args.Cursor, args.sessionsQuestion)
	wanted, since, badFilter := v.sessionsFilter(c.Question)
	err := cmp.Or(badSize, badCursor, badFilter, notNegative(args.Limit))
	if err != nil {
		return "", err
	}
	last := event.Session{Key: c.Place.Key, StartedAt: c.Place.Started}
	reply := sessionsReply{Sessions: []sessionLine{}, footer: footer{Notice: v.notice}}
	limit := min(cmp.Or(args.Limit, defaultSessions), mostFound)
	candidates := v.recent(since)
	if c.Question.Live {
		candidates = v.around(v.live.RunningAnywhere())
	}
	next := func(s event.Session) bool { return wanted(s) && (args.Cursor == "" || byStart(s, last) < 0) }
	for _, s := range v.latestStarted(candidates, next, limit+1) {
		switch {
		case err != nil:
		case len(reply.Sessions) == limit:
			err = errFull
		default:
			reply.Sessions, reply.NextCursor = append(reply.Sessions, v.line(s)), c.at(sessionsPlace{s.Key, s.StartedAt})
			err = p.offer(reply)
		}
	}
	reply.NextCursor = ""
	return p.finish(err, reply)
}

func (v *view) sessionsFilter(q sessionsQuestion) (wanted func(event.Session) bool, since time.Time, err error) {
	if q.Agent != "" {
		q.Agent, err = human.Choose("agent", string(q.Agent), agent.Names(v.Agents))
		if err != nil {
			return nil, since, err
		}
	}
	if q.Since != "" {
		since, _, err = query.ParseTime(q.Since, time.Now())
	}
	return func(s event.Session) bool {
		return (q.Agent == "" || s.Key.Agent == q.Agent) && (q.Subagents || s.TopLevel() || s.Key == v.self) &&
			(q.Host == "" || s.Host.Or(v.Here).Is(q.Host) || q.Host == "." && s.Host == "") &&
			!s.UpdatedAt.Before(since) && (!q.Live || v.live.Status(s).State.Live())
	}, since, err
}
