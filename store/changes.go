package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// unwatchedPoll is how late a commit of another process is noticed when the system has no watches left.
	unwatchedPoll = 500 * time.Millisecond
	// watchedPoll is a fallback, since a watch ends if its file is deleted.
	watchedPoll = 5 * time.Second
)

// changeSignal signals commits: in this process directly, and to others by writing to a small file.
// The write-ahead log would not do, since it is written before a commit becomes visible.
type changeSignal struct {
	path      string
	mu        sync.Mutex
	listeners map[chan struct{}]struct{}
	lastToken []byte
	stop      context.CancelFunc
}

func newChangeSignal(path string) *changeSignal {
	return &changeSignal{path: path, listeners: map[chan struct{}]struct{}{}}
}

// Changes signals after any process commits, until ctx ends. Signals merge and carry nothing:
// subscribe, then read the store, and read it again on each signal.
func (s *database) Changes(ctx context.Context) <-chan struct{} {
	c := s.changes
	changes := make(chan struct{}, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.listeners) == 0 {
		var listening context.Context
		listening, c.stop = context.WithCancel(context.WithoutCancel(ctx))
		c.lastToken, _ = os.ReadFile(c.path)
		if c.lastToken == nil {
			c.writeToken() // only a file that exists can be watched
		}
		go c.listen(listening)
	}
	c.listeners[changes] = struct{}{}
	context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if delete(c.listeners, changes); len(c.listeners) == 0 {
			c.stop()
		}
	})
	return changes
}

// Edition is a token that changes with every commit, by any process. A process that is killed just
// after its commit may fail to change it.
type Edition string

// Edition is much cheaper than a query, so a poll can use it to skip reading.
func (s *database) Edition() Edition {
	token, _ := os.ReadFile(s.changes.path) // no commit has been made yet
	return Edition(token)
}

func (c *changeSignal) announce() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writeToken()
	c.wakeListeners()
}

// writeToken may fail: a commit that cannot be announced still stands, and is seen with the next one.
func (c *changeSignal) writeToken() {
	if file, err := os.OpenFile(c.path, os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		c.lastToken = binary.LittleEndian.AppendUint64(nil, rand.Uint64())
		_, _ = file.Write(c.lastToken)
		_ = file.Close()
	}
}

func (c *changeSignal) wakeListeners() {
	for listener := range c.listeners {
		select {
		case listener <- struct{}{}:
		default:
		}
	}
}

func (c *changeSignal) listen(ctx context.Context) {
	var written <-chan fsnotify.Event
	var failed <-chan error
	every := unwatchedPoll
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer func() { _ = watcher.Close() }()
		if watcher.Add(c.path) == nil {
			written, failed, every = watcher.Events, watcher.Errors, watchedPoll
		}
	}
	poll := time.NewTicker(every)
	defer poll.Stop()
	for {
		c.checkFile()
		select {
		case <-written:
		case <-failed:
		case <-poll.C:
		case <-ctx.Done():
			return
		}
	}
}

func (c *changeSignal) checkFile() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if token, _ := os.ReadFile(c.path); !bytes.Equal(token, c.lastToken) {
		c.lastToken = token
		c.wakeListeners()
	}
}
