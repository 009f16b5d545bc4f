package mcp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"reins/internal/blame"
	"reins/internal/event"
)

const blameDescription = `List the changes that this project's agent sessions made to a file, newest first, each with the user's request that ` +
	`led to it. Use it to learn why code is as it is before you change it. To read a change, call get_events with its session and ` +
	`around=seq; for the whole request, with prompt_session and from=prompt_seq. Changes made by shell commands are not seen.`

const (
	defaultChanges = 20
	longestPrompt  = 500
)

type blameQuestion struct {
	Path string `json:"path,omitempty" jsonschema:"The file, or the end of its path. Add :LINE or :FIRST-LAST for only the changes that made those lines."`
}

type blameArgs struct {
	blameQuestion
	Limit int `json:"limit,omitempty" jsonschema:"The most changes in one reply. Default 20."`
	paging
}

// blamePlace is the last change that was given, so that a new change does not move the cursor.
type blamePlace struct {
	Session string `json:"s"`
	Seq     int    `json:"n"`
	Path    string `json:"p"`
}

func placeOfChange(c blame.Change) blamePlace { return blamePlace{c.Session, c.Seq, c.Path} }

type blameReply struct {
	Changes []blame.Change `json:"changes"`
	footer
}

func blameFile(ctx context.Context, v *view, args blameArgs) (string, error) {
	p, badSize := args.page()
	c, badCursor := readCursor[blamePlace](toolBlame, args.Cursor, args.blameQuestion)
	if err := cmp.Or(badSize, badCursor, notNegative(args.Limit)); err != nil {
		return "", err
	}
	reader := v.Blame
	reader.Hides = func(key event.SessionKey) bool { return v.hides(event.Session{Key: key}) }
	changes, err := reader.Changes(ctx, c.Question.Path, 0)
	if err != nil {
		return "", err
	}
	reply := blameReply{Changes: []blame.Change{}, footer: footer{Notice: v.notice}}
	if len(changes) == 0 {
		reply.Notice = strings.TrimSpace("No edit tool has changed it. " + v.notice)
	}
	given := slices.IndexFunc(changes, func(change blame.Change) bool { return placeOfChange(change) == c.Place })
	for _, change := range changes[given+1:] {
		if len(reply.Changes) == cmp.Or(args.Limit, defaultChanges) {
			return p.finish(errFull, reply)
		}
		change.Prompt = clip(change.Prompt, longestPrompt)
		reply.Changes, reply.NextCursor = append(reply.Changes, change), c.at(placeOfChange(change))
		if err := p.offer(reply); err != nil {
			return p.finish(err, reply)
		}
	}
	reply.NextCursor = ""
	return p.finish(nil, reply)
}
