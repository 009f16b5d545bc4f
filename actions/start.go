package actions

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"reins/actions/checkpoint"
	"reins/actions/spawn"
	"reins/actions/spawn/envpipe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/proc"
	"reins/internal/session"
	"reins/internal/tmux"
	"reins/internal/worktree"
	"reins/store"
)

// checkpointsSetting is the guard's setting that a start turns on, unless it is told otherwise.
const checkpointsSetting = "checkpoints"

// StartRequest asks for a new agent.
type StartRequest struct {
	// Agent is empty for the first that is installed.
	Agent  event.Agent
	Dir    string
	Prompt string
	// Flags go to the agent as they are.
	Flags []string
	// Worktree asks for a worktree of its own on a new branch, which is named after the prompt unless Branch is set.
	Worktree bool
	Branch   string
	// Guard holds the session's guard settings, which the caller has validated.
	Guard map[string]string
	// Host is the machine to start it on, or "" for this one. On another, Dir may begin with ~.
	Host event.Host

	// forward is the id of a request from another machine.
	forward string
}

// Starter is an agent.Router that begins a session by itself, with no process for reins to launch.
type Starter interface {
	Start(ctx context.Context, dir, prompt string) error
}

// routerAs returns the first of an agent's routers that is a T.
func routerAs[T any](of agent.Agent) (found T, ok bool) {
	for _, router := range of.Controller.Routers {
		if found, ok := router.(T); ok {
			return found, true
		}
	}
	return found, false
}

// Startable lists the agents that reins knows how to start, those that are installed first.
func (s *Service) Startable() []event.Agent {
	var installed, missing []event.Agent
	for _, known := range s.options.Agents {
		if _, starts := routerAs[Starter](known); starts {
			installed = append(installed, known.Name)
		} else if known.Controller.Launcher == nil {
			continue
		} else if _, err := spawn.Prepare(known.Controller.Launcher, spawn.Request{Dir: "/"}); err == nil {
			installed = append(installed, known.Name)
		} else {
			missing = append(missing, known.Name)
		}
	}
	return append(installed, missing...)
}

// Start launches an agent and journals that; follow with Wait. It leaves nothing behind if it fails.
// Only this process has the operator's environment, so the launch is never left to another.
func (s *Service) Start(ctx context.Context, request StartRequest) (event.Entry, error) {
	if request.Host != "" {
		return s.startElsewhere(ctx, request)
	}
	j, err := s.newStart(request)
	if err != nil {
		return event.Entry{}, err
	}
	known := s.Agent(j.entry.Session.Agent)
	starter, starts := routerAs[Starter](known)
	var next spawn.Agent
	if !starts {
		next, err = prepareStart(ctx, j, known, request.Flags)
		if err != nil {
			return event.Entry{}, err
		}
	}
	if err := prepareFiles(ctx, j, request); err != nil {
		return event.Entry{}, errors.Join(err, cleanUpStart(context.WithoutCancel(ctx), j))
	}
	ctx = context.WithoutCancel(ctx)
	err = s.lease(j.entry.Session).Do(ctx, func(ctx context.Context) error {
		if err := s.store.Journal.Add(ctx, &j.entry); err != nil {
			return err
		}
		if !starts {
			return launchStart(ctx, j, next)
		}
		if err := j.begin(ctx, stepSent, "", "the agent is starting"); err != nil {
			return err
		}
		return starter.Start(ctx, j.Starting.Dir, j.wording(j.entry.Text, true))
	})
	if err != nil {
		err = errors.Join(err, cleanUpStart(ctx, j))
		if j.entry.ID != 0 {
			err = errors.Join(err, j.finish(ctx, event.StatusFailed, err.Error()))
		}
	}
	return j.entry, err
}

// newStart checks a request, and returns its action. That has a made-up session until the true one is known.
func (s *Service) newStart(request StartRequest) (*job, error) {
	if s.options.ReadOnly {
		return nil, ErrReadOnly
	}
	if strings.TrimSpace(request.Prompt) == "" {
		return nil, fmt.Errorf("%w: the prompt is empty", ErrInvalid)
	}
	if err := s.validate(&Request{Verb: event.VerbStart, Text: request.Prompt}); err != nil {
		return nil, err
	}
	startable := s.Startable()
	if request.Agent == "" && len(startable) > 0 {
		request.Agent = startable[0]
	}
	if !slices.Contains(startable, request.Agent) {
		return nil, fmt.Errorf("%w: reins cannot start %s; it starts %s", ErrInvalid, cmp.Or(request.Agent, "an agent"), human.Join(startable, ", "))
	}
	dir, err := filepath.EvalSymlinks(request.Dir) // the name that agents log
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory", request.Dir)
	}
	if s.store.Privacy.Excludes(dir) {
		return nil, &Impossible{"the config excludes " + dir + ", so reins could not follow an agent there", "start it yourself"}
	}
	return &job{Service: s, verb: startVerb(), now: &view{},
		entry: event.Entry{Session: event.SessionKey{Agent: request.Agent, ID: uuid.NewString()}, Verb: event.VerbStart,
			Origin: event.OriginOperator, Text: request.Prompt, Status: event.StatusQueued, Forward: request.forward},
		progress: progress{Token: strings.ToLower(rand.Text()[:event.TokenLength]), Expires: s.clock.Now().Add(DefaultExpiry),
			Starting: Starting{Dir: dir, Guard: map[string]string{}}}}, nil
}

func prepareStart(ctx context.Context, j *job, known agent.Agent, flags []string) (spawn.Agent, error) {
	launcher := known.Controller.Launcher
	next, err := spawn.Prepare(launcher, spawn.Request{Dir: j.Starting.Dir, Env: os.Environ(),
		Launch: agent.Launch{Invocation: agent.Invocation{Flags: flags}, Prompt: j.wording(j.entry.Text, true), NewID: j.entry.Session.ID}})
	switch {
	case errors.Is(err, spawn.ErrNotFound):
		return next, &Impossible{fmt.Sprintf("%s is not installed: %s", known.Title, err), "install it, or put it on the PATH"}
	case err != nil:
		return next, err
	case launcher.Replayable(next.Args).Background:
		return next, fmt.Errorf("%w: those flags would put the agent in the background, and reins starts it in tmux", ErrInvalid)
	case !tmux.Installed():
		return next, &Impossible{"tmux is not installed, and the agent needs a pane to run in", "install tmux, or use `reins run`, which needs none"}
	}
	j.Starting.SignIn = next.SignIn
	return next, next.Try(ctx, j.patience.startUp)
}

// prepareFiles makes the worktree and takes the first checkpoint.
func prepareFiles(ctx context.Context, j *job, request StartRequest) (err error) {
	start := &j.Starting
	if request.Worktree {
		tree, err := worktree.Repository(ctx, start.Dir)
		if err != nil {
			return fmt.Errorf("there can be no worktree: %w", err)
		}
		start.Worktree, err = tree.AddLinked(ctx, cmp.Or(request.Branch, branchFor(request.Prompt, j.Token)))
		if err != nil {
			return err
		}
		start.Dir = start.Worktree.Root.Path(tree.Name(start.Dir))
		if err := os.MkdirAll(start.Dir, 0o755); err != nil { // git may have nothing of this folder yet
			return err
		}
	}
	maps.Copy(start.Guard, request.Guard)
	maps.DeleteFunc(start.Guard, func(_, value string) bool { return value == "" })
	switch start.Guard[checkpointsSetting] {
	case "off":
		return nil
	case "on":
		if _, err := worktree.Repository(ctx, start.Dir); err != nil {
			return fmt.Errorf("there can be no checkpoints: %w", err)
		}
	}
	start.Checkpoint, err = checkpoint.BeforeLaunch(ctx, start.Dir)
	if start.Checkpoint != "" {
		start.Guard[checkpointsSetting] = "on"
	}
	return err
}

// branchFor names a branch by the first words of a prompt.
func branchFor(prompt, token string) string {
	const mostWords, mostLetters = 4, 30
	words := strings.FieldsFunc(strings.ToLower(prompt), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	name := fmt.Sprintf("%.*s", mostLetters, strings.Join(words[:min(len(words), mostWords)], "-"))
	return cmp.Or(strings.TrimSuffix(name, "-"), "task") + "-" + token
}

func launchStart(ctx context.Context, j *job, next spawn.Agent) error {
	if next.Session != "" {
		// Checkpoints wait for the proof, so that a start that fails leaves no ref.
		limits := maps.Clone(j.Starting.Guard)
		delete(limits, checkpointsSetting)
		if err := setGuard(ctx, j, j.entry.Session, limits); err != nil {
			return err
		}
	}
	offer, err := envpipe.Listen()
	if err != nil {
		return err
	}
	defer offer.Close()
	next.Program.Dir = j.Starting.Dir
	j.noteFlags(next)
	j.Pane, err = spawn.NewTmuxWindow(ctx, fmt.Sprintf("%s-%s", j.entry.Session.Agent, j.Token), j.Starting.Dir, offer.Args())
	if err != nil {
		return err
	}
	j.entry.Attach = tmux.Quote(j.Pane.AttachCommand())
	return offer.Hand(next.Program, j.patience.reaction, func(process proc.ID) error {
		j.Launched = process
		if err := j.begin(ctx, stepSent, ChannelTmux, "the agent is starting"); err != nil {
			return err
		}
		return j.standBy()
	})
}

// standBy sees to it that some reins runs for as long as the agents that it started do.
func (s *Service) standBy() error {
	if s.options.StandBy == nil {
		return nil
	}
	return s.options.StandBy(s.store.Path())
}

// WasStarted reports whether Start began a session, or one that it took the place of.
func (s *Service) WasStarted(ctx context.Context, key event.SessionKey) (bool, error) {
	chain, err := session.RelativesIn(s.store.Sessions).Chain(ctx, key)
	if err != nil && !errors.Is(err, store.ErrNotFound) { // one that is starting has no log yet
		return false, err
	}
	keys := []event.SessionKey{key}
	for _, member := range chain {
		keys = append(keys, member.Key)
	}
	journal, err := s.store.Journal.Heads(ctx, keys...)
	return slices.ContainsFunc(journal, func(e event.Entry) bool { return e.Verb == event.VerbStart }), err
}
