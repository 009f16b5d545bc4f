-- Where a session's directory lay when its log was first read. A rebuild keeps it, since a worktree may be gone by then.
ALTER TABLE sessions ADD COLUMN repository TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN worktree TEXT NOT NULL DEFAULT '';
-- Whether those two were found on this machine. Otherwise they are guessed from what all logs tell.
ALTER TABLE sessions ADD COLUMN on_disk INTEGER NOT NULL DEFAULT 0;
-- What this log tells. in_git is NULL until it has named its directory.
ALTER TABLE sessions ADD COLUMN in_git INTEGER;
ALTER TABLE sessions ADD COLUMN remote TEXT NOT NULL DEFAULT '';
CREATE INDEX sessions_by_directory ON sessions (cwd, in_git, remote, on_disk, repository, worktree);
