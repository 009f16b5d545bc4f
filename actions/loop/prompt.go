package loop

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reins/actions"
	"reins/internal/event"
)

// prompt is what the agent of a step that is about to start is told.
func (r Run) prompt(step Step, orders []actions.Order) string {
	var said []string
	for _, order := range orders {
		switch {
		case order.Request.Handoff != "":
			said = append(said, "Read the handoff "+order.Request.Handoff+" first.")
		case !step.Resumed && slices.ContainsFunc(r.Pins, func(p Pin) bool { return p.Text == order.Text }):
		case order.Verb != event.VerbRestart && strings.TrimSpace(order.Text) != "":
			said = append(said, order.Text)
		}
	}
	var parts []string
	switch {
	case step.HandsOff:
		parts = []string{fmt.Sprintf("Your context is about to be reset. Write in %s what is done, what is in progress and what comes next, "+
			"for a successor who will know nothing of this conversation. Commit what works, then end your turn and start nothing new.",
			r.Spec.name(r.Spec.progressFile()))}
	case step.Resumed:
		parts = []string{"You were cut short, and a command that was running may not have finished. Carry on with this iteration."}
	case step.Role == RoleEvaluate:
		return paragraphs(r.evaluatorPrompt(step))
	default:
		parts = r.workPrompt(step)
	}
	return paragraphs(append(parts, section("From the operator", bullets(said))))
}

func (r Run) workPrompt(step Step) []string {
	method := r.method()
	if step.Role == RoleInit {
		method = r.setUp()
	}
	return slices.Concat([]string{
		fmt.Sprintf("Iteration %d: %s", step.Iteration, strings.TrimSpace(r.Spec.Task)),
		section("How to work", "You are one of a series of agents that work on the task above, each with a fresh context. "+
			"Nobody is there to answer questions, and only files carry over.\n\n"+method),
		section("Rules", r.rules()),
	}, r.feedback(step), []string{r.pinned()})
}

func (r Run) method() string {
	spec := r.Spec
	progress := spec.name(spec.progressFile())
	orient, pick := "`git log --oneline -20`, "+progress, "Choose the one most useful next piece of the task, and do only that."
	finish := "Test it as a user would."
	if spec.Features != "" {
		list := spec.name(spec.Features)
		orient += ", " + list
		pick = "Repair anything that is broken. Then choose the most urgent feature in " + list + " that does not pass, and do only that one."
		finish += ` Only when it works, set its "passes" to true.`
	}
	if exists(filepath.Join(spec.Dir, "init.sh")) {
		orient += "; init.sh sets up the environment"
	}
	return fmt.Sprintf("1. Get your bearings from these, where they exist: %s.\n2. %s\n3. %s\n"+
		"4. Add to %s what you did and what should come next, commit your work if this is a git repository, and end your turn.",
		orient, pick, finish, progress)
}

func (r Run) setUp() string {
	spec := r.Spec
	list := spec.name(spec.featureList())
	format := `[{"category": "functional", "description": "…", "steps": ["…"], "passes": false}]`
	if filepath.Base(list) == "prd.json" {
		format = `{"userStories": [{"id": "US-001", "title": "…", "description": "…", "acceptanceCriteria": ["…"], "priority": 1, "passes": false}]}`
	}
	return fmt.Sprintf("You are the first, and only prepare the work. Implement no feature.\n"+
		"1. Write %s: every feature that the task needs, most urgent first, each small enough for one sitting and with the steps that test it. "+
		"All start as failing, and none can be removed or reworded later. The format is %s\n"+
		"2. Write init.sh, which sets up the environment for the agents after you.\n3. Write %s with what they should know.\n"+
		"4. Commit these, after `git init` if there is no repository, and end your turn.", list, format, spec.name(spec.progressFile()))
}

func (r Run) rules() string {
	spec := r.Spec
	rules := []string{"The work is done when `" + spec.Done + "` succeeds. It is run for you after each iteration; saying that you are done ends nothing.",
		"Add tests freely, but do not delete, edit or skip one that exists, and do not change what the check runs."}
	if spec.Features != "" && !spec.Init {
		rules = append(rules, `Every feature must pass too. Remove or reword none: change only "passes".`)
	}
	for _, path := range spec.Protect {
		rules = append(rules, "Do not change "+spec.name(path)+".")
	}
	return bullets(rules)
}

// feedback is what reins found since the last agent that worked.
func (r Run) feedback(step Step) []string {
	review := r.review()
	parts := []string{section("What is missing", review.Lacks)}
	if last := r.last(); last.Iteration == step.Iteration || last.Cut != "" {
		parts = append(parts, section("Unfinished work", "The agent before you was cut short. Look at `git status` for what it left."))
	}
	if check := review.Check; check != nil && !check.Passed() {
		output := "It printed nothing."
		if check.Output != "" {
			output = "Its output:\n\n" + indent(check.Output)
		}
		parts = append(parts, section("The last check "+check.Result(), output))
	}
	parts = append(parts, r.putBack())
	for _, earlier := range slices.Backward(r.Steps) {
		if earlier.Verdict != nil {
			if !earlier.Verdict.Pass {
				parts = append(parts, section(fmt.Sprintf("The evaluator rejected the work after iteration %d", earlier.Iteration), bullets(earlier.Verdict.Objections)))
			}
			break
		}
	}
	return parts
}

// putBack names checkpoints, since the branch's commits lack what the operator had not committed.
func (r Run) putBack() string {
	const mostFlags = 30
	var flags []string
	for _, flag := range r.Flags()[:min(len(r.Flags()), mostFlags)] {
		line := fmt.Sprintf("%s: %.1000s", r.Spec.name(r.Tree.Path(flag.Path)), flag.What)
		if ref := r.lastUnflagged(flag.Path); ref != "" {
			line += fmt.Sprintf(" (the checkpoint %s has the files as they were before)", ref)
		}
		flags = append(flags, line)
	}
	if len(flags) == 0 {
		return ""
	}
	how := "Undo the edits themselves."
	if r.FirstCheckpoint != "" {
		how = "`git restore --source CHECKPOINT -- FILE` puts a file back."
	}
	return section("Put these back first", "The work cannot count as done while these changes stand. "+how+
		" Do not restore from HEAD or another commit, which would erase the operator's uncommitted work.\n\n"+bullets(flags))
}

// evaluatorPrompt shows the verdict's form as text that is not JSON, so that an echo of it is no verdict.
func (r Run) evaluatorPrompt(step Step) []string {
	return []string{
		fmt.Sprintf("Evaluation of iteration %d: %s", step.Iteration, strings.TrimSpace(r.Spec.Evaluator)),
		section("The task that other agents were given", strings.TrimSpace(r.Spec.Task)),
		r.pinned(),
		section("Your verdict", "Their work is in this folder, and `"+r.Spec.Done+"` succeeds. Judge it by what you find, not by their notes, "+
			"and change no file. End your last reply with one JSON object:\n\n"+
			`{"verdict": "pass" or "fail", "objections": ["each thing that must change"]}`),
	}
}

func (r Run) pinned() string {
	var texts []string
	for _, pin := range r.Pins {
		texts = append(texts, pin.Text)
	}
	return section("Standing instructions from the operator", bullets(texts))
}

func section(heading, body string) string {
	if body == "" {
		return ""
	}
	return "## " + heading + "\n" + body
}

func paragraphs(parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

func bullets(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return "- " + strings.Join(texts, "\n- ")
}

// indent keeps a program's output from passing for a part of the prompt.
func indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }
