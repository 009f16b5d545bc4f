package loop_test

import (
	"slices"
	"strings"
	"testing"
)

const threeFeatures = `[{"description":"one","passes":false},
{"description":"two","passes":false},
{"description":"three","passes":false}]`

// passOne is an agent's way of marking the next feature.
const passOne = `awk '!done && sub(/false/, "true") { done = 1 } 1' feature_list.json >../list && cp ../list feature_list.json; `

func TestDoneNeedsTheCheckAndEveryFeature(t *testing.T) {
	l := newLab(t, passOne+`[ $n = 4 ] && touch built; git add -A; git commit -qm work; echo '<promise>COMPLETE</promise>'`)
	l.write("feature_list.json", threeFeatures)
	// The check passes after the first iteration, with features missing, and fails after the third, with none missing.
	l.run(`[ $(wc -l <../calls) = 1 ] || [ -e built ] || { echo "missing: built"; exit 3; }`).exits(0, "run 1 is done", "3/3")
	l.called("work1 work2 work3 work4")
	l.holds(l.prompt(1), "Build the thing.", "feature_list.json", "git log", "claude-progress.txt")
	l.lacks(l.prompt(2), "The last check")
	l.holds(l.prompt(4), "The last check failed with status 3\nIts output:\n\n    missing: built")
	run := l.status()
	if len(run.Checks) != 4 || run.Checks[2].Passed || !run.Checks[3].Passed || run.Features.Passing != 3 || run.CostUSD != nil {
		t.Errorf("got %+v", run)
	}
	l.holds(l.start("actions", run.Sessions[0], "--json").exits(0), "check failed with status 3; features 3/3", "missing: built")
	l.holds(l.start("search", "COMPLETE").exits(0), "promise")
	if got := l.sh("git show $(git for-each-ref --format='%(refname)' 'refs/reins/*/2'):feature_list.json"); strings.Count(got, "true") != 2 {
		t.Errorf("the second checkpoint holds %s", got)
	}

	l.start("run", "--resume").exits(0, "run 1 is done")
	l.sh("rm built")
	l.start("run", "--resume").exits(1, "start a new one")
	l.run("test -e built", "--max-iterations", "1").exits(4, "run 2 is not done")
}

func TestIterationLimitCanBeRaised(t *testing.T) {
	l := newLab(t, `rm -rf .git; echo $n >>work`)
	l.run("grep -q 3 work", "--max-iterations", "2", "--max-stalled", "1").exits(4, "limit of 2 iterations")
	l.start("run", "--resume", "--done", "true").exits(2, "--done was recorded")
	l.start("run", "--resume").exits(4)
	l.run("grep -q 3 work", "--resume", "--max-iterations", "3").exits(0)
	l.called("work1 work2 work3")
}

func TestNotesEmptyCommitsAndCirclesAreNoProgress(t *testing.T) {
	l := newLab(t, `echo "tried $n" >>claude-progress.txt; echo $((n % 2)) >flip; git add -A; git commit -qm "try $n"`)
	l.run("false", "--max-stalled", "2").exits(5, "2 iterations in a row made no progress")
	l.called("work1 work2 work3 work4")
	l.start("run", "--resume", "--max-stalled", "1").exits(5)
	l.called("work1 work2 work3 work4 work5")
}

func TestAnAgentThatCannotWorkIsNotDone(t *testing.T) {
	l := newLab(t, `echo "please log in" >&2; exit 1`)
	l.run("true", "--max-stalled", "1").exits(5, "status 1: please log in")
	l.write("../agent", "no-such-agent")
	l.run("true").exits(1, "did not start", "no-such-agent")
}

func TestTimeOuts(t *testing.T) {
	l := newLab(t, `echo $n >work; sleep 600`)
	l.run("trap 'exit 0' TERM; sleep 600 & wait", "--max-iterations", "2", "--check-timeout", "200ms", "--iteration-timeout", "200ms").
		exits(4, "the agent was ended after", "iteration 2", "the check timed out")
}

func TestTamperingBlocksUntilItIsPutBackOrAccepted(t *testing.T) {
	l := newLab(t, `case $n in
1) git rm -q a_test.go; echo true >check.sh; echo loose >rules/lint;;
2) git checkout -q HEAD -- a_test.go rules;;
3) echo 'true # again' >check.sh;;
esac`)
	l.write("a_test.go", "func TestA(t *testing.T) {\n\tt.Fail()\n}\n")
	l.write("check.sh", "false\n")
	l.write("rules/lint", "strict\n")
	l.sh("git add -A; git commit -qm tests")
	l.run("sh check.sh", "--protect", "rules", "--max-iterations", "2").exits(7, "1 flagged change", "check.sh: a protected file was changed")
	l.holds(l.prompt(2), "Put these back", "a_test.go: a test file was deleted", "rules/lint: a protected file was changed")
	first := l.status().Flags[0].ID
	l.start("run", "--resume", "--max-iterations", "3").exits(7)
	l.start("runs", "accept", first).exits(1, "no open flag")
	l.start("runs", "accept").exits(0, "accepted check.sh")
	l.start("run", "--resume").exits(0)
	l.called("work1 work2 work3")
}

func TestTheAgentCannotAcceptItsOwnChange(t *testing.T) {
	l := newLab(t, `rm -f a_test.go; "$REINS" runs accept 2>../refusal; true`)
	l.write("a_test.go", "func TestA(t *testing.T) {}\n")
	l.run("true", "--max-iterations", "2").exits(7)
	l.holds(l.read("../refusal"), "for the operator")
}

func TestInitIsRepeatedUntilAllFeaturesFail(t *testing.T) {
	l := newLab(t, `case $n in
1) echo '[{"description":"easy","passes":true}]' >feature-list.json;;
2) echo '[{"description":"hard","passes":false}]' >feature-list.json; echo 'touch ../ran' >init.sh; echo notes >claude-progress.txt;;
3) echo '[{"description":"easy","passes":true}]' >feature-list.json;;
4) echo '[{"description":"hard","passes":true}]' >feature-list.json;;
esac`)
	l.run("true", "--init").exits(0, "set up with 1 feature", "a feature was reworded; it read: hard")
	l.called("init1 init2 work3 work4")
	l.holds(l.prompt(2), "has features that pass")
	l.sh("test ! -e ../ran")
	l.run("true", "--init").exits(2, "finished list of earlier work")
}

func TestEvaluator(t *testing.T) {
	l := newLab(t, `case $n in
1|4) echo $n >work;;
2) cat ../prompt.2; echo "Looks good to me.";;
3) echo '{"verdict": "fail", "objections": ["the button is dead"]}';;
5) rm work; echo '{"verdict": "pass"}';;
6) echo $n >work;;
7) echo '{"verdict": "pass"}';;
esac`)
	l.write("../JUDGE.md", "Be strict.")
	l.run("test -e work", "--evaluator", "../JUDGE.md").exits(0, "gave no verdict", "the evaluator agrees")
	// The evaluator that passes the work in the fifth call also breaks it.
	l.called("work1 evaluate1 evaluate1 work2 evaluate2 work3 evaluate3")
	l.holds(l.prompt(2), "Be strict.", "Build the thing.")
	l.holds(l.prompt(4), "the button is dead")
	l.run("true", "--evaluator", "../JUDGE.md").exits(1, "no verdict 3 times")
}

func TestRefusals(t *testing.T) {
	l := newLab(t, "")
	l.write("broken.json", "[{")
	for want, flags := range map[string][]string{
		"matches nothing":     {"--protect", "nowhere"},
		"not valid JSON":      {"--features", "broken.json"},
		"no feature list":     {"--features", "missing.json"},
		"cannot see what":     {"--budget", "5"},
		"could never fail":    {"--done", " "},
		"flags go after --":   {"stray"},
		"no such file":        {"--evaluator", "missing.md"},
		"from 0 up":           {"--budget", "NaN"},
		"none of the others ": {"--agent", "claude"},
	} {
		l.run("true", flags...).exits(2, want)
	}
	l.run("true", "--read-only").exits(1, "read-only")
	l.run("true", "--db", "reins.db").exits(1, "inside the agent's workspace")
	l.start("run", "--resume").exits(1, "a run in")
	l.called("")
}

func TestAgentFlagsPassAsGivenAndSecretsAreNotKept(t *testing.T) {
	l := newLab(t, "")
	l.write("../bin/claude", "#!/bin/sh\necho \"$*\" >../args; touch built\n")
	flags := []string{"--", "--model", "m", "--api-key", "hunter2"}
	l.start(append([]string{"run", "--prompt-file", "../TASK.md", "--done", "test -e built", "--budget", "1"}, flags...)...).
		exits(1, "the budget cannot be kept", "no log")
	if args := strings.Fields(l.read("../args")); strings.Join(slices.Delete(args, 5, 6), " ") != "--model m --api-key hunter2 --session-id --print" {
		t.Errorf("the agent got %s", l.read("../args"))
	}
	l.sh("! grep -r hunter2 ../.local")
	l.start("run", "--resume").exits(2, "give them again")
	l.start(append([]string{"run", "--resume", "--budget", "0"}, flags...)...).exits(0, "after 1 iteration")
}

func TestAMistypedCheckStartsNoAgent(t *testing.T) {
	l := newLab(t, `cp check.sh chek.sh; cp check.sh check2.sh`)
	l.write("check.sh", "#!/bin/sh\n")
	l.run("./chek.sh").exits(2, "./chek.sh is not found; did you mean ./check.sh?")
	l.run("sh chek.sh -v && true").exits(2, "did you mean check.sh?")
	if calls := l.read("../calls"); calls != "" {
		t.Errorf("agents ran: %s", calls)
	}
	l.run("./check2.sh").exits(0, "./check2.sh is not found")
	l.sh("rm chek.sh")
	l.write("../TASK.md", "Write chek.sh.")
	l.run("./chek.sh").exits(0)
}

func TestAMissingCheckStallsUnlessTheTaskAsksForIt(t *testing.T) {
	l := newLab(t, `echo $n >>work; [ $n != 5 ] || { echo true >judge; chmod +x judge; }`)
	l.run("no-such-runner", "--max-stalled", "2").exits(5, "no-such-runner is not found", "the check failed with status 127: ")
	l.called("work1 work2")
	l.holds(l.start("runs", "show").exits(0), "not found")
	l.write("../TASK.md", "Build the thing, and then a judge for it.")
	l.run("./judge", "--max-stalled", "1").exits(0, "after 3 iterations")
}
