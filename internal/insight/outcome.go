package insight

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/event"
	"reins/internal/safetext"
	"reins/store"
)

// commandOutcome is how a shell command ended, as far as the log tells.
type commandOutcome struct {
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

// outcomeOf reads a command's result, which may be zero, and what the agent polled of a command that went
// on in the background.
func (r *Reader) outcomeOf(ctx context.Context, result store.Event) (commandOutcome, error) {
	const horizon = 400
	if result.Seq == 0 {
		return commandOutcome{running: true}, nil
	}
	body, err := r.archive.Events.Body(ctx, result)
	printed := safetext.Block(body.Text)
	id := backgroundID(printed)
	if err != nil || id == "" {
		return commandOutcome{printed: printed, exited: true, failed: result.Error}, err
	}
	polls, err := r.archive.Events.List(ctx, result.Session, store.EventFilter{From: result.Seq, To: result.Seq + horizon,
		Kinds: []event.Kind{event.KindToolCall}, Class: event.ToolWait})
	if err != nil {
		return commandOutcome{}, err
	}
	ended := commandOutcome{printed: printed, running: true}
	err = r.eachPair(ctx, polls, func(poll, answer store.Event) error {
		if !ended.running || answer.Seq == 0 || !slices.Contains(strings.Fields(poll.Summary), id) {
			return nil
		}
		body, err := r.archive.Events.Body(ctx, answer)
		ended.printed += "\n" + safetext.Block(body.Text)
		ended.running = backgroundID(body.Text) != "" || strings.Contains(body.Text, "<status>running</status>")
		return err
	})
	return ended, err
}
