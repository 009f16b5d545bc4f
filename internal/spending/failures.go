package spending

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"reins/internal/circles"
	"reins/internal/event"
	"reins/internal/safetext"
	"reins/internal/testrun"
	"reins/store"
)

// failure is one error, as often as it came within a turn.
type failure struct {
	first store.Event
	what  string
	// readBy are the model calls that read it.
	readBy []int
}

// findRepeatedFailures charges each call that read an error which the model had already read in that turn.
func (a *audit) findRepeatedFailures(ctx context.Context) error {
	reruns, err := a.reruns(ctx)
	if err != nil {
		return err
	}
	var all []*failure
	inTurn := map[string]*failure{}
	for _, e := range a.events {
		if e.Kind == event.KindPrompt {
			clear(inTurn)
		}
		if !e.Error && !reruns[e.Pair] || e.Tag == event.TagDenied || e.Tag == event.TagSkipped || e.Class == event.ToolWait {
			continue
		}
		what, name, err := a.nameFailure(ctx, e)
		if err != nil {
			return err
		}
		if name == "" {
			continue
		}
		if inTurn[name] == nil {
			inTurn[name] = &failure{first: e, what: what}
			all = append(all, inTurn[name])
		}
		if f, i := inTurn[name], a.callAfter(e); i < len(a.calls) && !slices.Contains(f.readBy, i) {
			f.readBy = append(f.readBy, i)
		}
	}
	for _, f := range all {
		var usd float64
		for _, i := range f.readBy[min(1, len(f.readBy)):] {
			usd = plus(usd, a.claim(RepeatedFailure, &a.calls[i], event.Tokens{}))
		}
		a.found(RepeatedFailure, f.first, usd, "failed %d times in the same way: %s", len(f.readBy), f.what)
	}
	return nil
}

// reruns returns the shell calls whose command, up to its first pipe, the session ran more than once. A pipe
// may have hidden that they failed, and to read the output of every command would take long.
func (a *audit) reruns(ctx context.Context) (map[int]bool, error) {
	calls, err := a.Events.List(ctx, a.where.Session, store.EventFilter{Own: true, Kinds: []event.Kind{event.KindToolCall}, Class: event.ToolShell})
	reruns, first := map[int]bool{}, map[string]int{}
	for _, c := range calls {
		command := circles.BeforePipe(c.Summary)
		if seq, ran := first[command]; ran {
			reruns[seq], reruns[c.Seq] = true, true
		} else {
			first[command] = c.Seq
		}
	}
	return reruns, err
}

// nameFailure gives two failures one name if they are the same, and none to a result that is no failure.
// A test's or a compiler's is known by its complaints, as a circle is, and any other by its whole text. A text
// as short as "Exit code 1" tells too little, so there the call must be the same too.
func (a *audit) nameFailure(ctx context.Context, result store.Event) (what, name string, _ error) {
	const telling = 30
	body, err := a.Events.Body(ctx, result)
	if err != nil {
		return "", "", err
	}
	printed, shown := safetext.Block(body.Text), result.Summary
	var complaints circles.Complaints
	if result.Class == event.ToolShell {
		var first string
		// The vague lines of a mere exit status may be no more than a banner, so they are not asked for.
		first, complaints = circles.Read("", printed, false, testrun.Read(printed))
		shown = cmp.Or(first, shown)
	}
	text := strings.Join(complaints, "\n")
	if text == "" && !result.Error {
		return "", "", nil
	}
	if text == "" {
		text = circles.Steady(printed)
	}
	if len(text) >= telling {
		return result.Tool + ": " + shown, result.Tool + "\n" + text, nil
	}
	what, err = a.describe(ctx, result)
	return what, circles.BeforePipe(what) + "\n" + text, err
}
