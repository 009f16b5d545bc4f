package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"reins/actions/handover"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/safetext"
	"reins/internal/tmux"
)

// launch is a successor that is known to be able to start.
type launch struct {
	program handover.Program
	// session is its id, if that is known beforehand.
	session string
	// promptOmitted says that its command line lacks the prompt.
	promptOmitted bool
}

func (v *view) dir() string { return cmp.Or(v.seen.Cwd, v.record.Cwd, v.session.Cwd) }

// prepareLaunch works out the successor's command, and fails unless that can start.
func (j *job) prepareLaunch(ctx context.Context, prompt string) (launch, error) {
	if err := replaceable(j.now); err != nil {
		return launch{}, err
	}
	launcher := j.now.agent.Controller.Launcher
	spec := agent.Launch{Invocation: j.now.record.Invocation, Prompt: prompt, NewID: uuid.NewString()}
	if j.entry.Verb == event.VerbResume {
		spec.Resume, spec.NewID = j.entry.Session.ID, ""
	}
	program := handover.Program{Dir: j.now.dir()}
	if origin, err := (agent.Instance{Process: j.Process, FindOrigin: j.now.seen.FindOrigin}).Origin(); err == nil {
		spec.Invocation, program.Env = launcher.Replayable(origin.Args), origin.Env
	}
	spec.Flags = j.now.confine(ctx, spec.Flags, spec.Resume != "")
	spec.Background = j.now.inBackground()
	command, err := launcher.Command(spec)
	if err != nil {
		return launch{}, err
	}
	if hasMasked(spec.Flags) {
		return launch{}, &Impossible{"its flags held a secret, which reins does not keep",
			"start it yourself, with the secret put back: " + tmux.Quote(command.Args)}
	}
	if info, err := os.Stat(program.Dir); err != nil || !info.IsDir() {
		return launch{}, &Impossible{fmt.Sprintf("its directory %q is gone", program.Dir), "make it again"}
	}
	program.Args, program.Unset = command.Args, command.Unset
	if program.Env == nil {
		j.now.record.Environment.restore(j.now.agent.Controller.Inheritance, &program)
	}
	if program.Path = findProgram(program, j.now.record.Executable); program.Path == "" {
		return launch{}, &Impossible{fmt.Sprintf("the program %q cannot be found", command.Args[0]), "install it, or put it on the PATH"}
	}
	return launch{program, command.Session, command.PromptOmitted}, j.probe(ctx, program, command.Probe)
}

// findProgram looks where the agent's own shell did, then where ours would, then at what last ran.
func findProgram(program handover.Program, lastExecutable string) string {
	name := program.Args[0]
	var places []string
	if strings.Contains(name, "/") {
		places = append(places, name)
	}
	for _, dir := range filepath.SplitList(program.Env.Get("PATH") + string(filepath.ListSeparator) + os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && !strings.Contains(name, "/") {
			places = append(places, filepath.Join(dir, name))
		}
	}
	// An agent that renames its process has an interpreter there, which alone would start nothing.
	if strings.Contains(lastExecutable, filepath.Base(name)) {
		places = append(places, lastExecutable)
	}
	for _, place := range places {
		if !filepath.IsAbs(place) {
			place = filepath.Join(program.Dir, place)
		}
		if _, err := exec.LookPath(place); err == nil {
			return place
		}
	}
	return ""
}

func (j *job) probe(ctx context.Context, program handover.Program, args []string) error {
	if len(args) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, j.patience.startUp)
	defer cancel()
	cmd := exec.CommandContext(ctx, program.Path, args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = program.Dir, program.Env, j.patience.logLag
	if out, err := cmd.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return &Impossible{fmt.Sprintf("%s does not start (%v): %s", program.Path, err, shorten(safetext.Line(string(out)), 300)), "repair it first"}
	}
	return nil
}

// place is where a successor starts: in this pane, or else as its Plan says.
type place struct {
	Plan
	pane tmux.Pane
}

func findPlace(ctx context.Context, v *view, hasTerminal bool) place {
	if v.inBackground() {
		return place{Plan: Plan{Channel: ChannelBackground, Why: "it carries on in the background"}}
	}
	pane, free := v.seen.pane, true
	if !v.seen.running() {
		pane = tmux.Pane{}
		if !v.record.Pane.IsZero() {
			if screen, err := v.record.Pane.Read(ctx); err == nil && screen.RootPID == v.record.PaneRoot {
				pane, free = v.record.Pane, v.record.Pane.Free(ctx) == nil
			}
		}
	}
	switch {
	case !pane.IsZero() && free:
		return place{Plan{Channel: ChannelTmux, Why: "it carries on in its pane, " + pane.ID}, pane}
	case !pane.IsZero() && hasTerminal && ownPane(ctx) == pane:
		return place{Plan: Plan{Channel: ChannelTerminal, NeedsTerminal: true, Why: "it carries on in this pane, where it ran"}}
	case tmux.Installed():
		return place{Plan: Plan{Channel: ChannelTmux, Moves: true, Why: "it has no tmux pane to go back to, so it starts in a new tmux session"}}
	}
	return place{Plan: Plan{Channel: ChannelTerminal, Moves: true, NeedsTerminal: true, Why: "there is no tmux, so it starts in your terminal"}}
}

func ownPane(ctx context.Context) tmux.Pane {
	self, _ := proc.Find(os.Getpid())
	pane, _ := tmux.PaneOf(ctx, self.ID)
	return pane
}
