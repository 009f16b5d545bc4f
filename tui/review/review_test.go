package review

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"reins/actions"
	"reins/actions/checkpoint"
	"reins/internal/event"
	"reins/internal/worktree"
	"reins/tui/look"
	"reins/tui/ui"
	"reins/tui/uitest"
)

// work is a session of two turns, of which the second changed only the picture.
type work struct{ asked []string }

func (*work) Diff(_ context.Context, _ event.Session, turn int) (checkpoint.Diff, error) {
	file := func(path, patch string) checkpoint.File {
		return checkpoint.File{FileDiff: worktree.FileDiff{Change: worktree.Change{Path: path}, Status: worktree.Modified, Patch: patch, Binary: patch == ""}}
	}
	diff := checkpoint.Diff{Turns: []checkpoint.Turn{{Prompt: "charge once"}, {Prompt: "draw it"}}, Notes: []string{"a note"},
		Files: []checkpoint.File{file("pay.go", "@@ -7,2 +9,2 @@ func pay\n same\n-twice()\n+once(\x1b[2J)\n"), file("logo.png", "")}}
	if turn == 2 {
		diff.Files = diff.Files[1:]
	}
	return diff, nil
}

func (w *work) Origin(_ context.Context, _ checkpoint.Diff, _ checkpoint.File, lines []string) (checkpoint.Origin, error) {
	w.asked = lines
	return checkpoint.Origin{Seq: 12, Sure: true}, nil
}

func (*work) Check(_ context.Context, request actions.Request) (actions.Plan, error) {
	return actions.Plan{Why: "it goes back to turn " + request.To, Details: append(slices.Repeat([]string{"put back logo.png"}, 60), "remove last.txt"), Fingerprint: "seen"}, nil
}

func open(t *testing.T) (*uitest.Shell, *work) {
	w := &work{}
	return uitest.New(t, func(env *ui.Env) ui.Feature { return New(env, w, w) }).Press("D"), w
}

func TestCommentsGoAsOneSteerWithFileAndLine(t *testing.T) {
	s, _ := open(t)
	s.See("whole session", "func pay", "8 - twice()", "10 + once(", "modified, binary", "a note")
	s.Press("j", "j", "j", "c").See("> twice()").Press("why?", "enter", "j", "j", "c", "good", "enter", "tab", "c", "too big", "enter")
	s.Press("esc", "D").See("┃ why?", "3 comments to send").Press("S", "S")
	steers := uitest.Sent[ui.Steer](s)
	if len(steers) != 1 {
		t.Fatalf("got %v", steers)
	}
	for _, want := range []string{"pay.go:8 (removed): why?\n> twice()\n", "pay.go:10: good\n> once(", "logo.png: too big\n\nPlease"} {
		if !strings.Contains(steers[0].Text, want) || strings.Contains(steers[0].Text, "\x1b") {
			t.Errorf("%q lacks %q, or has an escape", steers[0].Text, want)
		}
	}
}

func TestEnterGoesToTheEventThatMadeTheHunk(t *testing.T) {
	s, w := open(t)
	s.Press("enter")
	if visits := uitest.Sent[ui.VisitEvent](s); len(visits) != 1 || visits[0].Seq != 12 || !slices.Contains(w.asked, "-twice()") {
		t.Errorf("visited %v for %q", visits, w.asked)
	}
}

func TestUndoOfATurnShowsFirstAndIsBoundToThat(t *testing.T) {
	s, _ := open(t)
	s.Press("<").See("turn 2 of 2", "draw it", "file 1 of 1").Press("u").See("put back logo.png", "of 63")
	s.Press(slices.Repeat([]string{"down"}, 60)...).See("remove last.txt", "back to turn 2").Press("enter")
	if len(uitest.Sent[ui.Submit](s)) > 0 {
		t.Fatal("enter confirmed it")
	}
	sent := uitest.Sent[ui.Submit](s.Press("y"))
	if len(sent) != 1 || sent[0].Request.Verb != event.VerbUndo || sent[0].Request.To != "2" || sent[0].Request.Shown != "seen" {
		t.Errorf("got %+v", sent)
	}
}

func TestColoursKeepTheText(t *testing.T) {
	const code = `return "if // x" // 1`
	theme := look.NewTheme(termenv.ANSI256, look.Dark)
	got := colour(theme, theme.Plain, "a.go", code)
	if ansi.Strip(got) != code || !strings.Contains(got, theme.Agent("return")) || !strings.Contains(got, theme.Tool(`"if // x"`)) || !strings.Contains(got, theme.Dim("// 1")) {
		t.Errorf("got %q", got)
	}
}
