package live

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
)

// A look costs a run of tmux for each process, so it is repeated only as often as it may tell
// something new. A change in the logs or among the processes brings one on at once.
const (
	settling     = 3 * time.Second // after such a change, while the screen catches up
	whileWorking = time.Second
	whileBlocked = 2 * time.Second
	whileIdle    = 15 * time.Second
	// listEvery is how soon a process is seen to start or end while no log changes.
	listEvery = 5 * time.Second
	// startingFor is how long a process may take to load its program on a busy machine.
	startingFor = 10 * time.Second
)

type finder struct {
	program Program
	folder  string
	table   *Table

	mu sync.Mutex
	// inspected holds nil for a process that is not the program's.
	inspected map[identity]*Process
	processes []*Process
	revision  int64
	recent    []event.Session
	listedAt  time.Time
	changedAt time.Time
	lookedAt  time.Time
	found     []agent.Instance
}

// identity has the name too, because a process can become another program.
type identity struct {
	proc.ID
	name string
}

func (f *finder) Find(ctx context.Context, logs agent.Logs) ([]agent.Instance, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	revision, err := logs.Revision(ctx)
	if err != nil {
		return nil, err
	}
	due := logs.Urgent() || time.Since(f.changedAt) < settling || len(f.processes) > 0 && time.Since(f.lookedAt) > f.interval()
	if !due && revision == f.revision && time.Since(f.listedAt) < listEvery {
		return slices.Clone(f.found), nil
	}
	processes, err := f.list(logs.Urgent())
	if err != nil {
		return nil, err
	}
	f.listedAt = time.Now()
	if len(processes) == 0 {
		f.processes, f.recent, f.found, f.revision = nil, nil, nil, revision
		return nil, nil
	}
	changed, err := f.update(ctx, logs, processes, revision)
	if err != nil {
		return nil, err
	}
	if changed {
		f.changedAt = time.Now()
	}
	if due || changed {
		found, err := look(ctx, f.program, logs, processes, f.recent)
		if err != nil {
			return nil, err
		}
		f.found, f.lookedAt = found, time.Now()
	}
	return slices.Clone(f.found), nil
}

func (f *finder) interval() time.Duration {
	interval := whileIdle
	for _, instance := range f.found {
		switch instance.State {
		case event.StateWorking:
			return whileWorking
		case event.StateBlocked:
			interval = whileBlocked
		}
	}
	return interval
}

// list returns the program's processes that use this reins's folder.
func (f *finder) list(exact bool) ([]*Process, error) {
	folder, err := os.Stat(f.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // the agent has never run
	} else if err != nil {
		return nil, err
	}
	infos, err := f.table.list(exact)
	if err != nil {
		return nil, err
	}
	inspected := map[identity]*Process{}
	var all []*Process
	for _, info := range infos {
		if !f.program.mayBe(info) {
			continue
		}
		id := identity{info.ID, info.Name}
		process, known := f.inspected[id]
		// One that is just starting may show no arguments or environment yet.
		if !known || process == nil && time.Since(info.StartedAt()) < startingFor {
			process = f.program.inspect(info, folder)
		}
		inspected[id] = process
		if process != nil && process.Alive() {
			all = append(all, process)
		}
	}
	f.inspected = inspected
	// A launcher only waits for the real program, and exits with it.
	return slices.DeleteFunc(slices.Clone(all), func(p *Process) bool {
		return slices.ContainsFunc(all, func(child *Process) bool {
			return child.Parent == p.PID && child.Group == p.Group && child.Role == p.Role && slices.Equal(child.Line.Words, p.Line.Words)
		})
	}), nil
}

// update reads which sessions were updated while the processes ran, and reports whether anything is new.
func (f *finder) update(ctx context.Context, logs agent.Logs, processes []*Process, revision int64) (bool, error) {
	same := slices.Equal(processes, f.processes)
	if same && revision == f.revision {
		return false, nil
	}
	oldest := slices.MinFunc(processes, func(a, b *Process) int { return a.Started.Compare(b.Started) })
	recent, err := logs.Sessions(ctx, oldest.Started)
	if err != nil {
		return false, err
	}
	same = same && slices.EqualFunc(recent, f.recent, func(a, b event.Session) bool { return a.Key == b.Key && a.Revision == b.Revision })
	f.processes, f.revision, f.recent = processes, revision, recent
	return !same, nil
}
