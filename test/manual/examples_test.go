package manual

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"reins/internal/cli"
	"reins/test/need"
)

// TestMain puts the whole program on the PATH as reins.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"reins": func() { os.Exit(cli.Run(context.Background(), os.Args[1:])) }})
}

// An example is a line of a console block that begins with "$ ", and the output that is shown below it.
type example struct{ command, output string }

func examples(text string) (found []example) {
	for _, block := range blocks(text, "console") {
		for _, part := range strings.Split("\n"+block, "\n$ ")[1:] {
			command, output, _ := strings.Cut(part, "\n")
			found = append(found, example{command, output})
		}
	}
	return found
}

var varying = []struct {
	pattern *regexp.Regexp
	name    string
}{
	{regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f-]{27})?\b`), "ID"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d|\b[A-Z][a-z]{2} \d\d? \d\d:\d\d|\b\d\d:\d\d(:\d\d)?`), "TIME"},
	{regexp.MustCompile(`\b(\d+(\.\d+)?(ms|[smhd]))+\b`), "AGE"},
	{regexp.MustCompile(` +`), " "}, // columns are as wide as what varies in them
	{regexp.MustCompile(`(?m)^ | $`), ""},
}

func steady(text string) string {
	for _, v := range varying {
		text = v.pattern.ReplaceAllString(text, v.name)
	}
	return strings.TrimSpace(text) + "\n"
}

// shows reports whether the output is what a page shows, ids and times aside.
// On the page, "…" stands for a part of a line, or alone for any number of lines.
func shows(shown, output string) bool {
	pattern := regexp.MustCompile(`(?m)^…\n`).ReplaceAllString(regexp.QuoteMeta(steady(shown)), `(?:.*\n)*`)
	return regexp.MustCompile(`\A` + strings.ReplaceAll(pattern, "…", ".*") + `\z`).MatchString(steady(output))
}

// Each page is typed from top to bottom, in a home of its own.
func TestTheExamplesPrintWhatIsShown(t *testing.T) {
	need.Program(t, "git")
	for _, page := range forUsers {
		shown := examples(read(t, page))
		if len(shown) == 0 {
			if page == "README.md" || page == "docs/tutorial.md" {
				t.Errorf("%s has no console block", page)
			}
			continue
		}
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			shell := []string{"sh"}
			if strings.Contains(read(t, page), "reins demo shell") {
				shell = []string{"reins", "demo", "shell", "--fast"}
			}
			for i, output := range typeInto(t, shell, shown) {
				if !shows(shown[i].output, output) {
					t.Errorf("$ %s\nprints\n%s\nbut the page shows\n%s", shown[i].command, output, shown[i].output)
				}
			}
		})
	}
}

// typeInto returns what each example prints in a shell.
func typeInto(t *testing.T, program []string, examples []example) []string {
	const next = "--next example--\n"
	var script strings.Builder
	for _, example := range examples {
		script.WriteString("echo " + next + "{ " + example.command + "\n} </dev/null 2>&1\n")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	home := t.TempDir()
	shell := exec.CommandContext(ctx, program[0], program[1:]...)
	shell.Env = []string{"HOME=" + home, "TMPDIR=" + home, "TMUX_TMPDIR=" + home, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/sh", "TZ=UTC", "GORACE=atexit_sleep_ms=0"}
	shell.Dir, shell.Stdin, shell.WaitDelay = home, strings.NewReader(script.String()+"exit 0\n"), time.Second
	output, err := shell.CombinedOutput()
	outputs := strings.Split(string(output), next)[1:]
	if err != nil || len(outputs) != len(examples) {
		t.Fatalf("%d of %d examples ran: %v\n%s", len(outputs), len(examples), err, output)
	}
	return outputs
}

func TestOnlyIDsTimesAndElisionsMayDiffer(t *testing.T) {
	const shown = "steer 3f2a9c1e: delivered at 10:00 in 3s (…)\n…\n#4  costs $0.24\n"
	for output, want := range map[string]bool{
		"steer 0badcafe: delivered at 23:59 in 1m2s (demo)\none\ntwo\n#4 costs $0.24\n": true,
		"steer 0badcafe: queued at 23:59 in 3s (demo)\n#4 costs $0.24\n":                false,
		"steer 0badcafe: delivered at 23:59 in 3s (demo)\n#4 costs $0.25\n":             false,
		"steer 0badcafe: delivered at 23:59 in 3s (demo)\n#4 costs $0.24\nan error\n":   false,
	} {
		if shows(shown, output) != want {
			t.Errorf("%q: want %t", output, want)
		}
	}
}
