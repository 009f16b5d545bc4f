package cli

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/actions/loop"
	"reins/internal/app"
)

// runFlags are the flags of `reins run`.
type runFlags struct {
	*cli
	given                                   loop.Spec
	promptFile, evaluatorFile, agent        string
	maxIterations, maxStalled, checkpointAt count
	resume, detach                          bool
	changed                                 func(flag string) bool
}

func (f *runFlags) define(command *cobra.Command) {
	flags := command.Flags()
	f.changed, flags.SortFlags = flags.Changed, false
	f.maxIterations, f.maxStalled, f.checkpointAt = 50, 3, 1
	flags.StringVar(&f.promptFile, "prompt-file", "", "the `FILE` with the task; - is stdin")
	flags.StringVar(&f.given.Done, "done", "", "the shell `COMMAND` that must succeed")
	flags.StringVar(&f.given.Features, "features", "", "the feature list `FILE`; '' for none (default: feature_list.json, feature-list.json or prd.json, if there is one)")
	flags.BoolVar(&f.given.Init, "init", false, "have the first iteration write the feature list, init.sh and the progress file")
	flags.StringArrayVar(&f.given.Protect, "protect", nil, "a file, folder or pattern `PATH` that must not change; may be repeated")
	flags.StringVar(&f.evaluatorFile, "evaluator", "", "the prompt `FILE` of a separate agent that must also pass the work")
	flags.StringVar(&f.agent, "agent", "claude", "the `AGENT` to start")
	flags.StringVar(&f.given.Command, "agent-command", "", "a shell `COMMAND` to run as the agent, with the prompt on stdin")
	flags.Var(&f.maxIterations, "max-iterations", "stop after so many iterations; 0 is no limit")
	flags.Var(&f.maxStalled, "max-stalled", "stop after so many iterations in a row without progress; 0 is no limit")
	flags.Float64Var(&f.given.Budget, "budget", 0, "stop at so many `USD`; 0 is no limit")
	flags.DurationVar(&f.given.CheckTimeout, "check-timeout", 10*time.Minute, "fail a check that takes longer; 0 is no limit")
	flags.DurationVar(&f.given.IterationTimeout, "iteration-timeout", 0, "end an agent that takes longer; 0 is no limit")
	flags.Var(&f.checkpointAt, "checkpoint-every", "keep the files as a git ref every so many iterations; 0 is never")
	flags.BoolVar(&f.resume, "resume", false, "carry on this working tree's latest run; its limits and the agent's flags may be given anew")
	flags.BoolVar(&f.detach, "detach", false, "go on in the background, past the end of this terminal")
	command.MarkFlagsMutuallyExclusive("agent", "agent-command")
}

// spec turns the flags into what a run is asked for.
func (f *runFlags) spec(a *app.App, agentFlags []string) (spec loop.Spec, err error) {
	spec = f.given
	spec.MaxIterations, spec.MaxStalled, spec.CheckpointEvery = int(f.maxIterations), int(f.maxStalled), int(f.checkpointAt)
	switch {
	case !f.resume && (f.promptFile == "" || !f.changed("done")):
		return spec, wrongCall("a run needs a task and a check: --prompt-file FILE --done COMMAND")
	case f.changed("agent-command") && strings.TrimSpace(spec.Command) == "":
		return spec, wrongCall("--agent-command is empty")
	case f.changed("evaluator") && f.evaluatorFile == "" || slices.Contains(spec.Protect, ""):
		return spec, wrongCall("--evaluator and --protect each need a path")
	case len(agentFlags) > 0:
		spec.Flags = agentFlags
	}
	spec.Dir, err = filepath.EvalSymlinks(a.Cwd)
	if err != nil {
		return spec, err
	}
	absolute := func(path string) string {
		if inside, err := filepath.Rel(a.Cwd, path); err == nil && filepath.IsLocal(inside) {
			path = inside // the directory may have been reached through a link
		}
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(spec.Dir, path)
	}
	spec.NoFeatures = f.changed("features") && spec.Features == ""
	if spec.Features != "" {
		spec.Features = absolute(spec.Features)
	}
	for i, path := range spec.Protect {
		spec.Protect[i] = absolute(path)
	}
	if spec.Command == "" {
		spec.Agent, err = agentNamed(a.Agents, f.agent)
		if err != nil {
			return spec, err
		}
	}
	spec.Task, err = f.readPrompt("--prompt-file", f.promptFile)
	if err != nil {
		return spec, err
	}
	spec.Evaluator, err = f.readPrompt("--evaluator", f.evaluatorFile)
	return spec, err
}

func (f *runFlags) readPrompt(flag, path string) (string, error) {
	source := f.stdin
	if path == "" {
		return "", nil
	} else if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", wrongCall("%s: %w", flag, err)
		}
		defer file.Close()
		source = file
	}
	text, err := io.ReadAll(io.LimitReader(source, actions.MaxText+1))
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	switch {
	case err != nil:
		return "", wrongCall("%s: %w", flag, err)
	case len(text) > actions.MaxText:
		return "", wrongCall("%s: %s is over %d bytes; write a short prompt that names it", flag, path, actions.MaxText)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return "", wrongCall("%s: %s is not UTF-8 text", flag, path)
	case len(bytes.TrimSpace(text)) == 0:
		return "", wrongCall("%s: %s is empty", flag, path)
	}
	return string(text), nil
}

// amend returns a run's limits with those that are given anew. The rest may be repeated, but not changed.
func (f *runFlags) amend(recorded, given loop.Spec) (loop.Limits, error) {
	for flag, same := range map[string]bool{
		"prompt-file": given.Task == recorded.Task, "done": given.Done == recorded.Done, "evaluator": given.Evaluator == recorded.Evaluator,
		"features": given.Features == recorded.Features, "agent": given.Agent == recorded.Agent, "agent-command": given.Command == recorded.Command,
		"init":    recorded.Init || recorded.Features != "",
		"protect": !slices.ContainsFunc(given.Protect, func(path string) bool { return !slices.Contains(recorded.Protect, path) }),
	} {
		if f.changed(flag) && !same {
			return loop.Limits{}, wrongCall("--%s was recorded when the run began, and cannot change; leave it out, or start a new run", flag)
		}
	}
	limits := recorded.Limits
	for flag, take := range map[string]func(){
		"max-iterations":    func() { limits.MaxIterations = given.MaxIterations },
		"max-stalled":       func() { limits.MaxStalled = given.MaxStalled },
		"budget":            func() { limits.Budget = given.Budget },
		"check-timeout":     func() { limits.CheckTimeout = given.CheckTimeout },
		"iteration-timeout": func() { limits.IterationTimeout = given.IterationTimeout },
		"checkpoint-every":  func() { limits.CheckpointEvery = given.CheckpointEvery },
	} {
		if f.changed(flag) {
			take()
		}
	}
	return limits, nil
}
