package tail

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"reins/internal/agent"
	"reins/store"
)

const (
	// readSize is how much of a file makes one batch.
	readSize = 512 << 10
	// A large transaction indexes faster; a small one keeps live events from waiting behind it.
	bulkCommitSize = 28 << 20
	liveCommitSize = readSize
	bulkGather     = 3 * time.Second
	mostReaders    = 4
)

// pass says how to read a set of files.
type pass struct {
	commitSize int64
	// backlog is the least number of batches that may wait to be committed together.
	backlog int64
	// gather is how long a commit waits for more batches.
	gather   time.Duration
	progress func(Progress)
	// onBusy, if set, is given the files that another goroutine is reading, in place of reading them.
	onBusy func(path string)
	// behind, if set, is more urgent work, for which this pass pauses and leaves a core free.
	behind *priority
}

func (p pass) readers() int {
	cores := runtime.GOMAXPROCS(0)
	if p.behind != nil {
		cores--
	}
	return min(max(cores, 1), mostReaders)
}

// passState gathers what the readers and the committer of a pass find.
type passState struct {
	pass
	// cores has a place for each goroutine that may work at once. With more at work than there are
	// cores, the committer falls behind and then finishes alone.
	cores      chan struct{}
	mu         sync.Mutex
	report     Report
	count      Progress
	conflicted map[string]bool
	// held are the logs that wait for another to be read.
	held []logFile
}

// readAll decodes on several goroutines and commits on one.
func (t *Tailer) readAll(ctx context.Context, p pass, logs []logFile) (Report, error) {
	slices.SortFunc(logs, func(a, b logFile) int { return cmp.Or(b.modified().Compare(a.modified()), cmp.Compare(a.path, b.path)) })
	state := &passState{pass: p, cores: make(chan struct{}, runtime.GOMAXPROCS(0)),
		conflicted: map[string]bool{}, report: Report{Changed: len(logs)}, count: Progress{Files: len(logs)}}
	for _, l := range logs {
		state.count.Total += l.state.size
	}
	for len(logs) > 0 {
		if err := t.readOnce(ctx, state, logs); err != nil {
			return state.report, err
		}
		// Another process was ahead on these, and may not live to finish them.
		tried := len(logs)
		logs = slices.DeleteFunc(logs, func(l logFile) bool { return !state.conflicted[l.path] })
		clear(state.conflicted)
		for _, l := range state.held {
			if stuck := len(state.held) == tried; !stuck || !l.lastTry {
				l.lastTry = l.lastTry || stuck
				logs = append(logs, l)
			}
		}
		state.held = nil
	}
	return state.report, nil
}

func (t *Tailer) readOnce(ctx context.Context, state *passState, logs []logFile) error {
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan *store.Batch, max(state.commitSize/readSize, state.backlog))
	group.Go(func() error {
		defer close(batches)
		var readers errgroup.Group
		readers.SetLimit(state.readers())
		for _, l := range logs {
			readers.Go(func() error { return t.readLog(ctx, state, l, batches) })
		}
		return readers.Wait()
	})
	group.Go(func() error { return t.commitAll(ctx, state, batches) })
	return group.Wait()
}

func (t *Tailer) readLog(ctx context.Context, state *passState, l logFile, batches chan<- *store.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, busy := t.reading.LoadOrStore(l.path, true); !busy {
		defer t.reading.Delete(l.path)
	} else if state.onBusy != nil {
		state.onBusy(l.path)
		return nil
	}
	unread, rows := l.state.size, t.feed(l.path)
	state.takeCore()
	err := t.read(ctx, l, rows, func(batch *store.Batch) error {
		state.leaveCore()
		defer state.takeCore()
		if state.hasConflict(l.path) {
			return store.ErrConflict
		}
		select {
		case batches <- batch:
			unread -= batch.Size()
			state.behind.awaitLive()
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	state.leaveCore()
	state.advance(max(unread, 0), rows.archived)
	state.mu.Lock()
	defer state.mu.Unlock()
	switch {
	case errors.Is(err, store.ErrConflict):
		state.conflicted[l.path] = true
	case errors.Is(err, errAwaitsOther):
		state.held = append(state.held, l)
	case err == nil, errors.Is(err, agent.ErrNotYet), errors.Is(err, fs.ErrNotExist):
	case ctx.Err() == nil:
		state.report.Failures = append(state.report.Failures, Failure{l.path, err})
	}
	return ctx.Err()
}

func (s *passState) takeCore()  { s.cores <- struct{}{} }
func (s *passState) leaveCore() { <-s.cores }

// nextCommitSize keeps the last commit small, since the other cores have nothing to do beside it.
func (s *passState) nextCommitSize() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if left := s.count.Total - s.count.Done; left > s.commitSize/2 {
		return min(s.commitSize, left*3/4)
	}
	return s.commitSize
}

// nextCommit adds to a batch whatever is ready, or gets ready in time.
func (s *passState) nextCommit(first *store.Batch, batches <-chan *store.Batch) (ready []*store.Batch, size int64) {
	enough := s.nextCommitSize()
	late, cancel := context.WithTimeout(context.Background(), s.gather)
	defer cancel()
	for next := first; next != nil; {
		ready, size = append(ready, next), size+next.Size()
		if size >= enough {
			break
		}
		select {
		case next = <-batches:
		case <-late.Done():
			next = nil
			if len(batches) > 0 {
				next = <-batches
			}
		}
	}
	return ready, size
}

func (t *Tailer) commitAll(ctx context.Context, state *passState, batches <-chan *store.Batch) error {
	for first := range batches {
		ready, size := state.nextCommit(first, batches)
		err := state.behind.share(ctx, func() error {
			state.takeCore()
			defer state.leaveCore()
			return t.store.Ingest.Commit(ctx, ready...)
		})
		if err != nil {
			return err
		}
		archived := size
		state.mu.Lock()
		for _, batch := range ready {
			if batch.Conflict {
				state.conflicted[batch.Path()] = true
				archived -= batch.Size()
			}
		}
		state.mu.Unlock()
		state.advance(size, archived)
	}
	return nil
}

func (s *passState) hasConflict(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conflicted[path]
}

func (s *passState) advance(done, archived int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.Bytes += archived
	s.count.Done = min(s.count.Done+done, s.count.Total)
	if s.progress != nil && done > 0 {
		s.progress(s.count)
	}
}
