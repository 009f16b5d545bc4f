package guard

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
	"sync"
	"time"

	"reins/internal/circles"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/internal/testrun"
	"reins/store"
)

// mostOpen bounds the calls that never get a result. One that is dropped is read again if it does.
const mostOpen = 256

// follower reads one session's events in order, and keeps what the rules need of them.
type follower struct {
	seq   int
	steps []step
	// open holds the calls of this turn that have no result yet, by Seq.
	open    map[int]store.Event
	circles circles.Tracker
}

// read takes the next event, and reports whether it completed a step.
func (f *follower) read(ctx context.Context, events eventReader, e store.Event) (bool, error) {
	next := step{session: e.Session, seq: e.Seq, time: e.Time}
	switch {
	case e.Echo: // a subagent is judged by its own log
		f.seq = e.Seq
		return false, nil
	case e.Kind == event.KindToolCall:
		if f.open == nil || len(f.open) == mostOpen {
			f.open = map[int]store.Event{}
		}
		f.open[e.Seq], f.seq = e, e.Seq
		return false, nil
	case e.Kind == event.KindPrompt && !e.Sidechain:
		next.prompt = true
	case e.Kind == event.KindInterrupt:
		next.prompt = true
		clear(f.open)
	case e.Kind == event.KindError && e.Tag != event.TagRetry:
		next.name, next.call, next.failed = "the model: "+clip(e.Summary), uint64(e.Digest), true
	case e.Kind == event.KindToolResult && e.Pair > 0 && e.Tag != event.TagSkipped && e.Tag != event.TagDenied:
		if err := f.describe(ctx, events, e, &next); err != nil {
			return false, err
		}
	default:
		delete(f.open, e.Pair)
		f.seq = e.Seq
		return false, nil
	}
	if next.prompt {
		f.circles = circles.Tracker{}
	} else if next.edited {
		f.circles.Edited()
	}
	f.steps, f.seq = remember(f.steps, next), e.Seq
	return true, nil
}

func (f *follower) describe(ctx context.Context, events eventReader, result store.Event, s *step) (err error) {
	call, known := f.open[result.Pair]
	// Some agents fill a call in after they first log it.
	if !known || call.Outcome == nil {
		call, err = events.Get(ctx, result.Session, result.Pair)
		if err != nil {
			return err
		}
	}
	s.name, s.failed = strings.TrimSpace(call.Tool+" "+clip(call.Summary)), result.Error
	s.call, s.result = uint64(call.Digest), uint64(result.Digest)
	s.edited = call.Class == event.ToolEdit && !result.Error
	s.waits = call.Class == event.ToolWait || call.Class == event.ToolQuestion
	if call.Class == event.ToolShell {
		// The rest of the input, such as a description, may change while the command does not.
		input, err := events.Body(ctx, call)
		if err != nil {
			return err
		}
		output, err := events.Body(ctx, result)
		if err != nil {
			return err
		}
		s.call, s.result = digest(cmp.Or(input.Subject, input.Text)), digest(withoutTimes(output.Text))
		s.waits = !result.Error && patterns().sleep.MatchString(call.Summary)
		printed := safetext.Block(output.Text)
		s.circle = f.circles.Ran(result.Seq, input.Subject, printed, result.Error, testrun.Read(printed))
	}
	delete(f.open, result.Pair)
	return nil
}

// toolRunning reports whether a call still waits for its result. One from before the turn began,
// at since, was lost in a crash.
func (f *follower) toolRunning(since time.Time) bool {
	for _, call := range f.open {
		if !call.Time.Before(since) {
			return true
		}
	}
	return false
}

var patterns = sync.OnceValue(func() (p struct{ times, sleep *regexp.Regexp }) {
	p.times = regexp.MustCompile(`\d+(?:\.\d+)? ?(?:[mµn]?s|secs?|seconds)\b|\d\d:\d\d:\d\d(?:[.,]\d+)?|0x[0-9a-f]{6,}`)
	p.sleep = regexp.MustCompile(`(?:^|[;&] *)(?:sleep|wait)\b`)
	return p
})

// withoutTimes drops the durations, clock times and addresses that make every run of a command
// differ. Of a long output it keeps the two ends, where errors and totals stand.
func withoutTimes(output string) string {
	const mostLines, mostBytes = 40, 4000
	lines := strings.Split(output, "\n")
	if len(lines) > 2*mostLines {
		lines = append(append(lines[:mostLines:mostLines], fmt.Sprint(len(lines))), lines[len(lines)-mostLines:]...)
	}
	for i, line := range lines {
		if len(line) < mostBytes && strings.ContainsAny(line, "0123456789") {
			lines[i] = patterns().times.ReplaceAllString(line, "")
		}
	}
	return strings.Join(lines, "\n")
}

func digest(text string) uint64 {
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(text)) // a hash takes anything
	return sum.Sum64()
}

func clip(text string) string {
	const most = 60
	if letters := []rune(text); len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return text
}
