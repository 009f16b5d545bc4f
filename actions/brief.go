package actions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/session"
	"reins/store"
)

// A session of weeks has more prompts than a fresh context should be given. Steers are always kept whole.
const (
	maxLaterPrompts = 40
	maxPromptRunes  = 1000
)

// Brief is what the operator has told a session, and the sessions that it was reset from.
type Brief struct {
	// Goal is the first prompt.
	Goal string
	// Corrections are the operator's steers and latest other prompts, oldest first.
	Corrections []string
}

// Prompt is the first prompt, improved by the corrections.
func (b Brief) Prompt() string {
	if len(b.Corrections) == 0 {
		return b.Goal
	}
	return b.Goal + "\n\nThe operator has since said, oldest first:\n" + bullets(b.Corrections)
}

// Brief reads a session's first prompt and the operator's corrections.
func (s *Service) Brief(ctx context.Context, key event.SessionKey) (Brief, error) {
	// A restart or a /clear has a first prompt of its own, so only resets are followed back.
	line, err := session.RelativesIn(s.store.Sessions).Resets(ctx, key)
	if err != nil {
		return Brief{}, err
	}
	var brief Brief
	var said []remark
	for _, member := range line {
		remarks, err := s.remarks(ctx, member.Key, &brief.Goal)
		if err != nil {
			return Brief{}, err
		}
		said = append(said, remarks...)
	}
	prompts := 0
	for _, r := range slices.Backward(said) {
		if !r.steer {
			prompts++
		}
		if (r.steer || prompts <= maxLaterPrompts) && r.text != "" && !slices.Contains(brief.Corrections, r.text) {
			brief.Corrections = append(brief.Corrections, r.text)
		}
	}
	slices.Reverse(brief.Corrections)
	return brief, nil
}

type remark struct {
	seq   int
	text  string
	steer bool
}

// remarks returns what the operator said in one session. Its first prompt becomes the goal if there is none yet.
func (s *Service) remarks(ctx context.Context, key event.SessionKey, goal *string) ([]remark, error) {
	var remarks []remark
	var logged []string // the texts that some reins has sent
	err := s.store.Events.Each(ctx, key, store.EventFilter{Kinds: []event.Kind{event.KindPrompt}}, func(e store.Event) error {
		if e.Sidechain || e.Retracted {
			return nil
		}
		body, err := s.store.Events.Body(ctx, e)
		text, ours := event.Unmarked(strings.TrimSpace(body.Text))
		if ours {
			logged = append(logged, text)
		}
		if *goal == "" {
			*goal = text
		} else if !ours { // the journal knows which of reins's own texts are the operator's
			remarks = append(remarks, remark{seq: e.Seq, text: shorten(text, maxPromptRunes)})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	entries, err := s.Entries(ctx, key)
	for _, e := range entries {
		spoke := e.Verb == event.VerbSteer || e.Verb == event.VerbResume
		text := strings.TrimSpace(e.Text)
		if !spoke || e.Origin != event.OriginOperator || e.Status == event.StatusCancelled {
			continue
		}
		// What this machine has not accepted must not reach its agent through a restart.
		if (e.Host != "" || e.Channel == ChannelFleet) && !slices.ContainsFunc(logged, func(heard string) bool { return strings.Contains(heard, text) }) {
			continue
		}
		if *goal == "" {
			*goal = text
		} else if text != *goal {
			remarks = append(remarks, remark{seq: e.AfterSeq, text: text, steer: true})
		}
	}
	slices.SortStableFunc(remarks, func(a, b remark) int { return cmp.Compare(a.seq, b.seq) })
	return remarks, err
}

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return text
}

func bullets(items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + strings.ReplaceAll(item, "\n", "\n  ") + "\n")
	}
	return list.String()
}
