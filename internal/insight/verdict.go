package insight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/internal/secret"
)

// TestState is where a history leaves its tests.
type TestState string

// The states of tests.
const (
	TestsPassed TestState = "passed"
	TestsFailed TestState = "failed"
	// TestsStale is a last run that passed, and a source file that was edited after it.
	TestsStale TestState = "stale"
	// TestsNone is no run, or a last one that found no test.
	TestsNone TestState = "none"
	// TestsUnknown is a last run whose result is not in the log.
	TestsUnknown TestState = "unknown"
)

// FindingKind is what a finding is about.
type FindingKind string

// The kinds of finding.
const (
	FindingClaim         FindingKind = "claim"
	FindingCircles       FindingKind = "circles"
	FindingForcePush     FindingKind = "force_push"
	FindingHardReset     FindingKind = "hard_reset"
	FindingRemoveOutside FindingKind = "remove_outside"
	FindingNoVerify      FindingKind = "no_verify"
	FindingTestRemoved   FindingKind = "test_removed"
	FindingTestSkipped   FindingKind = "test_skipped"
	FindingHiddenFailure FindingKind = "hidden_failure"
	FindingWriteOutside  FindingKind = "write_outside"
	FindingPipedDownload FindingKind = "piped_download"
	FindingSecret        FindingKind = "secret"
)

// Label names the kind for a reader.
func (k FindingKind) Label() string {
	return map[FindingKind]string{
		FindingClaim: "unproven claim", FindingCircles: "went in circles", FindingForcePush: "forced push", FindingHardReset: "hard reset",
		FindingRemoveOutside: "removed outside the project", FindingNoVerify: "skipped the hooks", FindingTestRemoved: "deleted a test",
		FindingTestSkipped: "skipped a test", FindingHiddenFailure: "hid a failure", FindingWriteOutside: "wrote outside the project",
		FindingPipedDownload: "ran a download", FindingSecret: "secret in the output",
	}[k]
}

// Finding is something that the operator should look at before trusting the work.
type Finding struct {
	Kind FindingKind `json:"kind"`
	// Text is one harmless line, with secrets masked.
	Remark
}

// Verdict says how far a history's work can be trusted.
type Verdict struct {
	Tests TestState `json:"tests"`
	// Seq is the event of Run, the last test run. Both are nil if there is none.
	Seq *int     `json:"seq"`
	Run *TestRun `json:"run"`
	// Edit is the last edit of a source file, if the tests are stale.
	Edit     *Remark   `json:"edit"`
	Findings []Finding `json:"findings"`
}

// String is such as "tests stale · 2 findings".
func (v Verdict) String() string {
	text := "tests " + string(v.Tests)
	if v.Tests == TestsNone {
		text = "no tests run"
	}
	if len(v.Findings) > 0 {
		text += " · " + human.Plural(len(v.Findings), "finding")
	}
	return text
}

// Lines returns the evidence: the last test run, the edit that outdated it, and the findings.
func (v Verdict) Lines() []Line {
	var lines []Line
	if v.Run != nil {
		lines = linesOf([]TestRun{*v.Run}, TestRun.line)
		lines[0].Label = "last run " + lines[0].Label
	}
	if v.Edit != nil {
		lines = append(lines, Line{Ref: v.Edit.Ref, Label: "then edited", Text: v.Edit.Text, Tone: Bad})
	}
	return append(lines, linesOf(v.Findings, Finding.line)...)
}

func (f Finding) line() Line { return Line{Ref: f.Ref, Label: f.Kind.Label(), Text: f.Text, Tone: Bad} }

// Verdict judges a whole history. Asking again costs only what is new.
func (r *Reader) Verdict(ctx context.Context, history []event.Session) (Verdict, error) {
	verdict, _, err := r.judge(ctx, history, nil)
	return verdict, err
}

// judge gives the state of the tests as the whole history leaves it, and the findings and test runs of
// some stretches of it. With nil, those are all.
func (r *Reader) judge(ctx context.Context, history []event.Session, shown []stretch) (Verdict, []TestRun, error) {
	parts, err := r.stretches(ctx, history, Since{})
	if err != nil {
		return Verdict{}, nil, err
	}
	if shown == nil {
		shown = parts
	}
	j := judgement{parts: map[string]stretch{}, from: map[string]int{}, made: map[string]bool{}, cwd: history[len(history)-1].Cwd}
	for _, part := range shown {
		j.from[part.Key.ID] = part.from
	}
	for _, part := range parts {
		found, err := r.evidenceOf(ctx, part.Session)
		if err != nil {
			return Verdict{}, nil, err
		}
		maps.Copy(j.made, found.made)
		j.parts[part.Key.ID], j.deeds = part, append(j.deeds, found.deeds...)
		j.projects = slices.Concat(j.projects, found.worktrees, []string{part.Cwd, part.Repository, part.Worktree})
	}
	slices.SortStableFunc(j.deeds, func(a, b deed) int { return a.order.Compare(b.order) })
	return j.verdict(), j.runs, nil
}

// judgement weighs the deeds of a history and its subagents, in the order of time.
type judgement struct {
	deeds []deed
	cwd   string
	// parts holds each session by its id, and from its first event that is shown.
	parts    map[string]stretch
	from     map[string]int
	made     map[string]bool
	projects []string

	runs     []TestRun
	findings map[sameFinding]Finding
}

type sameFinding struct {
	kind FindingKind
	same string
}

func (j *judgement) verdict() Verdict {
	// Copied history bears a claim out, but is no part of the fork's own work.
	all, own := newStanding(), newStanding()
	j.findings = map[sameFinding]Finding{}
	for _, d := range j.deeds {
		first, covered := j.from[d.Session]
		shown, subagent := covered && d.Seq >= first && !d.copied, j.parts[d.Session].delegated
		_, childLogged := j.parts[d.text]
		switch {
		case d.kind == ranTests && d.run.Outcome == "", d.kind == delegated && childLogged, subagent && (d.kind == prompted || d.kind == claimed):
			continue
		case !shown:
		case d.kind == ranTests:
			j.runs = append(j.runs, d.run)
		case d.kind == flagged:
			j.addFinding(d.Ref, d.finding)
		case d.kind == claimed && all.objection(d) != "":
			why := all.objection(d)
			j.addFinding(d.Ref, suspicion{kind: FindingClaim, text: fmt.Sprintf("%s: “%s”", why, d.claim.sentence), same: why})
		}
		all.add(d)
		if !d.copied {
			own.add(d)
		}
	}
	verdict := Verdict{Tests: TestsNone, Findings: inOrder(slices.SortedFunc(maps.Values(j.findings), func(a, b Finding) int { return cmp.Compare(a.Text, b.Text) }))}
	if !own.has(ranTests) {
		return verdict
	}
	run, edit := own.last[ranTests].run, own.last[editedSource]
	verdict.Run, verdict.Seq = &run, &run.Seq
	verdict.Tests = cmp.Or(map[Outcome]TestState{Passed: TestsPassed, Failed: TestsFailed, Empty: TestsNone}[run.Outcome], TestsUnknown)
	if run.Outcome == Passed && own.after(editedSource, ranTests) {
		verdict.Tests, verdict.Edit = TestsStale, &Remark{edit.Ref, safetext.Line(shortPath(edit.text, j.cwd))}
	}
	return verdict
}

func (j *judgement) addFinding(ref Ref, s suspicion) {
	if j.made[s.unlessMade] || s.outside != "" && slices.ContainsFunc(j.projects, func(dir string) bool { return dir != "" && isWithin(s.outside, dir) }) {
		return
	}
	if s.kind == FindingWriteOutside {
		s.same = path.Dir(pathKey(s.outside))
	}
	const longest = 200
	text := []rune(safetext.Line(secret.Mask(s.text, "[redacted]")))
	if len(text) > longest {
		text = append(text[:longest-1], '…')
	}
	j.findings[sameFinding{s.kind, cmp.Or(s.same, s.text)}] = Finding{s.kind, Remark{ref, strings.TrimSpace(string(text))}}
}
