package insight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
)

// Headline is such as "10 sessions, 3 to look at · $41.20".
func (m Morning) Headline() string {
	sessions, pressing := 0, 0
	for _, project := range m.Projects {
		for _, work := range project.Work {
			sessions++
			if work.Attention != "" {
				pressing++
			}
		}
	}
	if sessions == 0 {
		return "no session has done anything"
	}
	return fmt.Sprintf("%s, %d to look at · %s", human.Plural(sessions, "session"), pressing, m.Cost)
}

// Summary is such as "3 sessions · $9.81".
func (p Project) Summary() string {
	return human.Plural(len(p.Work), "session") + " · " + p.Cost.String()
}

// Outcome says in a word or two how the work stands.
func (w Work) Outcome() (string, Tone) {
	switch {
	case w.Attention != "":
		words := map[Attention]string{AttentionBlocked: "needs you", AttentionLimited: "hit a limit", AttentionFindings: "check"}
		return cmp.Or(words[w.Attention], strings.ReplaceAll(string(w.Attention), "_", " ")), Bad
	case w.State == event.StateWorking:
		return "working", Plain
	}
	return "finished", Good
}

// Facts is such as "on build-1 · tests stale · 5 files +120 −31 · 2 commits · $1.20".
func (w Work) Facts() string {
	var facts []string
	if w.Host != nil {
		facts = append(facts, "on "+string(*w.Host))
	}
	facts = append(facts, w.Verdict.String())
	if len(w.Files) > 0 {
		_, lines, _ := strings.Cut(w.fileSummary(), ", ")
		facts = append(facts, human.Plural(len(w.Files), "file")+" "+lines)
	}
	if len(w.Commits) > 0 {
		facts = append(facts, human.Plural(len(w.Commits), "commit"))
	}
	return strings.Join(append(facts, w.Cost.String()), " · ")
}

// Lines returns the few events to read: how it ended, then the evidence against it, one finding of a kind.
func (w Work) Lines() []Line {
	const most = 3
	var lines []Line
	switch {
	case w.Ask != "" && w.Last != nil:
		lines = append(lines, Line{Ref: *w.Last, Label: "asks", Text: w.Ask, Tone: Bad})
	case w.Error != nil:
		lines = append(lines, Line{Ref: w.Error.Ref, Label: "ended on", Text: safetext.Line(w.Error.Text), Tone: Bad})
	case w.LastReply != nil:
		plain := strings.NewReplacer("**", "", "`", "", "### ", "", "## ", "").Replace(w.LastReply.Text)
		lines = append(lines, Line{Ref: w.LastReply.Ref, Label: "said", Text: safetext.Line(plain)})
	}
	switch v := w.Verdict; v.Tests {
	case TestsFailed:
		lines = append(lines, Line{Ref: v.Run.Ref, Label: "failed", Text: safetext.Line(cmp.Or(v.Run.Evidence, v.Run.Command)), Tone: Bad})
	case TestsStale:
		lines = append(lines, Line{Ref: v.Edit.Ref, Label: "edited after the tests", Text: v.Edit.Text, Tone: Bad})
	}
	for _, finding := range slices.Backward(w.Verdict.Findings) {
		if !slices.ContainsFunc(lines, func(line Line) bool { return line.Label == finding.Kind.Label() }) {
			lines = append(lines, finding.line())
		}
	}
	return lines[:min(len(lines), most)]
}

// Markdown writes the page for a screen of some width, with the first limit sessions of each project; zero is all.
func (m Morning) Markdown(zone *time.Location, home string, width, limit int) string {
	var page strings.Builder
	// line ends with text from a log, which is cut to fit and is never markup.
	line := func(start, text string) {
		const least = 20
		page.WriteString(start + safetext.CodeSpan(ansi.Truncate(safetext.Line(text), max(width-ansi.StringWidth(start)-2, least), "…")) + "\n")
	}
	if m.Since.IsZero() {
		return "# No session has done anything\n"
	}
	fmt.Fprintf(&page, "# Since %s: %s\n", m.Since.In(zone).Format("2006-01-02 15:04"), m.Headline())
	if m.Guessed {
		page.WriteString("\nThis is your first look, so it covers the last day of activity. See `--since`.\n")
	}
	for _, project := range m.Projects {
		fmt.Fprintf(&page, "\n## %s %s\n\n", safetext.CodeSpan(cmp.Or(human.Path(project.Repository, home), "no folder")), project.Summary())
		for i, work := range project.Work {
			if i == limit && limit > 0 {
				fmt.Fprintf(&page, "- … %d more\n", len(project.Work)-i)
				break
			}
			outcome, _ := work.Outcome()
			line(fmt.Sprintf("- **%s** %s ", outcome, safetext.CodeSpan(human.ShortID(work.Session))), cmp.Or(work.Goal, "untitled"))
			fmt.Fprintf(&page, "  - %s\n", work.Facts())
			for _, evidence := range work.Lines() {
				line(fmt.Sprintf("  - %s %s ", work.place(evidence.Ref), evidence.Label), evidence.Text)
			}
		}
	}
	return page.String()
}
