package live

import (
	"slices"
	"strings"
	"unicode"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
)

// A mark is a run of letters and digits from a session. Nothing else survives wrapping, borders and
// the rendering of Markdown. One that is too short could be part of anything.
const shortestMark, longestMark = 10, 24

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
}

// marksOf returns both ends of each of a session's last words, and the start of its title,
// which an agent may put in the title of its pane.
func marksOf(trace agent.Trace) []string {
	var marks []string
	add := func(mark []rune) {
		if len(mark) >= shortestMark && !slices.Contains(marks, string(mark)) {
			marks = append(marks, string(mark))
		}
	}
	const enough = 400
	head := func(text string) []rune {
		runes := []rune(letters(text[:min(len(text), enough)]))
		return runes[:min(len(runes), longestMark)]
	}
	for _, words := range trace.Words {
		add(head(words))
		tail := []rune(letters(words[max(0, len(words)-enough):]))
		add(tail[max(0, len(tail)-longestMark):])
	}
	if len(marks) > 0 && trace.Session.TitleRank > event.TitleFromPrompt {
		add(head(trace.Session.Title))
	}
	return marks
}

// recognise returns the session that a screen shows. Marks that several sessions have count for
// none, and of several sessions the one lowest on the screen is the current one.
func recognise(screen tmux.Screen, traces []agent.Trace) (best agent.Trace, found bool) {
	marks, owners := make([][]string, len(traces)), map[string]int{}
	for i, trace := range traces {
		marks[i] = marksOf(trace)
		for _, mark := range marks[i] {
			owners[mark]++
		}
	}
	text, lowest := letters(screen.Text+screen.Title), -1
	for i, trace := range traces {
		// Codex can be set to put the start of the id there. In the text it could be any mention.
		if id := trace.Session.Key.ID; len(id) >= longestMark && strings.Contains(screen.Title, id[:longestMark]) {
			return trace, true
		}
		end := -1
		for _, mark := range marks[i] {
			if at := strings.LastIndex(text, mark); at >= 0 && owners[mark] == 1 {
				end = max(end, at+len(mark))
			}
		}
		if end > lowest {
			best, found, lowest = trace, true, end
		} else if end == lowest {
			found = false
		}
	}
	return best, found
}
