package loop

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/actions"
	"reins/actions/loop/features"
	"reins/actions/loop/ratchet"
	"reins/internal/event"
	"reins/internal/worktree"
)

// Spec is what the operator asks of a run. Its paths are absolute.
type Spec struct {
	Dir  string `json:"dir"`
	Task string `json:"task"`
	// Done is the shell command that must succeed.
	Done string `json:"done"`
	// Evaluator is the prompt of the agent that must also pass the work, or "".
	Evaluator string `json:"evaluator,omitempty"`
	// Features is the feature list. If it is "" and NoFeatures is not set, one is looked for.
	Features   string   `json:"features,omitempty"`
	NoFeatures bool     `json:"-"`
	Init       bool     `json:"init,omitempty"`
	Protect    []string `json:"protect,omitempty"`
	// Agent is started with Flags, unless Command names a shell command to run instead.
	Agent   event.Agent `json:"agent,omitempty"`
	Flags   []string    `json:"flags,omitempty"`
	Command string      `json:"command,omitempty"`
	// Masked says that Flags held a secret, which is not recorded.
	Masked bool `json:"masked,omitempty"`
	Limits
}

// Limits are the part of a Spec that may change on a resume. Zero is no limit.
type Limits struct {
	MaxIterations int     `json:"max_iterations"`
	Budget        float64 `json:"budget"`
	// MaxStalled is how many iterations in a row may change nothing.
	MaxStalled       int           `json:"max_stalled"`
	CheckTimeout     time.Duration `json:"check_timeout"`
	IterationTimeout time.Duration `json:"iteration_timeout"`
	CheckpointEvery  int           `json:"checkpoint_every"`
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", actions.ErrInvalid, fmt.Errorf(format, args...))
}

func (s Spec) validate() error {
	switch {
	case strings.TrimSpace(s.Task) == "":
		return invalid("the task is empty")
	case strings.TrimSpace(s.Done) == "":
		return invalid("the done-condition is empty, so it could never fail; give --done a command such as 'make test'")
	case s.Budget < 0 || math.IsNaN(s.Budget) || math.IsInf(s.Budget, 0):
		return invalid("a budget is a number of dollars from 0 up")
	case s.CheckTimeout < 0 || s.IterationTimeout < 0:
		return invalid("a time-out cannot be negative")
	case s.Command != "" && s.Budget > 0:
		return invalid("reins cannot see what an --agent-command spends; use --agent, or limit it with --max-iterations")
	case s.Command != "" && len(s.Flags) > 0:
		return invalid("put the flags of an --agent-command in the command itself")
	case s.Init && s.NoFeatures:
		return invalid("--init writes a feature list, so --features cannot be empty")
	}
	return nil
}

// settle finds what the operator left open, and refuses what could not work.
func (s *Spec) settle(tree worktree.Tree) error {
	for _, pattern := range s.Protect {
		if len(ratchet.Matches(tree, pattern)) == 0 {
			return invalid("--protect %s matches nothing; name a file, a folder or a pattern that is there now", tree.Name(pattern))
		}
	}
	for _, script := range ratchet.CheckScripts(s.Dir, s.Done) {
		if !slices.Contains(s.Protect, script) {
			s.Protect = append(s.Protect, script)
		}
	}
	if found := features.Find(s.Dir); s.Features == "" && !s.NoFeatures && found != "" {
		s.Features = filepath.Join(s.Dir, found)
	}
	if err := s.refuseMistypedCheck(); err != nil || s.Features == "" {
		return err
	}
	switch list, err := features.Read(s.Features); {
	case errors.Is(err, fs.ErrNotExist) && s.Init:
	case errors.Is(err, fs.ErrNotExist):
		return invalid("there is no feature list %s; --init has the agent write one", s.Features)
	case err != nil:
		return invalid("%w; repair it, or run without a list with --features ''", err)
	case len(list) == 0 && !s.Init:
		return invalid("%s lists no feature; --init has the agent fill it", s.Features)
	case len(list) == 0:
	case s.Init && features.CountOf(list).Passing == len(list):
		return invalid("%s is the finished list of earlier work; move it away before --init", s.Features)
	default:
		s.Init = false // it is set up already
	}
	return nil
}

// featureList returns the path of the list, or of the one that is to be written, or "".
func (s Spec) featureList() string {
	if s.Features != "" || !s.Init {
		return s.Features
	}
	if found := features.Find(s.Dir); found != "" {
		return filepath.Join(s.Dir, found)
	}
	return filepath.Join(s.Dir, features.DefaultName)
}

// progressFile returns the file that the agents leave notes in: the one that the feature list's
// format goes with, unless only the other is there.
func (s Spec) progressFile() string {
	list := s.featureList()
	paths := []string{filepath.Join(s.Dir, "claude-progress.txt"), filepath.Join(s.Dir, "progress.txt")}
	if filepath.Base(list) == "prd.json" {
		return filepath.Join(filepath.Dir(list), "progress.txt")
	}
	if list != "" && !exists(paths[0]) && exists(paths[1]) {
		return paths[1]
	}
	return paths[0]
}

// name gives a path as the agent should write it.
func (s Spec) name(path string) string { return worktree.Tree(s.Dir).Name(path) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
