// Package checkpoint keeps copies of a session's files in its git repository, and from them tells
// and undoes what the session changed.
//
// A checkpoint is a commit under refs/reins, which notes how far the log had come. What differs
// between two checkpoints is the agent's work if the log shows it at work in between, and otherwise
// someone else's. Where a checkpoint came late, the times at which the files changed decide.
package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
	"unicode"

	"reins/internal/event"
	"reins/internal/worktree"
	"reins/store"
)

// Options say where a Service learns what other packages decide. Either may be nil.
type Options struct {
	// On reports whether checkpoints are to be taken of a session.
	On func(context.Context, event.SessionKey) bool
	// OfRun returns the refs that a run keeps of the files before and after a session, or "".
	OfRun func(context.Context, event.SessionKey) (before, after string)
}

// Service takes and reads checkpoints. It is safe for concurrent use.
type Service struct {
	store   *store.Store
	options Options
}

// New returns a service. It starts nothing.
func New(archive *store.Store, options Options) *Service {
	return &Service{store: archive, options: options}
}

// refsOf is the folder of a session's refs.
func refsOf(key event.SessionKey) string {
	whole := string(key.Agent) + "-" + key.ID
	plain := fmt.Sprintf("%.80s", strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' {
			return '-'
		}
		return r
	}, whole))
	if plain != whole {
		plain += fmt.Sprintf("-%08x", crc32.ChecksumIEEE([]byte(whole)))
	}
	return "refs/reins/" + plain + "/"
}

// ref is named for the checkpoint's time, so that two processes never contend for one.
func (c checkpoint) ref(key event.SessionKey) string {
	return refsOf(key) + c.Taken.UTC().Format("20060102-150405.000000")
}

// BeforeLaunch takes the first checkpoint for an agent that is about to start in dir, and whose
// session may have no id yet. It returns a commit for Adopt, or "" if dir is not in a git repository.
func BeforeLaunch(ctx context.Context, dir string) (string, error) {
	tree := worktree.Of(ctx, dir)
	if !tree.HasGit(ctx) {
		return "", nil
	}
	first, err := capture(ctx, tree, nil)
	if err != nil {
		return "", err
	}
	return first.commit(ctx, tree, "Before the agent started")
}

// Adopt gives a session the checkpoint that BeforeLaunch took, if it took one.
func Adopt(ctx context.Context, key event.SessionKey, dir, first string) error {
	if first == "" {
		return nil
	}
	return worktree.Of(ctx, dir).SetRef(ctx, refsOf(key)+"0", first)
}

// treeOf returns a session's working tree, or says why checkpoints are not possible.
func treeOf(ctx context.Context, session event.Session) (worktree.Tree, error) {
	if session.Host != "" {
		return "", fmt.Errorf("its files are on %s", session.Host)
	}
	if session.Cwd == "" {
		return "", errors.New("the log does not say in which directory the agent works")
	}
	return worktree.Repository(ctx, session.Cwd)
}

func saved(ctx context.Context, tree worktree.Tree, key event.SessionKey) ([]checkpoint, error) {
	refs, err := tree.Refs(ctx, refsOf(key))
	var all []checkpoint
	for _, ref := range refs { // oldest first
		if c := (checkpoint{files: ref.Files}); json.Unmarshal([]byte(ref.Body), &c) == nil {
			all = append(all, c)
		}
	}
	return all, err
}

// checkpoints returns those that tell of a session, oldest first.
func (s *Service) checkpoints(ctx context.Context, tree worktree.Tree, session event.Session) ([]checkpoint, error) {
	own, err := saved(ctx, tree, session.Key)
	if err != nil {
		return nil, err
	}
	all, err := s.borrowed(ctx, tree, session)
	if err != nil {
		return nil, err
	}
	for _, c := range own {
		sound, err := s.place(ctx, session.Key, &c)
		if err != nil {
			return nil, err
		}
		if sound {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b checkpoint) int { return cmp.Compare(a.Seq, b.Seq) })
	return all, nil
}

// borrowed returns the checkpoints of the session's run, or else the last one of its predecessor.
func (s *Service) borrowed(ctx context.Context, tree worktree.Tree, session event.Session) ([]checkpoint, error) {
	var before, after string
	if s.options.OfRun != nil {
		before, after = s.options.OfRun(ctx, session.Key)
	}
	if before != "" {
		return s.ofRun(ctx, tree, session, before, after)
	}
	if !session.Relation.Succeeds() {
		return nil, nil
	}
	earlier, err := saved(ctx, tree, session.ParentKey())
	for _, c := range slices.Backward(earlier) {
		if !c.Taken.After(cmp.Or(session.Began, session.StartedAt)) {
			return []checkpoint{{files: c.files, Taken: c.Taken, LeftOut: c.LeftOut, Layout: c.Layout}}, nil
		}
	}
	return nil, err
}

func (s *Service) ofRun(ctx context.Context, tree worktree.Tree, session event.Session, before, after string) ([]checkpoint, error) {
	refs, err := tree.Refs(ctx, before, cmp.Or(after, before))
	if err != nil {
		return nil, err
	}
	var all []checkpoint
	for _, ref := range refs {
		c := checkpoint{files: ref.Files}
		_ = json.Unmarshal([]byte(ref.Body), &c) // an earlier reins wrote no body
		if ref.Ref == after {
			c.Seq = session.LastSeq
			// The session may have been resumed since.
			if later, err := s.store.Events.List(ctx, session.Key, store.EventFilter{Since: c.Taken, Limit: 1}); err != nil {
				return nil, err
			} else if len(later) > 0 && !c.Taken.IsZero() {
				c.Seq = later[0].Seq - 1
			}
		}
		all = append(all, c)
	}
	return all, nil
}

// Keep takes a checkpoint that belongs to no one session, under a ref of the caller's.
func Keep(ctx context.Context, tree worktree.Tree, ref, subject string) error {
	c, err := capture(ctx, tree, nil)
	if err != nil {
		return err
	}
	return c.save(ctx, tree, ref, subject)
}

// place finds a checkpoint's event again if a rebuild has numbered it anew. A checkpoint is not sound
// if a tool began while it was taken.
func (s *Service) place(ctx context.Context, key event.SessionKey, c *checkpoint) (sound bool, _ error) {
	if c.Seq > 0 {
		at, err := s.store.Events.List(ctx, key, store.EventFilter{From: c.Seq, Limit: 1})
		if err == nil && (len(at) == 0 || !at[0].Time.Equal(c.SeqTime)) {
			at, err = s.store.Events.List(ctx, key, store.EventFilter{Since: c.SeqTime, Kinds: stepKinds(), Limit: 1})
		}
		if err != nil {
			return false, err
		} else if len(at) > 0 {
			c.Seq = at[0].Seq
		}
	}
	if c.Undo || !c.Busy && c.Seq == 0 {
		return true, nil
	}
	next, err := s.store.Events.List(ctx, key, store.EventFilter{From: c.Seq + 1, Kinds: []event.Kind{event.KindToolCall}, Own: true, Limit: 1})
	if len(next) == 0 || !next[0].Time.Before(c.Taken) {
		return true, err
	}
	// The agent may have woken just after it was seen to rest. A longer gap means that its log goes by another clock.
	return !c.Busy && c.Taken.Sub(next[0].Time) > time.Minute, err
}
