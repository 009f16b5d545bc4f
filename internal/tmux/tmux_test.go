package tmux

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reins/internal/proc"
	"reins/test/need"
)

func TestMain(m *testing.M) {
	path := os.Getenv("PATH")
	os.Clearenv()
	_ = os.Setenv("PATH", path)
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// open runs a command in a server of the test's own, and waits until its pane shows "ready".
func open(t *testing.T, args ...string) (Pane, proc.ID, string) {
	t.Helper()
	need.Program(t, "tmux")
	dir, err := os.MkdirTemp("/tmp", "tmux") // short, because it holds a socket
	must(t, err)
	t.Setenv("HOME", dir)
	server := Server(filepath.Join(dir, "a,b"))
	t.Cleanup(func() {
		_, _ = server.Run(context.Background(), "kill-server")
		_ = os.RemoveAll(dir)
	})
	pane, err := server.NewSession(t.Context(), "test", dir, args)
	must(t, err)
	root, err := proc.Find(shown(t, pane, "ready").RootPID)
	must(t, err)
	return pane, root.ID, dir
}

func shown(t *testing.T, pane Pane, text string) (screen Screen) {
	t.Helper()
	until(t, "the pane shows "+text, func() bool {
		screen, _ = pane.Read(t.Context())
		return strings.Contains(screen.Text, text)
	})
	return screen
}

func TestPaneOfFindsTheServerWithOrWithoutTheEnvironment(t *testing.T) {
	for _, env := range []string{"A=b", "-i"} {
		pane, process, _ := open(t, "env", env, "/bin/sh", "-c", "echo ready; read line")
		if found, err := PaneOf(t.Context(), process); err != nil || found != pane {
			t.Errorf("env %s: got %v (%v), want %v", env, found, err, pane)
		}
		outsider := exec.Command("sleep", "600")
		outsider.Env = []string{"TMUX=" + string(pane.Server) + ",1,0", "TMUX_PANE=" + pane.ID}
		must(t, outsider.Start())
		info, _ := proc.Find(outsider.Process.Pid)
		if _, err := PaneOf(t.Context(), info.ID); !errors.Is(err, ErrNoPane) {
			t.Errorf("a process that only inherited the variables: got %v", err)
		}
		must(t, outsider.Process.Kill())
		_ = outsider.Wait()
	}
}

func TestEnterIsNotPressedInADialogThatOpensAfterThePaste(t *testing.T) {
	const script = `stty raw -echo; printf ready; head -c 4 >/dev/null; printf ' Proceed?'; head -c 1 >key; printf ' answered'; cat`
	pane, process, dir := open(t, "sh", "-c", script)
	keyboard := Keyboard{Pane: pane, Process: process, Profile: &Profile{Rules: []Rule{
		{Name: "question", View: ViewPermission, Text: `Proceed\?`}, {Name: "box", View: ViewReady, Text: "ready"}}}}

	err := keyboard.Type(t.Context(), "Stop")

	if err == nil || !strings.Contains(err.Error(), `not submitted: its screen shows a permission dialog (rule "question")`) {
		t.Errorf("got %v", err)
	}
	must(t, keyboard.Press(t.Context(), []Key{{Name: "y", Unless: "Proceed"}, {Name: "n", If: "Proceed"}}, ViewPermission))
	shown(t, pane, "answered")
	if key, _ := os.ReadFile(filepath.Join(dir, "key")); string(key) != "n" {
		t.Errorf("the dialog's first key was %q", key)
	}
}

func TestNothingIsTypedBeforeAResumedConversationIsShown(t *testing.T) {
	const script = `stty raw -echo; printf ready; head -c 1 >key; printf ' conversation'; cat`
	pane, process, dir := open(t, "sh", "-c", script)
	fresh := Keyboard{Pane: pane, Process: process, Profile: &Profile{Blank: Rule{Text: `ready\z`}, Rules: []Rule{{View: ViewReady, Text: "ready"}}}}
	resumed := fresh
	resumed.Loading = true

	must(t, fresh.CanType(t.Context()))
	if err := resumed.Type(t.Context(), "Carry on"); err == nil || !strings.Contains(err.Error(), "does not show the conversation yet") {
		t.Errorf("got %v", err)
	}
	must(t, pane.press(t.Context(), "x"))
	shown(t, pane, "conversation")
	must(t, resumed.CanType(t.Context()))
	if key, _ := os.ReadFile(filepath.Join(dir, "key")); string(key) != "x" {
		t.Errorf("the first key was %q", key)
	}
}

func TestStartUsesAShellOnlyAtItsPrompt(t *testing.T) {
	pane, shell, dir := open(t, "env", "PS1=ready", "sh", "-i")
	must(t, pane.paste(t.Context(), "half typed"))
	const odd = "it's $HOME; `x`;"

	must(t, pane.Start(t.Context(), dir, []string{"sh", "-c", `echo "got $0"; read line`, odd}))

	screen := shown(t, pane, "got "+odd)
	if err := pane.Free(t.Context()); !errors.Is(err, ErrBusy) {
		t.Errorf("a pane that runs a script: got %v", err)
	}
	if screen.Reaches(shell) == nil {
		t.Error("keys are said to reach a process in the background")
	}
}

func TestParseScreen(t *testing.T) {
	for styled, want := range map[string]Screen{
		"❯\u00a0\x1b[7mT\x1b[0;2m\x1b[39mry this\x1b[0m\nend  \n\n": {Text: "❯ Try this\nend", Bright: "❯\nend"},
		"❯ \x1b[7md\x1b[0mraft":                                     {Text: "❯ draft", Bright: "❯ draft"},
		"\x1b[38;5;2mgreen \x1b[48;2;2;2;2mon black":                {Text: "green on black", Bright: "green on black"},
		"\x1b]8;;http://m\x1b\\link\x1b]8;;\x1b\\ \x1b[2ma\nb":      {Text: "link a\nb", Bright: "link"},
	} {
		if got := ParseScreen(styled); got.Text != want.Text || got.Bright != want.Bright {
			t.Errorf("%q: got %+v, want %+v", styled, got, want)
		}
	}
}

func TestADraftIsKnownForThePastedText(t *testing.T) {
	const text = "Use the key from the order,\nnot a new one [reins abc234]"
	for draft, want := range map[string]Box{
		"❯ Use the key from the order,\n  not a new one [reins\n  abc234]\n───": BoxHolds,
		"┃  not a new one [reins abc234]              Context\n┃":               BoxHolds,
		"│ > [Pasted Text: 12 lines]     │":                                     BoxHolds,
		"› [Pasted Content 1200 chars]":                                         BoxHolds,
		"❯ Use the key from the order, no":                                      BoxHolds,
		"❯ [Pasted text #1 +30 lines] and mine":                                 BoxMixed,
		"❯ Use the key from the order,\n  not a new one [reins abc234]but":      BoxMixed,
		"❯ Use the other key":                                                   BoxLacks,
	} {
		if got := draftHolds(draft, text); got != want {
			t.Errorf("%q: got %q, want %q", draft, got, want)
		}
	}
}
