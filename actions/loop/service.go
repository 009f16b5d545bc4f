package loop

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"reins/actions"
	"reins/actions/loop/ratchet"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/price"
	"reins/internal/session"
	"reins/internal/worktree"
	"reins/store"
	"reins/tail"
)

// Options are the parts that a Service works with.
type Options struct {
	Store   *store.Store
	Actions *actions.Service
	Agents  []agent.Agent
	Tailer  *tail.Tailer
	Prices  *price.Table
}

// Service starts, reads and speaks to runs. It is safe for concurrent use.
type Service struct {
	store   *store.Store
	actions *actions.Service
	agents  []agent.Agent
	tailer  *tail.Tailer
	prices  *price.Table
}

// New returns a service, and makes it the owner of the runs' sessions. It starts nothing.
func New(options Options) *Service {
	s := &Service{options.Store, options.Actions, options.Agents, options.Tailer, options.Prices}
	s.actions.SetOwner(owner{s})
	return s
}

// Get returns a run, or store.ErrNotFound.
func (s *Service) Get(ctx context.Context, id int64) (Run, error) {
	run, found, err := s.newest(ctx, store.RunFilter{ID: id})
	if err == nil && (!found || run.ID != id) {
		return Run{}, fmt.Errorf("run %d is %w; `reins runs` lists those that are", id, store.ErrNotFound)
	}
	return run, err
}

// Of returns the run that started a session, if one did.
func (s *Service) Of(ctx context.Context, session event.SessionKey) (_ Run, found bool, _ error) {
	if session.IsZero() {
		return Run{}, false, nil
	}
	if id, err := strconv.ParseInt(strings.TrimPrefix(session.ID, runPrefix), 10, 64); err == nil && session.Agent == runAgent {
		return s.newest(ctx, store.RunFilter{ID: id})
	}
	return s.newest(ctx, store.RunFilter{Session: session})
}

// In returns the latest run of the working tree that dir is in, or store.ErrNotFound.
func (s *Service) In(ctx context.Context, dir string) (Run, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Run{}, err
	}
	var latest Run
	// The folder may have become part of a repository since its run began.
	for _, tree := range []string{dir, string(worktree.Of(ctx, dir))} {
		run, _, err := s.newest(ctx, store.RunFilter{Tree: tree})
		if err != nil {
			return Run{}, err
		}
		if run.ID > latest.ID {
			latest = run
		}
	}
	if latest.ID == 0 {
		return latest, fmt.Errorf("a run in %s is %w; `reins runs` lists those that are", dir, store.ErrNotFound)
	}
	return latest, nil
}

// List returns the newest runs first. A limit of 0 is all.
func (s *Service) List(ctx context.Context, limit int) ([]Run, error) {
	return s.list(ctx, store.RunFilter{Limit: limit})
}

func (s *Service) newest(ctx context.Context, filter store.RunFilter) (_ Run, found bool, _ error) {
	filter.Limit = 1
	runs, err := s.list(ctx, filter)
	if len(runs) == 0 {
		return Run{}, false, err
	}
	return runs[0], true, err
}

func (s *Service) list(ctx context.Context, filter store.RunFilter) ([]Run, error) {
	rows, err := s.store.Runs.List(ctx, filter)
	runs := make([]Run, len(rows))
	for i, row := range rows {
		runs[i], err = s.load(ctx, row)
		if err != nil {
			return nil, fmt.Errorf("run %d: %w", row.ID, err)
		}
	}
	return runs, err
}

func (s *Service) load(ctx context.Context, row store.Run) (Run, error) {
	run := Run{ID: row.ID, Tree: worktree.Tree(row.Tree), archive: s.store.Path()}
	if err := json.Unmarshal(row.Facts, &run); err != nil {
		return run, err
	}
	if !run.State.Ended() {
		holder, _ := s.treeLease(run.Tree).Holder()
		run.undriven = holder != run.Driver
	}
	steps, err := s.store.Runs.Steps(ctx, run.ID)
	if err != nil {
		return run, err
	}
	for _, row := range steps {
		step := Step{Number: row.Number, Session: row.Session}
		if err := json.Unmarshal(row.Facts, &step); err != nil {
			return run, err
		}
		run.Steps = append(run.Steps, step)
	}
	err = s.loadAmendments(ctx, &run)
	return run, err
}

// save records the run with its last step, the only one that ever changes. The caller holds the tree.
func (s *Service) save(ctx context.Context, run *Run, grown ratchet.Baseline) (err error) {
	run.UpdatedAt = time.Now()
	row := store.Run{ID: run.ID, Tree: string(run.Tree)}
	row.Facts, err = json.Marshal(run)
	if err != nil {
		return err
	}
	var steps []store.RunStep
	if last := run.last(); last.Number > 0 {
		facts, err := json.Marshal(last)
		if err != nil {
			return err
		}
		steps = append(steps, store.RunStep{Number: last.Number, Session: last.Session, Facts: facts})
	}
	baselines := store.RunBaselines{}
	for name, file := range grown {
		baselines[name], err = json.Marshal(file)
		if err != nil {
			return err
		}
	}
	err = s.store.Runs.Save(ctx, &row, steps, baselines)
	run.ID = row.ID
	return err
}

func (s *Service) baseline(ctx context.Context, id int64) (ratchet.Baseline, error) {
	rows, err := s.store.Runs.Baselines(ctx, id)
	baseline := ratchet.Baseline{}
	for name, facts := range rows {
		var file ratchet.File
		if err := json.Unmarshal(facts, &file); err != nil {
			return nil, err
		}
		baseline[name] = file
	}
	return baseline, err
}

// Spend prices a run's sessions and their subagents.
func (s *Service) Spend(ctx context.Context, run Run) (price.Cost, error) {
	var usage event.Usage
	for _, key := range run.Sessions() {
		family, err := session.RelativesIn(s.store.Sessions).WithSubagents(ctx, key)
		err = unlessNotFound(err)
		if err != nil {
			return price.Cost{}, err
		}
		for _, session := range family {
			usage.Add(session.Usage)
		}
	}
	return s.prices.Cost(usage), nil
}

// Folder is where a run's processes get their input and leave their output, beside the archive.
func (r Run) Folder() string {
	return filepath.Join(r.archive+".runs", strconv.FormatInt(r.ID, 10)+"-"+r.Token)
}

// Output is the file that holds all that a run's agents printed.
func (r Run) Output() string {
	return filepath.Join(r.Folder(), fmt.Sprintf("run-%d.log", r.ID))
}

// notice puts a line in the timeline of the run's latest session, once it has one.
func (s *Service) notice(ctx context.Context, run Run, origin event.Origin, text, evidence string) error {
	if run.Session().IsZero() {
		return nil
	}
	_, err := s.actions.Notice(ctx, run.Session(), origin, text, evidence)
	return err
}
