package export

import (
	"bufio"
	_ "embed"
	"fmt"
	"html"
	"strings"

	"reins/internal/event"
	"reins/internal/safetext"
	"reins/store"
)

//go:embed page.css
var style string

// The page has no script and loads nothing, and its policy would stop either.
const htmlHead = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
%s</style>
</head>
<body>
`

type htmlPage struct {
	out      *bufio.Writer
	sections int
}

func escape(text string) string { return html.EscapeString(safetext.Line(text)) }

func code(text string) string { return "<code>" + escape(text) + "</code>" }

func (h *htmlPage) open(parts []part) {
	_, _ = fmt.Fprintf(h.out, htmlHead, escape(parts[0].title), style)
	if len(parts) == 1 {
		return
	}
	_, _ = h.out.WriteString("<nav><ol>\n")
	for i, p := range parts {
		_, _ = fmt.Fprintf(h.out, "<li><a href=\"#s%d\">%s</a> %s</li>\n", i+1, escape(p.title), escape(string(p.relation)))
	}
	_, _ = h.out.WriteString("</ol></nav>\n")
}

func (h *htmlPage) section(p part) {
	h.sections++
	_, _ = fmt.Fprintf(h.out, "<header id=\"s%d\"><h1>%s</h1><p>%s</p></header>\n", h.sections, escape(p.title), p.about(code))
}

// event folds long text that is not the conversation itself, behind its first line.
func (h *htmlPage) event(e store.Event, text string) error {
	const shortLines, shortBytes, previewRunes = 8, 800, 160
	text = strings.TrimRight(safetext.Block(text), "\n")
	class, state, preview := string(e.Kind), " open", ""
	if e.Error && e.Tag != event.TagDenied {
		class += " failed"
	}
	spoken := e.Kind == event.KindPrompt || e.Kind == event.KindReply
	if lines := strings.Count(text, "\n") + 1; !spoken && (lines > shortLines || len(text) > shortBytes) {
		state, preview = "", escape(fmt.Sprintf("%.*s", previewRunes, text))
	}
	_, err := fmt.Fprintf(h.out, `<details id="s%[1]d-%[2]d" class="%[3]s"%[4]s><summary><a href="#s%[1]d-%[2]d">#%[2]d</a> <b>%[5]s</b> `+
		"<span>%[6]s</span> <time>%[7]s</time></summary><pre>\n%[8]s</pre></details>\n",
		h.sections, e.Seq, class, state, label(e, code), preview, loggedTime(e), html.EscapeString(text))
	return err
}

func (h *htmlPage) close() { _, _ = h.out.WriteString("</body>\n</html>\n") }
