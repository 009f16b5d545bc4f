package insight

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"reins/internal/event"
	"reins/internal/safetext"
	"reins/store"
)

// ending is how a shell command ended, as far as the log tells.
type ending struct {
	// printed is its output, without colour codes.
	printed string
	running bool
	// exited says that failed is its exit status.
	exited, failed bool
}

var backgroundNotice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:Process running with session ID|Command running in background with ID:|` +
		`Command still running \(session|Command .*moved to the background.*?ID:) ([\w-]+)`)
})

// backgroundID returns the name under which a result says that its command goes on, or "".
func backgroundID(printed string) string {
	const edge = 200
	for _, part := range []string{printed[:min(len(printed), edge)], printed[max(len(printed)-edge, 0):]} {
		if !containsAny(part, "running", "background") {
			continue
		}
		if match := backgroundNotice().FindStringSubmatch(part); match != nil {
			return match[1]
		}
	}
	return ""
}

// endOf reads a call's result and, if the command went on in the background, what the agent polled of it.
func (r *Reader) endOf(ctx context.Context, call store.Event) (ending, error) {
	const mostPolls, horizon = 50, 400
	if call.Outcome == nil {
		return ending{running: true}, nil
	}
	printed, err := r.resultText(ctx, call)
	id := backgroundID(printed)
	if err != nil || id == "" {
		return ending{printed: printed, exited: true, failed: call.Outcome.Error}, err
	}
	ended := ending{printed: printed, running: true}
	polls, err := r.store.Events(ctx, call.Session, store.EventFilter{From: call.Pair, To: call.Pair + horizon,
		Kinds: []event.Kind{event.KindToolCall}, Class: event.ToolWait, Limit: mostPolls})
	for i := 0; err == nil && ended.running && i < len(polls); i++ {
		words := strings.FieldsFunc(polls[i].Summary, func(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == ',' })
		if polls[i].Outcome != nil && slices.Contains(words, id) {
			printed, err = r.resultText(ctx, polls[i])
			ended.printed += "\n" + printed
			ended.running = backgroundID(printed) != "" || strings.Contains(printed, "<status>running</status>")
		}
	}
	return ended, err
}

func (r *Reader) resultText(ctx context.Context, call store.Event) (string, error) {
	result, err := r.store.Event(ctx, call.Session, call.Pair)
	if err != nil {
		return "", err
	}
	body, err := r.store.Body(ctx, result)
	return safetext.Block(body.Text), err
}
