package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"reins/internal/event"
)

// A session is kept out of the archive if it was forgotten or its project is excluded. Both leave a
// tombstone, which is a hash of the session's key. For an exclusion the hash also covers the list of
// excluded folders, so the tombstone stops matching when that list changes.

func digestOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

func tombstone(salt string, key event.SessionKey) string {
	return digestOf(salt, string(key.Agent), key.ID)
}

func hasTombstone(ctx context.Context, db querier, digest string) (bool, error) {
	return scanValue[bool](db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM tombstones WHERE digest = ?)`, digest))
}

// Forgotten reports whether Forget removed a session.
func (s Privacy) Forgotten(ctx context.Context, key event.SessionKey) (bool, error) {
	return hasTombstone(ctx, s.often, tombstone("", key))
}

// writeAbout keeps a process that has not noticed a Forget from writing the session's words back.
func (s *database) writeAbout(ctx context.Context, key event.SessionKey, change func(*tx) error) error {
	return s.write(ctx, func(t *tx) error {
		if forgotten, err := hasTombstone(t.ctx, t, tombstone("", key)); err != nil {
			return err
		} else if forgotten {
			return fmt.Errorf("session %s was forgotten, and is %w", key.ID, ErrNotFound)
		}
		return change(t)
	})
}

// Exclude names the folders whose sessions are withheld. While logs are being read the list may only
// grow: if it became empty, a session that was being withheld just then would be kept out for good.
func (s Privacy) Exclude(folders []string) {
	s.excluded.Store(new(slices.Compact(slices.Sorted(slices.Values(folders)))))
}

// HasExclusions reports whether any folder is excluded.
func (s Privacy) HasExclusions() bool { return len(*s.excluded.Load()) > 0 }

// Excludes reports whether a path is in an excluded folder.
func (s Privacy) Excludes(path string) bool {
	return slices.ContainsFunc(*s.excluded.Load(), func(folder string) bool { return InFolder(path, folder) })
}

func (s *database) salt() string { return strings.Join(*s.excluded.Load(), "\x00") }

// Withheld reports whether a session was forgotten, or Withhold was called for it.
func (s Privacy) Withheld(ctx context.Context, key event.SessionKey) (bool, error) {
	if forgotten, err := s.Forgotten(ctx, key); err != nil || forgotten || !s.HasExclusions() {
		return forgotten, err
	}
	return hasTombstone(ctx, s.db, tombstone(s.salt(), key))
}

// Withhold keeps a session out for as long as the same folders are excluded or, if none are, for good.
func (s Privacy) Withhold(ctx context.Context, key event.SessionKey) error {
	return s.writeOne(ctx, killSafe, `INSERT OR IGNORE INTO tombstones (digest) VALUES (?)`, tombstone(s.salt(), key))
}

// HashedName stands in for the path of a file that was not archived in full. It hides the path, and
// changes with the excluded folders, so that the file is read again when they do.
func (s Privacy) HashedName(path string) string { return digestOf(s.salt(), path) }

// Preview is what a batch tells of its session, before it is committed.
type Preview struct {
	event.Facts
	// Conversation says that there is more in it than an agent's bookkeeping.
	Conversation bool
}

// Preview returns what the batch's stream and records tell.
func (b *Batch) Preview() Preview {
	preview := Preview{Facts: b.after.Known, Conversation: slices.ContainsFunc(b.steps, func(next step) bool {
		return next.row != nil && next.row.kind != event.KindSystem && next.row.kind != event.KindOther
	})}
	preview.Merge(b.facts)
	return preview
}
