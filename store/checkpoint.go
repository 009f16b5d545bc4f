package store

import (
	"context"
	"database/sql"
	"os"
	"sync"
)

const (
	// usualLogSize is what the write-ahead log is cut back to whenever it starts over.
	usualLogSize = 8 << 20
	// largestLogSize is where a busy writer waits for a checkpoint, since the log can start over only in a pause.
	largestLogSize = 128 << 20
)

// checkpointer folds the write-ahead log into the archive beside the next transaction. SQLite's own
// would hold up every write while it waits for the disk, which is a third of a long index.
type checkpointer struct {
	db      *sql.DB
	log     string
	running sync.Mutex
}

func (c *checkpointer) afterCommit(ctx context.Context) {
	switch info, err := os.Stat(c.log); {
	case err != nil || info.Size() <= usualLogSize:
	case info.Size() > largestLogSize:
		c.running.Lock()
		c.run(ctx)
	case c.running.TryLock():
		go c.run(ctx)
	}
}

func (c *checkpointer) run(ctx context.Context) {
	defer c.running.Unlock()
	_, _ = c.db.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`) // after a failure the log still holds everything
}

// exclude keeps checkpoints of this process out of the way of work.
func (c *checkpointer) exclude(work func() error) error {
	c.running.Lock()
	defer c.running.Unlock()
	return work()
}
