package export_test

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/export"
	"reins/internal/session"
	"reins/store"
)

var formats = []export.Format{export.Raw, export.JSONL, export.Markdown, export.HTML}

func exported(t *testing.T, m *Machine, key event.SessionKey, options export.Options) string {
	t.Helper()
	var out strings.Builder
	Must(t, export.Write(t.Context(), archiveOf(m.Store), key, options, &out))
	return out.String()
}

func TestAnExportDependsOnTheLogAlone(t *testing.T) {
	t.Parallel()
	parent, log := NewLog(0), NewLog(1)
	history := slices.Concat(parent.Prompt("Start"), parent.Reply("Started"))
	content := slices.Concat([]byte("{\"type\":\"novel\"}\r\n"), history, []byte("{\"cut\x00\xff\n"), log.Turn(), []byte(`{"half":`))
	alone, crowded := New(t), New(t)
	alone.Append(log, content)
	alone.CatchUp()
	// This one reads it later and in pieces, and has the session that owns its first events.
	crowded.Append(parent, history)
	for piece := range slices.Chunk(content, len(content)/5) {
		crowded.Append(log, piece)
		crowded.CatchUp()
	}
	for _, format := range formats {
		if a, b := exported(t, alone, Key(log), export.Options{Format: format}), exported(t, crowded, Key(log), export.Options{Format: format}); a != b {
			t.Errorf("%s differs:\n%.2000s\n\n%.2000s", format, a, b)
		} else if format == export.Raw && a != string(content) {
			t.Error("raw is not the log")
		}
	}
	if got := exported(t, crowded, Key(log), export.Options{Format: export.Raw, From: 2, To: 3}); got != string(history) {
		t.Errorf("events 2 to 3 are %s", got)
	}
}

func TestLogTextStaysText(t *testing.T) {
	t.Parallel()
	const hostile = "</pre></title><img src=x onerror=\"f()\">``` [link](//x) &amp;\n```\n<script>f()</script>\n# <iframe>"
	m, log := New(t), NewLog(0)
	m.Append(log, log.Prompt(hostile), log.Tool(hostile, map[string]string{"a": "b"}, strings.Repeat(hostile, 20), true), log.Reply("\x1b]0;title\a"))
	m.CatchUp()
	var rendered bytes.Buffer
	Must(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe())).
		Convert([]byte(exported(t, m, Key(log), export.Options{Format: export.Markdown})), &rendered))
	for page, ours := range map[string]string{
		rendered.String(): "h1 h3 p pre code",
		exported(t, m, Key(log), export.Options{Format: export.HTML}): "html head meta title style body header h1 p code details summary a b span time pre",
	} {
		for _, tag := range regexp.MustCompile(`<(\w+)`).FindAllStringSubmatch(page, -1) {
			if !slices.Contains(strings.Fields(ours), tag[1]) {
				t.Errorf("the log made the element %s in:\n%.3000s", tag[1], page)
			}
		}
		if !strings.Contains(html.UnescapeString(page), hostile) || strings.ContainsAny(page, "\x1b\a") {
			t.Errorf("the text is changed, or holds control characters:\n%.3000q", page)
		}
		if loads := regexp.MustCompile(`href="[^#]|url\(|@import`).FindString(page); loads != "" {
			t.Errorf("the page refers to another file: %s", loads)
		}
	}
}

func TestEveryFormatIsRedacted(t *testing.T) {
	t.Parallel()
	m, log := New(t), NewLog(0)
	// The title would end inside the first key, and the first chunk inside the second.
	filler := strings.Repeat("aB3x", 9)
	key := "sk-ant-" + filler
	first := log.Prompt(strings.Repeat("word ", 13) + key)
	second := log.Reply("use " + key)
	gap := bytes.Repeat([]byte("\n"), 512<<10-len(first)-bytes.Index(second, []byte(key))-10)
	m.Append(log, first, gap, second)
	m.CatchUp()
	for _, format := range formats {
		plain, masked := exported(t, m, Key(log), export.Options{Format: format}), exported(t, m, Key(log), export.Options{Format: format, Redact: true})
		if strings.Count(plain, key) != 2 || strings.Contains(masked, filler[:4]) || !strings.Contains(masked, "use [REDACTED]") {
			t.Errorf("%s is masked as %.2000s", format, strings.ReplaceAll(masked, "\n", ""))
		}
	}
}

func archiveOf(s *store.Store) export.Archive {
	return export.Archive{Relatives: session.RelativesIn(s.Sessions), Sessions: s.Sessions, Events: s.Events, Logs: s.Ingest}
}
