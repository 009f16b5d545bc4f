package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"reins/internal/event"
)

// ProblemKind is what was wrong with a log.
type ProblemKind string

// The kinds of problem. In each case the bytes are in the archive.
const (
	ProblemDamaged       ProblemKind = "damaged"
	ProblemNotUnderstood ProblemKind = "not_understood"
	ProblemUnfinished    ProblemKind = "unfinished"
)

// Problem is one kind of fault in one log, with the place of its first occurrence.
type Problem struct {
	Session      event.SessionKey
	Path         string
	Kind         ProblemKind
	Detail       string
	Count        int
	Line, Offset int64
}

func (d *derivation) recordProblems(stream int64, problems []Problem) error {
	for _, p := range problems {
		if err := d.exec(`INSERT INTO problems (stream, kind, detail, count, line, start) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET count = count + excluded.count`,
			stream, p.Kind, p.Detail, p.Count, p.Line, p.Offset); err != nil {
			return err
		}
	}
	return nil
}

// Problems lists what was damaged or not understood, by path and line.
func (s Health) Problems(ctx context.Context) ([]Problem, error) {
	problems, err := collect(ctx, s.db, func(row scanner) (Problem, error) {
		var p Problem
		err := row.Scan(&p.Session.Agent, &p.Session.ID, &p.Path, &p.Kind, &p.Detail, &p.Count, &p.Line, &p.Offset)
		return p, err
	}, `SELECT s.agent, s.name, t.path, p.kind, p.detail, p.count, p.line, p.start
		FROM problems p JOIN streams t ON t.id = p.stream JOIN sessions s ON s.id = t.session`)
	if err != nil {
		return nil, err
	}
	unfinished, err := s.unfinished(ctx)
	problems = append(problems, unfinished...)
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Detail, b.Detail))
	})
	return problems, err
}

func (s *database) unfinished(ctx context.Context) ([]Problem, error) {
	streams, err := collect(ctx, s.db, scanStream, selectStreams+`WHERE t.attachment IS NULL AND t.decoded > t.progress ->> 'offset'`)
	if err != nil {
		return nil, err
	}
	var problems []Problem
	for _, stream := range streams {
		at := stream.progress.Position
		rest, err := s.readRaw(ctx, s.db, extent{stream.id, at.Offset, min(stream.decoded-at.Offset, blockSize)})
		if err != nil {
			return nil, err
		}
		problem := Problem{Session: stream.Session, Path: stream.Path, Kind: ProblemUnfinished,
			Detail: "the log ends in half a record", Count: 1, Line: at.Lines + 1, Offset: at.Offset}
		switch text := strings.TrimSpace(string(rest)); {
		case text == "" || stream.Framing == event.FramingLines:
			continue
		case strings.Trim(text, "\x00") == "":
			problem.Kind, problem.Detail = ProblemDamaged, "the log ends in NUL bytes"
		}
		problems = append(problems, problem)
	}
	return problems, nil
}

// Holding is what the archive has of one agent.
type Holding struct {
	Sessions, Files int
	Bytes           int64
}

// Holdings returns what the archive has, by agent.
func (s Health) Holdings(ctx context.Context) (map[event.Agent]Holding, error) {
	holdings := map[event.Agent]Holding{}
	err := eachRow(ctx, s.db, func(row scanner) error {
		var agent event.Agent
		var h Holding
		err := row.Scan(&agent, &h.Sessions, &h.Files, &h.Bytes)
		holdings[agent] = h
		return err
	}, `SELECT s.agent, count(DISTINCT CASE WHEN s.last_seq > 0 THEN s.id END), count(DISTINCT t.path), sum(t.size)
		FROM streams t JOIN sessions s ON s.id = t.session GROUP BY s.agent`)
	return holdings, err
}
