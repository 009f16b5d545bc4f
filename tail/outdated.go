package tail

import (
	"context"
	"time"
)

// After an upgrade, sessions are derived again a few at a time, so that nothing waits for all of them.
// deriveStep is the raw bytes of one such step, which a command adds to its own time.
const deriveStep = 2 << 20

// deriveSome takes one step, unless a watcher is at that work, and returns how many sessions are left.
func (t *Tailer) deriveSome(ctx context.Context) (int, error) {
	outdated, err := t.store.Ingest.Outdated(ctx)
	if err != nil || outdated == 0 || t.Watched() {
		return outdated, err
	}
	groups, err := t.store.Ingest.OutdatedGroups(ctx, deriveStep)
	if err != nil || len(groups) == 0 {
		return 0, err
	}
	return max(outdated-len(groups[0]), 0), t.store.Ingest.DeriveAgain(ctx, groups[0])
}

// DeriveOutdated derives again every session that an older reins read. Its progress counts sessions.
func (t *Tailer) DeriveOutdated(ctx context.Context, progress func(Progress)) error {
	return t.deriveAll(ctx, bulkCommitSize, nil, progress)
}

func (t *Tailer) deriveAll(ctx context.Context, step int64, behind *priority, progress func(Progress)) error {
	groups, err := t.store.Ingest.OutdatedGroups(ctx, step)
	if err != nil {
		return err
	}
	var count Progress
	for _, group := range groups {
		count.Total += int64(len(group))
	}
	for _, group := range groups {
		if err := behind.share(ctx, func() error { return t.store.Ingest.DeriveAgain(ctx, group) }); err != nil {
			return err
		}
		count.Done += int64(len(group))
		progress(count)
	}
	return nil
}

// deriveRepeatedly leaves the work to the process that follows the files, and lets new lines go first.
// It keeps looking, since an older reins that still runs makes sessions outdated again.
func (w *watcher) deriveRepeatedly(ctx context.Context) {
	for wait := time.Duration(0); pause(ctx, wait, nil); {
		outdated, err := w.store.Ingest.Outdated(ctx)
		var due bool
		w.update(func(s *Status) { s.Outdated, due = outdated, s.Watching && s.CaughtUp })
		switch {
		case err != nil || outdated == 0:
			wait = sweepEvery
		case !due:
			wait = pollEvery
		default:
			wait = 0
			err = w.deriveAll(ctx, deriveStep, &w.live, func(p Progress) {
				w.update(func(s *Status) { s.Outdated = int(p.Total - p.Done) })
			})
			if err != nil && ctx.Err() == nil {
				wait = sweepEvery
				w.update(func(s *Status) { s.Err = err })
			}
		}
	}
}
