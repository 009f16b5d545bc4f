package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/store"
)

// snapshot writes out all that the archive derived, in a form that a person can review.
func (m *machine) snapshot() string {
	ctx := m.t.Context()
	sessions, err := m.archive.Sessions.List(ctx, store.SessionFilter{})
	must(m.t, err)
	var blocks []string
	for _, session := range sessions {
		blocks = append(blocks, m.withoutPaths(describeSession(session)+m.describeEvents(session.Key)))
	}
	slices.Sort(blocks)
	problems, err := m.archive.Health.Problems(ctx)
	must(m.t, err)
	var lines []string
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("%s: %s\n", p.Kind, p.Detail))
	}
	slices.Sort(lines)
	return strings.Join(append(blocks, slices.Compact(lines)...), "\n")
}

// withoutPaths hides where the test happens to run, and ids that are made from it.
func (m *machine) withoutPaths(text string) string {
	for _, path := range m.named {
		text = strings.NewReplacer(decode.Digest(path), "PATH", decode.Digest(filepath.Dir(path)), "PATH").Replace(text)
	}
	return strings.ReplaceAll(text, m.home, "HOME")
}

// line collects the fields that are set.
type line struct{ strings.Builder }

func (l *line) addIf(set bool, format string, values ...any) {
	if set {
		fmt.Fprintf(l, format, values...)
	}
}

func describeSession(s event.Session) string {
	var l line
	l.addIf(true, "== %s %s %q", s.Key.Agent, s.Key.ID, s.Title)
	l.addIf(s.Parent != "", "\n%s of %s", s.Relation, s.Parent)
	l.addIf(s.Address != "", "\naddress %s", s.Address)
	l.addIf(true, "\ncwd=%s model=%s turn=%s context=%d/%d", s.Cwd, s.Model, s.Turn, s.ContextTokens, s.ContextWindow)
	l.addIf(!s.LimitResets.IsZero(), " resets=%s", s.LimitResets.UTC().Format(time.RFC3339))
	l.addIf(!s.ApproxTimes, " started=%s", s.StartedAt.UTC().Format(time.RFC3339))
	l.addIf(true, "\nevents=%d prompts=%d tool_calls=%d tool_errors=%d compactions=%d",
		s.Events, s.Prompts, s.ToolCalls, s.ToolErrors, s.Compactions)
	byModel := map[string]event.Spend{}
	for model, spend := range s.Usage {
		name := strings.TrimSpace(cmp.Or(model.Name, "?") + " " + string(model.Tier))
		if model.USOnly {
			name += " us"
		}
		if model.Unlogged {
			name += " unlogged"
		}
		byModel[name] = byModel[name].Plus(spend)
	}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		spend := byModel[model]
		l.addIf(true, "\nusage %s: calls=%d input=%d output=%d cache_read=%d cache_write=%d", model,
			spend.Calls, spend.Tokens.Input, spend.Tokens.Output, spend.Tokens.CacheRead, spend.Tokens.CacheWrite)
		l.addIf(spend.WebSearches != 0, " web_searches=%d", spend.WebSearches)
		l.addIf(spend.LoggedNanoUSD != 0, " logged=$%.6f", float64(spend.LoggedNanoUSD)/1e9)
	}
	l.addIf(len(s.Todos) > 0, "\ntodos %v", s.Todos)
	return l.String() + "\n"
}

func (m *machine) describeEvents(key event.SessionKey) string {
	ctx := m.t.Context()
	events, err := m.archive.Events.List(ctx, key, store.EventFilter{})
	must(m.t, err)
	window, err := m.archive.Events.Window(ctx, key)
	must(m.t, err)
	var text strings.Builder
	for _, e := range events {
		body, err := m.archive.Events.Body(ctx, e)
		must(m.t, err)
		if !m.wasDecoded(key, body.Text) {
			m.t.Errorf("event %d of %s reads back as %.80q, which was never decoded", e.Seq, key.ID, body.Text)
		}
		text.WriteString(describeEvent(e, window.Of(e)) + describeBody(body) + "\n")
	}
	return text.String()
}

func describeEvent(e store.Event, visibility store.Visibility) string {
	var l line
	l.addIf(true, "%3d ", e.Seq)
	l.addIf(!e.ApproxTime, "%s ", e.Time.UTC().Format("15:04:05.000"))
	l.addIf(true, "%s", e.Kind)
	l.addIf(e.Tag != "", "/%s", e.Tag)
	l.addIf(e.Tool != "", " %s", e.Tool)
	l.addIf(e.Class != "", "(%s)", e.Class)
	l.addIf(e.Pair != 0, " pair=%d", e.Pair)
	l.addIf(e.Child != "", " child=%s", e.Child)
	l.addIf(e.TokensBefore+e.TokensAfter != 0, " %d->%d", e.TokensBefore, e.TokensAfter)
	l.addIf(e.Error, " ERROR")
	l.addIf(e.Copy, " COPY")
	l.addIf(e.Sidechain, " SIDECHAIN")
	l.addIf(visibility == store.Compacted, " COMPACTED")
	l.addIf(visibility == store.Rewound, " REWOUND")
	return l.String()
}

// describeBody cuts long text, and keeps a digest so that the rest is compared too.
func describeBody(body event.Body) string {
	const shown = 80
	var l line
	l.addIf(true, " %.*q", shown, body.Text)
	l.addIf(len([]rune(body.Text)) > shown, "…%.4s", decode.Digest(body.Text))
	l.addIf(body.Subject != "", " subject=%.*q", shown, body.Subject)
	for _, edit := range body.Edits {
		l.addIf(true, "\n      edit %s", edit.Path)
		l.addIf(edit.Patch != "", " patch=%.*q", shown, edit.Patch)
		l.addIf(edit.Patch == "", " %.*q -> %.*q", shown, edit.Old, shown, edit.New)
	}
	l.addIf(len(body.Todos) > 0, "\n      todos %v", body.Todos)
	return l.String()
}
