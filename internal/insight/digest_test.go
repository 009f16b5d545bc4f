package insight_test

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/insight"
	"reins/internal/loggen"
	"reins/internal/price"
	"reins/internal/session"
	"reins/store"
)

// run is an archive, and the log that is being written.
type run struct {
	*Machine
	*insight.Reader
	t   testing.TB
	log *loggen.Session
}

func newRun(t testing.TB) *run {
	m := New(t)
	return &run{m, insight.New(insight.Archive{Relatives: session.RelativesIn(m.Sessions), Sessions: m.Sessions, Events: m.Events, Journal: m.Journal, Notes: m.Notes, Spending: m.Spending}, price.New(nil)), t, NewLog(1)}
}

func (r *run) add(lines ...[]byte) { r.Append(r.log, lines...) }

func (r *run) bash(command, printed string, failed bool) {
	r.add(r.log.Tool("Bash", map[string]string{"command": command}, printed, failed))
}

// tool logs a call that succeeds, whose input is given as names and values in turn.
func (r *run) tool(name, printed string, input ...string) {
	fields := map[string]string{}
	for i := 0; i < len(input); i += 2 {
		fields[input[i]] = input[i+1]
	}
	r.add(r.log.Tool(name, fields, printed, false))
}

// reset goes on in a successor, and returns the session before it.
func (r *run) reset(seed int) event.SessionKey {
	before := r.log
	r.log = NewLog(seed)
	r.log.Cwd = before.Cwd
	Must(r.t, r.Sessions.Link(r.t.Context(), Key(r.log), before.ID, event.RelationReset))
	return Key(before)
}

func (r *run) history() []event.Session {
	r.CatchUp()
	chain, err := session.RelativesIn(r.Sessions).Chain(r.t.Context(), Key(r.log))
	Must(r.t, err)
	return chain
}

func (r *run) digest(since insight.Since) insight.Digest {
	digest, err := r.Digest(r.t.Context(), r.history(), since)
	Must(r.t, err)
	return digest
}

func lines(d insight.Digest) []string {
	var all []string
	for _, section := range d.Sections() {
		for _, line := range section.Lines {
			all = append(all, strings.Join(strings.Fields(fmt.Sprintf("%s #%d %s %s %s", section.Title, line.Seq, line.Label, line.Text, line.Detail)), " "))
		}
	}
	return all
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDigestOfAChain(t *testing.T) {
	t.Parallel()
	ctx, r := t.Context(), newRun(t)
	long := strings.Repeat("deep folder/", 20) + "b.go"
	r.add(r.log.Prompt("Fix billing"))
	r.tool("Write", "ok", "file_path", r.log.Cwd+"/a.go", "content", "1\n2\n3\n")
	r.add(r.log.Tool("Edit", map[string]string{"file_path": "missed.go", "old_string": "x", "new_string": "y"}, "not found", true))
	r.add(r.log.Compaction("so far"), r.log.Prompt("Use the order's key [reins abcdef]"))
	first := r.reset(2)
	r.tool("Edit", "ok", "file_path", "a.go", "old_string", "2", "new_string", "two")
	r.tool("Write", "ok", "file_path", long, "content", "1\n")
	r.bash("make", "boom", true)
	r.bash("make", "boom", true)
	r.add(r.log.Reply("Done"))
	history := r.history()
	steer := event.Entry{Session: first, Verb: event.VerbSteer, Origin: event.OriginOperator, Text: "Use the order's key",
		Status: event.StatusDelivered, AfterSeq: 7, ProofSeq: 8, CreatedAt: history[0].UpdatedAt}
	_, err := r.Notes.Add(ctx, Key(r.log), 6, "look here")
	Must(t, errors.Join(err, r.Journal.Add(ctx, &steer), r.Journal.Update(ctx, &steer)))

	whole := r.digest(insight.Since{})
	shown := lines(whole)
	wantEqual(t, []string{"Last reply #9 Done", "Prompts #1 Fix billing", "Actions #8 steer, delivered Use the order's key", "Notes #6 look here",
		"Files changed #1 last of 2 edits, in all +4 −1 a.go", "Files changed #3 +1 −0 " + long, "Errors #5 Edit missed.go not found", "Errors #8 2 times Bash make boom"},
		shown[:len(shown)-1])
	wantEqual(t, []int{17, 7, 6, 12_000}, []int{whole.Events, whole.ModelCalls, whole.Compactions[0].Seq, int(whole.Compactions[0].TokensAfter)})

	Must(t, errors.Join(r.Sessions.MarkSeen(ctx, first, 2), r.Sessions.MarkSeen(ctx, Key(r.log), 6)))
	unseen, err := r.Unseen(ctx, history)
	Must(t, err)
	seventh, err := r.Events.Get(ctx, Key(r.log), 7)
	Must(t, err)
	for _, since := range []insight.Since{unseen, {Time: seventh.Time}} {
		later := r.digest(since)
		wantEqual(t, []string{"Last reply #9 Done", "Notes #6 look here", "Errors #8 Bash make boom"}, lines(later))
		wantEqual(t, []int{3, 2}, []int{later.Events, later.ModelCalls})
	}
	if nothing := r.digest(insight.Since{Session: r.log.ID, Seq: 10}); nothing.Headline() != "no new events" || nothing.ModelCalls != 0 {
		t.Errorf("after the last event there is %+v", nothing)
	}
}

func TestSubagentsWorkAndSpendAreCountedIn(t *testing.T) {
	t.Parallel()
	r, child := newRun(t), NewLog(2)
	child.Cwd = r.log.Cwd
	r.add(r.log.Prompt("Delegate"), r.log.Reply("Asked"))
	r.Write(filepath.Join(filepath.Dir(r.log.Path(r.Home)), r.log.ID, "subagents", "agent-a1.jsonl"), child.Prompt("the task"),
		child.Tool("Write", map[string]string{"file_path": "c.go", "content": "x"}, "ok", false))
	digest := r.digest(insight.Since{})
	wantEqual(t, []string{"Last reply #2 Asked", "Prompts #1 Delegate", "Files changed #2 +1 −0 c.go"}, lines(digest))
	if page := digest.Markdown(time.UTC, 0); digest.ModelCalls != 2 || !strings.Contains(page, "- `a1` #2 ") {
		t.Errorf("%d model calls, and:\n%s", digest.ModelCalls, page)
	}
}

func TestLogTextStaysTextInMarkdown(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	for _, text := range []string{"# head\n\n<script>x</script>", "`` ` [a](http://x) ![i](y) www.z.org", "```\n**b** | ~~s~~ \\", "\x1b]0;t\a`"} {
		r.add(r.log.Prompt(text))
		r.bash(text, text, true)
	}
	page := r.digest(insight.Since{}).Markdown(time.UTC, 0)
	var rendered bytes.Buffer
	Must(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(page), &rendered))
	tags := map[string]int{}
	for _, piece := range strings.Split(rendered.String(), "<")[1:] {
		if name, _, _ := strings.Cut(piece, ">"); name[0] != '/' {
			tags[name]++
		}
	}
	wantEqual(t, map[string]int{"h1": 1, "h2": 2, "ul": 3, "li": 11, "code": 16}, tags)
	if strings.ContainsAny(page, "\x1b\a") {
		t.Errorf("the page has control characters: %q", page)
	}
}

func TestMemories(t *testing.T) {
	t.Parallel()
	const memory = "/home/dev/.claude/projects/shop/memory/tests.md"
	r := newRun(t)
	r.tool("Write", "ok", "file_path", memory, "content", "a\nb\n")
	r.tool("Edit", "ok", "file_path", memory, "old_string", "b", "new_string", "c")
	r.tool("Write", "ok", "file_path", "src/memory/cache.go", "content", "code")
	r.tool("Read", "text", "file_path", "CLAUDE.md")
	r.add(r.log.Tool("Write", map[string]string{"file_path": "AGENTS.md", "content": "refused"}, "no", true))
	r.bash("cat CLAUDE.md > /tmp/copy; grep x AGENTS.md", "", false)
	r.reset(2)
	r.tool("Write", "ok", "file_path", memory, "content", "a\nc\nd\n")
	r.bash("cat >> CLAUDE.md <<'EOF'\n- Never retry.\nEOF", "", false)
	r.bash("sed -i s/a/b/ docs/AGENTS.md", "", false)
	r.tool("Write", "ok", "file_path", r.log.Cwd+"/.reins/handoff-1.md", "content", "next")
	r.tool("memory", "ok", "command", "view")
	r.tool("save_memory", "ok", "fact", "likes tabs")
	memories, err := r.Memories(t.Context(), r.history())
	Must(t, err)
	var got []string
	for _, m := range memories {
		got = append(got, fmt.Sprintf("%s %s +%d -%d", m.Kind, m.Path, m.Added, m.Removed))
	}
	wantEqual(t, []string{"memory " + memory + " +2 -0", "memory " + memory + " +1 -1", "memory " + memory + " +1 -0",
		"instructions CLAUDE.md +1 -0", "instructions docs/AGENTS.md +0 -0", "handoff .reins/handoff-1.md +1 -0", "memory save_memory +1 -0"}, got)
	wantEqual(t, []event.Edit{{Path: memory, Old: "a\nc\n", New: "a\nc\nd\n"}}, memories[2].Edits)
}

func TestChart(t *testing.T) {
	t.Parallel()
	ctx, r := t.Context(), newRun(t)
	at := func(hour, minute int) { r.log.Now = time.Date(2026, time.March, 2, hour, minute, 0, 0, time.UTC) }
	at(12, 0)
	r.add(r.log.Prompt("go"))
	at(12, 40)
	r.bash("make", "boom", true)
	r.add(r.log.Compaction("so far"))
	first := r.reset(2)
	at(15, 40)
	r.add(r.log.Reply("done"))
	history := r.history()
	Must(t, r.Journal.Add(ctx, &event.Entry{Session: first, Verb: event.VerbReset, CreatedAt: history[0].UpdatedAt}))

	bars, err := r.Chart(ctx, history, store.PeriodHour, time.FixedZone("India", 19800))
	Must(t, err)
	var got []string
	var cost float64
	for _, b := range bars {
		cost += b.Cost.USD
		got = append(got, fmt.Sprint(b.Start.Format("15:04 #"), b.First.Seq, b.Events, b.ToolErrors, b.Compactions, b.Actions, b.Fill > 0))
	}
	wantEqual(t, []string{"17:00 #1 1 0 0 0 false", "18:00 #2 4 1 1 1 true", "19:00 #0 0 0 0 0 false", "20:00 #0 0 0 0 0 false", "21:00 #1 1 0 0 0 true"}, got)
	wantEqual(t, fmt.Sprintf("%.6f", r.digest(insight.Since{}).Cost.USD), fmt.Sprintf("%.6f", cost))
	wantEqual(t, r.log.ID, bars[4].First.Session)

	counts, err := r.Events.Activity(ctx, first, bars[2].Start, time.Hour, 3)
	Must(t, err)
	wantEqual(t, "▁▃▆", insight.Sparkline(counts))
}

func TestChartSurvivesClockChangesAndWrongTimes(t *testing.T) {
	t.Parallel()
	zone, err := time.LoadLocation("America/New_York")
	Must(t, err)
	r := newRun(t)
	for _, at := range []time.Time{time.Date(2025, time.November, 2, 0, 30, 0, 0, zone), time.Date(2025, time.November, 2, 3, 30, 0, 0, zone),
		time.Date(2035, time.January, 1, 12, 0, 0, 0, zone)} {
		r.log.Now = at
		r.add(r.log.Prompt("tick"))
	}
	for period, want := range map[store.Period]int{store.PeriodHour: 5 + 48 + 1, store.PeriodDay: 1 + 48 + 1} {
		bars, err := r.Chart(t.Context(), r.history(), period, zone)
		if err != nil || len(bars) != want || bars[want-1].Idle == 0 {
			t.Errorf("by %s there are %d bars, want %d: %v", period, len(bars), want, err)
		}
	}
}

// BenchmarkLongSession times each insight on one session of 150 MB.
func BenchmarkLongSession(b *testing.B) {
	ctx, r := b.Context(), newRun(b)
	Must(b, r.log.Fill(r.Home, 150<<20))
	history := r.history()
	for name, compute := range map[string]func() error{
		"digest": func() error { _, err := r.Digest(ctx, history, insight.Since{}); return err },
		"digest of the last hour": func() error {
			_, err := r.Digest(ctx, history, insight.Since{Time: r.log.Now.Add(-time.Hour)})
			return err
		},
		"memories": func() error { _, err := r.Memories(ctx, history); return err },
		"chart":    func() error { _, err := r.Chart(ctx, history, store.PeriodHour, time.UTC); return err },
		"activity": func() error { _, err := r.Events.Activity(ctx, Key(r.log), r.log.Now, 5*time.Minute, 12); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Must(b, compute())
			}
		})
	}
}
