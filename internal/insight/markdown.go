package insight

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"reins/internal/human"
	"reins/internal/safetext"
)

// Markdown writes the digest as a page, with times in zone and the latest limit lines of each list;
// zero is all. Whatever comes from a log is in a code span, so it is never markup.
func (d Digest) Markdown(zone *time.Location, limit int) string {
	const layout = "2006-01-02 15:04"
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n\n", safetext.CodeSpan(cmp.Or(d.Title, d.Session)))
	fmt.Fprintf(&page, "- Session %s of %s", safetext.CodeSpan(d.Session), safetext.CodeSpan(string(d.Agent)))
	if d.Host != nil {
		fmt.Fprintf(&page, " on %s", safetext.CodeSpan(string(*d.Host)))
	}
	if d.Cwd != "" {
		fmt.Fprintf(&page, " in %s", safetext.CodeSpan(d.Cwd))
	}
	if d.First != nil {
		fmt.Fprintf(&page, "\n- From %s (%s) to %s (%s)", d.place(*d.First), d.First.Time.In(zone).Format(layout),
			d.place(*d.Last), d.Last.Time.In(zone).Format(layout+" MST"))
	}
	fmt.Fprintf(&page, "\n- %s\n", d.Headline())
	for _, section := range d.Sections() {
		fmt.Fprintf(&page, "\n## %s\n\n", strings.TrimSuffix(section.Title+": "+section.Summary, ": "))
		if earlier := len(section.Lines) - limit; limit > 0 && earlier > 0 && section.Title != VerdictTitle {
			fmt.Fprintf(&page, "- … %d earlier\n", earlier)
			section.Lines = section.Lines[earlier:]
		}
		for _, line := range section.Lines {
			page.WriteString("-")
			for _, part := range []string{d.place(line.Ref), line.Time.In(zone).Format("Jan 2 15:04"), line.Label, safetext.CodeSpan(line.Text)} {
				if part != "" {
					page.WriteString(" " + part)
				}
			}
			if line.Detail != "" {
				page.WriteString(" → " + safetext.CodeSpan(line.Detail))
			}
			page.WriteString("\n")
		}
	}
	return page.String()
}

// place gives an event's number, after its session's id if that is not the digest's own.
func (d Digest) place(ref Ref) string {
	if ref.Session == d.Session {
		return fmt.Sprintf("#%d", ref.Seq)
	}
	return fmt.Sprintf("%s #%d", safetext.CodeSpan(human.ShortID(ref.Session)), ref.Seq)
}
