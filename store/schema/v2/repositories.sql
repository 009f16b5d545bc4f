-- Where a session's directory lay when its log was first read. A rebuild keeps it, since a worktree may be gone by then.
ALTER TABLE sessions ADD COLUMN repository TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN worktree TEXT NOT NULL DEFAULT '';
