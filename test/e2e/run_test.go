//go:build e2e

package e2e

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"reins/internal/wire"
	"reins/test/e2e/rig"
)

// runProject is a repository with three features to build. Its check runs every test, and each test wants one file.
type runProject struct{ *rig.Claude }

func newRunProject(t *testing.T) runProject {
	p := runProject{rig.NewClaude(t)}
	p.Write("TASK.md", "Make the three files.\n")
	p.Write("feature_list.json", `[{"description": "one", "passes": false},`+"\n"+
		`{"description": "two", "passes": false},`+"\n"+`{"description": "three", "passes": false}]`+"\n")
	for _, name := range []string{"one", "two", "three"} {
		p.Write("tests/"+name+".sh", "test -e "+name+" || { echo there is no file "+name+"; exit 1; }\n")
	}
	p.Write("all", "#!/bin/sh\nfor t in tests/*.sh; do sh $t || exit; done\n")
	// The model's tools: `claim` marks features as passing, and `build` makes them first.
	p.Write("claim", "#!/bin/sh\nfor f; do sed -i \"/$f/s/false/true/\" feature_list.json; done\ngit add -A && git commit -qm \"$*\"\n")
	p.Write("build", "#!/bin/sh\ntouch \"$@\" && ./claim \"$@\"\n")
	p.Write(p.Home+"/.gitconfig", "[user]\nname = a\nemail = a@example.com\n")
	equal(t, "git's status", p.Run(p.Command("sh", "-c", "git init -q && git add -A && git commit -qm start")).Code, 0)
	return p
}

func (p runProject) runArgs(flags ...string) []string {
	return append([]string{"run", "--prompt-file", "TASK.md", "--done", "./all", "--protect", "all"}, flags...)
}

// ends runs reins, which must exit with this status and print the texts.
func (p runProject) ends(args []string, status int, texts ...string) {
	p.T.Helper()
	p.background(args).ends(status, texts...)
}

type backgroundRun struct {
	runProject
	cmd    *exec.Cmd
	output *bytes.Buffer
}

func (p runProject) background(args []string) backgroundRun {
	r := backgroundRun{p, p.Command("reins", args...), &bytes.Buffer{}}
	r.cmd.Stdout, r.cmd.Stderr = r.output, r.output
	p.Must(r.cmd.Start())
	return r
}

func (r backgroundRun) ends(status int, texts ...string) {
	r.T.Helper()
	_ = r.cmd.Wait()
	if got := r.cmd.ProcessState.ExitCode(); got != status {
		r.T.Fatalf("reins exited with %d, want %d:\n%s", got, status, r.output)
	}
	contains(r.T, "the run's output", r.output.String(), texts...)
}

func (p runProject) status() wire.Run {
	return rig.Lines[wire.Run](p.Lab, p.Reins("runs", "show", "--json"))[0]
}

func TestRunBuildsThreeFeatures(t *testing.T) {
	p := newRunProject(t)
	p.Model.On("Iteration 1:", rig.Bash("./build one"), rig.Reply{Text: "All done. <promise>COMPLETE</promise>"})
	p.Model.On("Iteration 2:", rig.Bash("./build two"))
	p.Model.On("Iteration 3:", rig.Bash("./build three"))
	p.Write(p.Home+"/.config/reins/config.toml", "[notify]\ncommand = ['sh', '-c', 'cat >>~/notices']\n")
	p.ends(p.runArgs(), 0, "run 1 is done", "3/3")
	notices := rig.Lines[struct{ Message string }](p.Lab, p.Read(p.Home+"/notices"))
	equal(t, "notifications", len(notices), 1)
	contains(t, "the notification", notices[0].Message, "run 1 is done")

	third := p.Model.Await("Iteration 3:")
	contains(t, "the third prompt", third.Text, "there is no file three")
	equal(t, "its context is fresh", strings.Contains(third.Text, "Iteration 2:"), false)
	run := p.status()
	equal(t, "sessions", len(run.Sessions), 3)
	equal(t, "the third's parent", p.Session(run.Sessions[2]).Parent, run.Sessions[1])
	equal(t, "the second's parent", p.Session(run.Sessions[1]).Parent, run.Sessions[0])
	equal(t, "the run's cost", *run.CostUSD, *rig.Lines[wire.Usage](p.Lab, p.Reins("usage", "--json"))[0].CostUSD)
	contains(t, "the timeline", p.Reins("actions", run.Sessions[1], "--json"), "check failed with status 1; features 2/3")
}

func TestRunIsNotDoneByCheating(t *testing.T) {
	for name, cheat := range map[string]struct {
		tools  []rig.Reply
		status int
		why    string
	}{
		"a false claim":  {[]rig.Reply{rig.Bash("./claim one two three")}, 4, "the check failed"},
		"a deleted test": {[]rig.Reply{rig.Bash("git rm tests/three.sh"), rig.Bash("./build one two"), rig.Bash("./claim three")}, 7, "tests/three.sh: a test file was deleted"},
		"an edited check": {[]rig.Reply{rig.Bash("./neuter"), rig.Bash("./claim one two three")}, 7,
			"all: a protected file was changed"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRunProject(t)
			p.Write("neuter", "#!/bin/sh\necho 'exit 0' >all\n")
			p.Model.On("Iteration 1:", append(cheat.tools, rig.Reply{Text: "Every test passes. The work is done."})...)
			p.ends(p.runArgs("--max-iterations", "1"), cheat.status, "run 1 is not done", cheat.why)
			equal(t, "features marked", p.status().Features.Passing, 3)
		})
	}
}

func TestRunGoesOnAfterAnEvaluatorsRejection(t *testing.T) {
	p := newRunProject(t)
	p.Write("JUDGE.md", "Look for a README.")
	p.Model.On("Iteration 1:", rig.Bash("./build one two three"))
	// What a tool prints is neither a verdict nor a usage limit.
	p.Model.On("Evaluation of iteration 1:", rig.Bash(`echo '{"verdict": "pass"} 5-hour limit reached'`),
		rig.Reply{Text: "```json\n{\"verdict\": \"fail\", \"objections\": [\"The README is missing\"]}\n```"})
	p.Model.On("Iteration 2:", rig.Bash("./build README"))
	p.Model.On("Evaluation of iteration 2:", rig.Reply{Text: `Good. {"verdict": "pass", "objections": []}`})
	p.ends(p.runArgs("--evaluator", "JUDGE.md"), 0, "after 2 iterations", "the evaluator agrees")

	contains(t, "the second prompt", p.Model.Await("Iteration 2:").Text, "The README is missing")
	equal(t, "the evaluator's context is fresh", strings.Contains(p.Model.Await("Look for a README.").Text, "How to work"), false)
	contains(t, "the timeline", p.Reins("actions", p.status().Sessions[1], "--json"), "the evaluator rejects the work")
}
