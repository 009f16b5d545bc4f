package insight

import (
	"fmt"
	"strings"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
)

// Tone is whether a line is good or bad news. Its words say so too.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Good
	Bad
)

// Line is one item of a digest, ready to show: "Label Text Detail". Each part is one harmless line,
// and may be empty.
type Line struct {
	Ref
	// Label is reins's own words. Text and Detail come from the log or the operator.
	Label, Text, Detail string
	Tone                Tone
}

// Section is one list of a digest, oldest first.
type Section struct {
	Title string
	// Summary counts the lines, such as "9 passed, 3 failed".
	Summary string
	Lines   []Line
}

// VerdictTitle names the section that must not be lost among the others.
const VerdictTitle = "Verdict"

// Sections returns the lists that are not empty, in the order in which to read them.
func (d Digest) Sections() []Section {
	var reply []Remark
	if d.LastReply != nil {
		reply = append(reply, *d.LastReply)
	}
	var sections []Section
	for _, section := range []Section{
		{VerdictTitle, d.Verdict.String(), d.Verdict.Lines()},
		{"Last reply", "", linesOf(reply, Remark.line)},
		{"Prompts", fmt.Sprint(len(d.Prompts)), linesOf(d.Prompts, Remark.line)},
		{"Actions", fmt.Sprint(len(d.Actions)), linesOf(d.Actions, Action.line)},
		{"Notes", fmt.Sprint(len(d.Notes)), linesOf(d.Notes, Note.line)},
		{"Commits", fmt.Sprint(len(d.Commits)), linesOf(d.Commits, Commit.line)},
		{"Test runs", d.testSummary(), linesOf(d.Tests, TestRun.line)},
		{"Files changed", d.fileSummary(), linesOf(d.Files, FileChange.line)},
		{"Errors", d.errorSummary(), linesOf(d.Errors, Failure.line)},
		{"Limits", fmt.Sprint(len(d.Limits)), linesOf(d.Limits, Remark.line)},
		{"Compactions", fmt.Sprint(len(d.Compactions)), linesOf(d.Compactions, Compaction.line)},
	} {
		if len(section.Lines) > 0 {
			sections = append(sections, section)
		}
	}
	return sections
}

// Headline sums the digest up in one line, such as "412 events in 3h12m · $9.81 · 2 commits · tests failed".
func (d Digest) Headline() string {
	if d.First == nil {
		return "no new events"
	}
	parts := []string{human.Plural(d.Events, "event") + " in " + human.Duration(d.Last.Time.Sub(d.First.Time)), d.Cost.String()}
	if len(d.Files) > 0 {
		parts = append(parts, human.Plural(len(d.Files), "file"))
	}
	if len(d.Commits) > 0 {
		parts = append(parts, human.Plural(len(d.Commits), "commit"))
	}
	if len(d.Files) > 0 || len(d.Verdict.Lines()) > 0 {
		parts = append(parts, d.Verdict.String())
	}
	return strings.Join(parts, " · ")
}

func linesOf[T any](items []T, lineOf func(T) Line) []Line {
	lines := make([]Line, len(items))
	for i, item := range items {
		lines[i] = lineOf(item)
		lines[i].Text, lines[i].Detail = safetext.Line(lines[i].Text), safetext.Line(lines[i].Detail)
	}
	return lines
}

func (d Digest) testSummary() string {
	counts := map[Outcome]int{}
	for _, run := range d.Tests {
		counts[run.Outcome]++
	}
	var parts []string
	for _, outcome := range []Outcome{Passed, Failed, Empty, Unfinished, Unknown} {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprint(counts[outcome], " ", outcome))
		}
	}
	return strings.Join(parts, ", ")
}

func (d Digest) fileSummary() string {
	added, removed := 0, 0
	for _, file := range d.Files {
		added, removed = added+file.Added, removed+file.Removed
	}
	return fmt.Sprintf("%d, +%d −%d", len(d.Files), added, removed)
}

func (d Digest) errorSummary() string {
	total := 0
	for _, failure := range d.Errors {
		total += failure.Count
	}
	if total == len(d.Errors) {
		return fmt.Sprint(total)
	}
	return fmt.Sprintf("%d, %d different", total, len(d.Errors))
}

func (r Remark) line() Line { return Line{Ref: r.Ref, Text: r.Text} }

func (c Commit) line() Line { return Line{Ref: c.Ref, Label: c.Hash, Text: c.Subject} }

func (n Note) line() Line {
	if n.Text == "" {
		return Line{Ref: n.Ref, Label: "bookmark"}
	}
	return Line{Ref: n.Ref, Text: n.Text}
}

func (a Action) line() Line {
	line := Line{Ref: a.Ref, Label: string(a.Action), Text: a.Text}
	if a.Origin != event.OriginOperator {
		line.Label += " by " + string(a.Origin)
	}
	if a.Status != event.StatusNoted {
		line.Label += ", " + string(a.Status)
	}
	if a.Status == event.StatusFailed || a.Status == event.StatusUnconfirmed {
		line.Tone = Bad
	}
	return line
}

func (t TestRun) line() Line {
	return Line{t.Ref, string(t.Outcome), t.Command, t.Evidence, map[Outcome]Tone{Passed: Good, Failed: Bad}[t.Outcome]}
}

func (f FileChange) line() Line {
	label := fmt.Sprintf("+%d −%d", f.Added, f.Removed)
	if f.Edits > 1 {
		label = fmt.Sprintf("last of %d edits, in all %s", f.Edits, label)
	}
	return Line{Ref: f.Ref, Label: label, Text: f.Path}
}

func (f Failure) line() Line {
	line := Line{Ref: f.Ref, Text: strings.TrimSpace(f.Tool + " " + f.Call), Detail: f.Text, Tone: Bad}
	if line.Text == "" {
		line.Text, line.Detail = f.Text, ""
	}
	if f.Count > 1 {
		line.Label = fmt.Sprint(f.Count, " times")
	}
	return line
}

func (c Compaction) line() Line {
	line := Line{Ref: c.Ref, Label: "compacted"}
	if c.TokensBefore > 0 {
		line.Label += " " + human.Count(c.TokensBefore)
	}
	if c.TokensAfter > 0 {
		line.Label += " → " + human.Count(c.TokensAfter)
	}
	return line
}
