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
	// background says that it went on after its result, so that later events may tell more.
	running, background bool
	// exited says that failed is its exit status.
	exited, failed bool
}

var backgroundNotice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:Process running with session ID|Command running in background with ID:|` +
		`<command started in (?:detached )?background with shellId:|<command with shellId:|` +
		`Command still running \(session|Command .*moved to the background.*?ID:) ([\w-]+)`)
})

var exitNotice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^Process exited with code |^<exit_code>|^<exited with exit code |^<summary>Background command .*exit code )(\d+)`)
})

// backgroundHorizon is for how many events a command in the background is followed.
const backgroundHorizon = 400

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
	if result.Seq == 0 {
		return commandOutcome{running: true}, nil
	}
	body, err := r.archive.Events.Body(ctx, result)
	printed := safetext.Block(body.Text)
	id := backgroundID(printed)
	if err != nil || id == "" {
		return commandOutcome{printed: printed, exited: true, failed: result.Error}, err
	}
	later, err := r.archive.Events.List(ctx, result.Session, store.EventFilter{From: result.Seq, To: result.Seq + backgroundHorizon,
		Kinds: []event.Kind{event.KindToolCall, event.KindSystem}})
	if err != nil {
		return commandOutcome{}, err
	}
	later = slices.DeleteFunc(later, func(e store.Event) bool {
		polls := e.Class == event.ToolWait && slices.Contains(strings.Fields(e.Summary), id)
		return !polls && !containsAny(e.Summary, id+".output", "<task-id>"+id+"<")
	})
	ended := commandOutcome{printed: printed, running: true, background: true}
	err = r.eachPair(ctx, later, func(e, answer store.Event) error {
		if e.Kind == event.KindSystem {
			answer = e
		} else if answer.Seq == 0 {
			return nil
		}
		body, err := r.archive.Events.Body(ctx, answer)
		ended.printed += "\n" + safetext.Block(body.Text)
		ended.running = ended.running && (backgroundID(body.Text) != "" || strings.Contains(body.Text, "<status>running</status>"))
		if match := exitNotice().FindStringSubmatch(body.Text); match != nil {
			ended.running, ended.exited, ended.failed = false, true, match[1] != "0"
		}
		return err
	})
	return ended, err
}
