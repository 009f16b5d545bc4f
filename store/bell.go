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
	// bellPoll is how late a commit of another process is noticed when the system has no watches left.
	bellPoll = 500 * time.Millisecond
	// watchedPoll is for a watch that went with its file.
	watchedPoll = 5 * time.Second
)

// bell signals commits: in this process directly, and to others by writing to a small file.
// The write-ahead log would not do, since it is written before a commit becomes visible.
type bell struct {
	path      string
	mu        sync.Mutex
	listeners map[chan struct{}]struct{}
	lastRing  []byte
	stop      context.CancelFunc
}

func newBell(path string) *bell { return &bell{path: path, listeners: map[chan struct{}]struct{}{}} }

// Changes signals after any process commits, until ctx ends. Signals merge and carry nothing:
// subscribe, then read the store, and read it again on each signal.
func (s *database) Changes(ctx context.Context) <-chan struct{} {
	b := s.bell
	changes := make(chan struct{}, 1)
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.listeners) == 0 {
		var listening context.Context
		listening, b.stop = context.WithCancel(context.WithoutCancel(ctx))
		b.lastRing, _ = os.ReadFile(b.path)
		if b.lastRing == nil {
			b.write() // only a file that exists can be watched
		}
		go b.listen(listening)
	}
	b.listeners[changes] = struct{}{}
	context.AfterFunc(ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if delete(b.listeners, changes); len(b.listeners) == 0 {
			b.stop()
		}
	})
	return changes
}

// Edition changes with every commit of any process, unless that was killed in the instant after it.
type Edition string

// Edition costs a small part of what any query does.
func (s *database) Edition() Edition {
	ring, _ := os.ReadFile(s.bell.path) // no commit has been made yet
	return Edition(ring)
}

func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.write()
	b.signal()
}

// write may fail: a commit that cannot be announced still stands, and is seen with the next one.
func (b *bell) write() {
	if file, err := os.OpenFile(b.path, os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		b.lastRing = binary.LittleEndian.AppendUint64(nil, rand.Uint64())
		_, _ = file.Write(b.lastRing)
		_ = file.Close()
	}
}

func (b *bell) signal() {
	for listener := range b.listeners {
		select {
		case listener <- struct{}{}:
		default:
		}
	}
}

func (b *bell) listen(ctx context.Context) {
	var written <-chan fsnotify.Event
	var failed <-chan error
	every := bellPoll
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer func() { _ = watcher.Close() }()
		if watcher.Add(b.path) == nil {
			written, failed, every = watcher.Events, watcher.Errors, watchedPoll
		}
	}
	poll := time.NewTicker(every)
	defer poll.Stop()
	for {
		b.hear()
		select {
		case <-written:
		case <-failed:
		case <-poll.C:
		case <-ctx.Done():
			return
		}
	}
}

func (b *bell) hear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ring, _ := os.ReadFile(b.path); !bytes.Equal(ring, b.lastRing) {
		b.lastRing = ring
		b.signal()
	}
}
