package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/store"
	"reins/tui/history"
	"reins/tui/look"
)

const (
	clockWidth = 6
	labelWidth = 7
	// The most lines of what was said, and of an expanded row's content.
	saidLines, expandedLines = 6, 12
)

// Circumstances are what a row's look depends on besides the row.
type Circumstances struct {
	Visibility store.Visibility
	Expanded   bool
	// Pending is what to say of a call that has no result.
	Pending string
	// Replaced is how many events a compaction took out of view.
	Replaced int
	// Step names the step of a run that a session begins.
	Step string
}

// Row renders a row of the timeline.
func (p Page) Row(row history.Row, c Circumstances) []string {
	clock, margin := p.Dim(row.Time().Local().Format("15:04")), " "
	switch c.Visibility {
	case store.Compacted:
		margin = p.Dim("┊")
	case store.Rewound:
		margin = p.Warn("↶")
	}
	inner := p
	inner.Width, inner.Inline = p.Width-clockWidth, true
	return look.Hang(clock+margin, look.Spaces(clockWidth-1)+margin, inner.labelled(row, c))
}

// Line renders a row in one line, without its time.
func (p Page) Line(row history.Row) string {
	row.Content = nil
	return p.labelled(row, Circumstances{})[0]
}

func (p Page) labelled(row history.Row, c Circumstances) []string {
	switch {
	case row.Start != nil:
		return []string{look.Rule(p.Accent, startLabel(*row.Start, c.Step), p.Width)}
	case row.Is(event.KindCompaction):
		return []string{look.Rule(p.Warn, compactionLabel(*row.Event, c.Replaced), p.Width)}
	}
	label, ink := p.Label(row)
	p.Width -= labelWidth
	lines := p.rowBody(row, c)
	if len(lines) == 0 {
		lines = []string{""}
	}
	return look.Hang(look.Fit(ink(look.Cut(label, labelWidth-1)), labelWidth), look.Spaces(labelWidth), lines)
}

func (p Page) rowBody(row history.Row, c Circumstances) []string {
	switch {
	case row.Entry != nil:
		return p.entryRow(*row.Entry)
	case row.Note != nil:
		return p.first(saidLines, look.Paint(p.Italic, look.Prose(cmp.Or(row.Note.Text, "bookmark"), p.Width)), false)
	case row.Turn != nil:
		return []string{look.Spread(row.Event.Summary, p.turnTally(*row.Event, *row.Turn), p.Width)}
	case row.Is(event.KindToolCall):
		return p.callRow(row, c)
	case row.Content != nil && c.Expanded:
		return p.first(2*expandedLines, p.Content(row, *row.Content), row.Content.Partial)
	case row.Content != nil:
		return p.first(saidLines, withoutBlanks(p.Content(row, *row.Content)), row.Content.Partial)
	}
	ink := p.Dim
	switch e := row.Event; {
	case e.Kind == event.KindPrompt || e.Kind == event.KindReply || e.Kind == event.KindSystem && e.Tag == "" && !e.Error:
		ink = p.Plain
	case e.Kind == event.KindLimit || e.Kind == event.KindInterrupt || e.Tag == event.TagDenied:
		ink = p.Warn
	case e.Error || e.Kind == event.KindError:
		ink = p.Bad
	}
	return []string{ink(look.Cut(row.Event.Summary, p.Width))}
}

func withoutBlanks(lines []string) []string {
	kept := lines[:0]
	for _, line := range lines {
		if line != "" {
			kept = append(kept, line)
		}
	}
	return kept
}

// first keeps at most n lines, the last of which then says that there are more.
func (p Page) first(n int, lines []string, partial bool) []string {
	if len(lines) <= n && !partial {
		return lines
	}
	more := "… more"
	if !partial {
		more = fmt.Sprintf("… %d more lines", len(lines)-n+1)
	}
	return append(lines[:min(len(lines), n-1):min(len(lines), n-1)], p.Dim(more))
}

func (p Page) callRow(row history.Row, c Circumstances) []string {
	e := *row.Event
	subject, outcome := p.Shorten(e.Summary), p.Outcome(e, c.Pending)
	// Agents start most commands by changing to a long path, which would fill the row.
	if move, command, chained := strings.Cut(subject, " && "); chained && e.Class == event.ToolShell && isPlainMove(move) {
		subject = p.Dim("cd… ") + command
	}
	if label, _ := p.Label(row); label == otherTool {
		subject = look.Join(" ", p.Tool(toolName(e.Tool)), subject)
	}
	if (e.Class == event.ToolEdit || e.Class == event.ToolRead) && !strings.Contains(subject, " ") {
		subject = look.CutLeft(subject, p.Width-look.Width(outcome)-1)
	}
	lines := []string{look.Spread(subject, outcome, p.Width)}
	p.Width -= 2
	switch {
	case c.Expanded && row.Content != nil:
		return append(lines, look.Indent(p.Border("│ "), p.first(expandedLines, p.Content(row, *row.Content), row.Content.Partial))...)
	case e.Outcome != nil && e.Outcome.Error:
		said := e.Outcome.Summary
		if row.Content != nil {
			said = cmp.Or(row.Content.Complaint, said)
		}
		if _, why := exitCode(said); why != "" {
			return append(lines, p.Dim("└ "+look.Cut(p.Shorten(why), p.Width)))
		}
	}
	return lines
}

func isPlainMove(command string) bool {
	return strings.HasPrefix(command, "cd ") && !strings.ContainsAny(command, ";|&$`<>")
}

// Outcome says how a call ended and how long it took.
func (p Page) Outcome(e store.Event, pending string) string {
	if e.Outcome == nil {
		return p.Warn(pending)
	}
	var took string
	if d := e.Outcome.Time.Sub(e.Time); d >= 100*time.Millisecond && !e.ApproxTime {
		took = p.Dim(human.Duration(d))
	}
	switch code, _ := exitCode(e.Outcome.Summary); {
	case e.Outcome.Tag == event.TagDenied:
		return p.Warn("⊘ denied")
	case e.Outcome.Error:
		return look.Join(" ", p.Bad("✗ "+cmp.Or(code, "failed")), took)
	case e.Added+e.Removed > 0:
		return p.LineCounts(e.Added, e.Removed)
	case e.Child != "":
		return look.Join(" ", p.Accent("↳"), took, p.Good("✓"))
	}
	return look.Join(" ", took, p.Good("✓"))
}

// LineCounts gives "+12 −4".
func (p Page) LineCounts(added, removed int) string {
	return p.Good(fmt.Sprintf("+%d", added)) + " " + p.Bad(fmt.Sprintf("−%d", removed))
}

// exitCode splits "Exit code 1 no such file" into "exit 1" and the rest.
func exitCode(summary string) (code, rest string) {
	after, found := strings.CutPrefix(summary, "Exit code ")
	rest = strings.TrimLeft(after, "0123456789")
	if !found || rest == after {
		return "", strings.NewReplacer("<tool_use_error>", "", "</tool_use_error>", "").Replace(summary)
	}
	return "exit " + after[:len(after)-len(rest)], strings.TrimSpace(rest)
}

func (p Page) turnTally(prompt store.Event, turn store.Tally) string {
	var calls, errors string
	if turn.ToolCalls > 0 {
		calls = p.Dim(human.Plural(turn.ToolCalls, "call"))
	}
	if turn.Errors > 0 {
		errors = p.Bad(fmt.Sprintf("✗%d", turn.Errors))
	}
	return errors + " " + look.Right(calls, 9) + " " + p.Dim(look.Right(human.Duration(turn.End.Sub(prompt.Time)), 6))
}

func (p Page) entryRow(e event.Entry) []string {
	text := e.Text
	if e.Verb != event.VerbSteer && e.Verb != event.VerbNotice {
		text = look.Join(": ", string(e.Verb), safetext.Line(text))
	}
	status := p.Status(e.Status)
	width := p.Width - look.Width(status) - 1
	lines := p.first(saidLines, look.Prose(text, width), false)
	lines[0] = look.Spread(lines[0], status, p.Width)
	why := e.Evidence
	if e.Status != event.StatusDelivered && e.Status != event.StatusNoted {
		why = cmp.Or(e.Reason, why)
	}
	if e.Verb != event.VerbStart { // the operator expects a new pane then, and has a key for it
		why = look.Join("; ", why, e.Attach)
	}
	if why != "" {
		lines = append(lines, look.Hang(p.Dim("└ "), "  ", p.first(3, look.Paint(p.Dim, look.Prose(why, p.Width-2)), false))...)
	}
	return lines
}

// Status gives an action's status with its sign.
func (p Page) Status(status event.Status) string {
	switch status {
	case event.StatusNoted:
		return ""
	case event.StatusDelivered:
		return p.Good("✓ delivered")
	case event.StatusFailed:
		return p.Bad("✗ failed")
	case event.StatusUnconfirmed:
		return p.Warn("? unconfirmed")
	case event.StatusCancelled:
		return p.Dim("– cancelled")
	}
	return p.Warn("… " + string(status))
}

func startLabel(s event.Session, step string) string {
	how := map[event.Relation]string{event.RelationReset: "reset", event.RelationRestart: "restarted"}[s.Relation]
	return cmp.Or(step, how, "continued") + " · fresh context · " + safetext.Line(human.ShortID(s.Key.ID))
}

func compactionLabel(e store.Event, replaced int) string {
	label := "compacted"
	if e.TokensBefore > 0 {
		label += " " + human.Count(e.TokensBefore)
	}
	if e.TokensAfter > 0 {
		label += " → " + human.Count(e.TokensAfter)
	}
	if replaced > 0 {
		label += " · " + human.Plural(replaced, "earlier event") + " out of view"
	}
	return label
}
