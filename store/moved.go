package store

import (
	"context"

	"reins/internal/event"
	"reins/internal/repository"
)

// MoveTo gives sessions the directory in which they were restored, in place of the one that their logs name.
func (s Sessions) MoveTo(ctx context.Context, sessions []event.Session, dir string) error {
	checkout := repository.Of(dir)
	return s.derive(ctx, durable, func(d *derivation) error {
		for _, moved := range sessions {
			id, err := sessionID(ctx, d, moved.Key)
			if err != nil {
				return err
			}
			session, err := d.session(id)
			if err != nil {
				return err
			}
			session.Facts.Cwd, session.changed = dir, true
			if err := d.exec(`UPDATE sessions SET moved_to = ?, repository = ?, worktree = ?, on_disk = 1 WHERE id = ?`,
				dir, checkout.Repository, checkout.Worktree, id); err != nil {
				return err
			}
		}
		return nil
	})
}
