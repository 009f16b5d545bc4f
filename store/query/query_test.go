package query

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"reins/internal/event"
)

var now = time.Date(2026, time.March, 14, 15, 0, 0, 0, time.FixedZone("", 2*60*60))

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"src/main_test.go don't":      "src main test go don t ",
		"Café ΣΟΦΌΣ Привет":           "cafe σοφοσ привет ",
		"修复了dbPool连接":                 "修 复 了 dbpool 连 接 ",
		"C++ c# count++ a#b":          "c++ c# count a b ",
		"\x1b[1;31merror\x1b[0m \xff": "error ",
		"⚠️ §k3":                      "k3 ",
		strings.Repeat("ab", 50):      strings.Repeat("ab", 32) + " ",
	} {
		if got := string(AppendWords(nil, text)); got != want {
			t.Errorf("the words of %q are %q, want %q", text, got, want)
		}
	}
}

func TestDistinctForgetsEachText(t *testing.T) {
	var distinct Distinct
	for range 2 {
		if got := string(distinct.Append(nil, "go test Go vet go")); got != "go test vet " {
			t.Errorf("got %q", got)
		}
	}
}

func TestDistinctHasTheWordsOfAppendWords(t *testing.T) {
	pieces := []string{"a", "C", "7", "go", "+", "++", "#", " ", "\n", "é", "—", "修", "\xff", strings.Repeat("x", maxWord/2-1)}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		set := func(words []byte) []string {
			all := slices.DeleteFunc(strings.Fields(string(words)), func(word string) bool { return strings.HasPrefix(word, "§") })
			return slices.Compact(slices.Sorted(slices.Values(all)))
		}
		if got, want := set(new(Distinct).Append(nil, text)), set(AppendWords(nil, text)); !slices.Equal(got, want) {
			t.Errorf("%q has the words %q, want %q", text, got, want)
		}
	})
}

func TestFilters(t *testing.T) {
	q, err := Parse(`kind:reply OR kind:prompt -tool:Bash project:"my shop" is:error since:2h until:2026-03-14 x`, now)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(q.Kinds.Only, []event.Kind{event.KindReply, event.KindPrompt}) || !slices.Equal(q.Tools.Except, []string{"bash"}) ||
		!slices.Equal(q.Projects.Only, []string{"my shop"}) || len(q.Errors.Only) != 1 || len(q.Groups) != 1 {
		t.Errorf("got %+v", q)
	}
	if since, until := q.Since.Format(time.RFC3339), q.Until.Format(time.RFC3339); since != "2026-03-14T13:00:00+02:00" || until != "2026-03-15T00:00:00+02:00" {
		t.Errorf("from %s until %s", since, until)
	}
}

func TestWhatIsNotAFilterIsText(t *testing.T) {
	for _, text := range []string{"kind:banana", "since:then", "is:it", "tool:", "http://x", "session::new", "--force", "->", "OR", `"`, `"kind:reply"`} {
		q, err := Parse(text, now)
		if err != nil || len(q.Groups) != 1 || !q.Matches("see "+text+" here") || q.Matches("other") {
			t.Errorf("%q gave %+v, %v", text, q, err)
		}
	}
}

func TestASlipInAFilterIsUnderstoodOrNamed(t *testing.T) {
	q, _ := Parse("kind:Prompts kind:replies,tool-calls kind:assistant is:errors agent:Claude-Code agent:opencode type:string", now)
	q.resolveAgents([]event.Agent{"claude", "opencode"})
	if !slices.Equal(q.Kinds.Only, []event.Kind{event.KindPrompt, event.KindReply, event.KindToolCall, event.KindReply}) ||
		!slices.Equal(q.Agents.Only, []event.Agent{"claude", "opencode"}) || len(q.Errors.Only) != 1 || q.Warnings != nil {
		t.Errorf("got %+v", q)
	}
	for text, want := range map[string]string{"-kind:banana": "prompt, reply", "is:open": "is error", "since:3M": "6mo", "kind: prompt": "no space",
		"-since:2d": "no minus", "after:monday": "since:monday", "Tool:Bash": "tool:Bash", "type:prompt": "kind:prompt"} {
		if q, _ := Parse(text, now); len(q.Warnings) != 1 || !strings.Contains(q.Warnings[0], want) {
			t.Errorf("%s warns %q, want %q", text, q.Warnings, want)
		}
	}
}

func TestRegexKeepsItsSpacesAndTakesFiltersAtItsEnds(t *testing.T) {
	q, err := ParseRegex(`tool:Bash ^a  b\d since:7d`, now)
	if err != nil || !q.Matches("x\na  b1") || q.Matches("a b1") || len(q.Tools.Only) != 1 || q.Since.IsZero() {
		t.Errorf("got %+v, %v", q, err)
	}
	if _, err := ParseRegex("a(", now); err == nil || !strings.Contains(err.Error(), "`a(`") {
		t.Errorf("got %v", err)
	}
}

func TestALongQueryIsRefused(t *testing.T) {
	if _, err := Parse(strings.Repeat("a", MaxLength+1), now); !errors.Is(err, ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

func TestSnippetShowsTheMatchHarmlessly(t *testing.T) {
	q, _ := Parse("needle*", now)
	snippet := q.Snippet(strings.Repeat("数据 ", 500) + "\x1b]0;x\a\nNeedles " + strings.Repeat("hay ", 500))
	spans := q.Find(snippet)
	if len(spans) != 1 || snippet[spans[0].Start:spans[0].End] != "Needles" || strings.ContainsAny(snippet, "\x1b\a\n\ufffd") ||
		!strings.HasPrefix(snippet, "…") || !strings.HasSuffix(snippet, "…") {
		t.Errorf("got %q with %v", snippet, spans)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`a OR "b c" -d e* kind:reply since:2h 数据 " C++`, "a b c 数据")
	f.Fuzz(func(t *testing.T, input, text string) {
		q, err := Parse(input, now)
		if err != nil {
			t.Skip()
		}
		for _, term := range append(slices.Concat(q.Groups...), q.Excluded...) {
			if strings.ContainsAny(strings.Join(term.Words, ""), "\"*§ \x00") {
				t.Errorf("%q would be syntax to the index", term.Words)
			}
		}
		end := 0
		for _, span := range q.Find(text) {
			if span.Start < end || span.End < span.Start || span.End > len(text) {
				t.Errorf("%v is out of place", span)
			}
			end = span.End
		}
		if snippet := q.Snippet(text); strings.ContainsAny(snippet, "\x1b\n") {
			t.Errorf("the snippet %q is not harmless", snippet)
		}
	})
}
