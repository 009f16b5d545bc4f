package store

import "reins/internal/repository"

func (s *sessionRow) directory() repository.Directory {
	return repository.Directory{Path: s.Facts.Cwd, InGit: len(s.Facts.Branches) > 0, Remote: s.Facts.Remote}
}

// noteDirectory records what a session's log has newly told of its directory. If another log has told
// the same, no guess can change, and the session takes that one's.
func (d *derivation) noteDirectory(session *sessionRow) error {
	dir := session.directory()
	copied, err := d.affect(`UPDATE sessions AS s SET repository = iif(on_disk, s.repository, o.repository), worktree = iif(on_disk, s.worktree, o.worktree)
		FROM (SELECT repository, worktree FROM sessions WHERE cwd = ?2 AND in_git = ?3 AND remote = ?4 AND id != ?1 LIMIT 1) o
		WHERE s.id = ?1`, session.id, dir.Path, dir.InGit, dir.Remote)
	if err != nil {
		return err
	}
	d.guessAgain = d.guessAgain || !copied
	return d.exec(`UPDATE sessions SET in_git = ?, remote = ? WHERE id = ?`, dir.InGit, dir.Remote, session.id)
}

// guessRepositories places the sessions whose directory was not found in a repository on this machine.
func (d *derivation) guessRepositories() error {
	if !d.guessAgain {
		return nil
	}
	type placed struct {
		repository.Directory
		least, most string
	}
	rows, err := collect(d.ctx, d, func(row scanner) (p placed, _ error) {
		err := row.Scan(&p.Path, &p.InGit, &p.Remote, &p.Found.Repository, &p.Found.Worktree, &p.least, &p.most)
		return p, err
	}, `SELECT cwd, coalesce(max(in_git), 0), max(remote), max(iif(on_disk, repository, '')), max(iif(on_disk, worktree, '')),
		min(repository || worktree), max(repository || worktree) FROM sessions WHERE cwd != '' GROUP BY cwd`)
	if err != nil {
		return err
	}
	directories := make([]repository.Directory, len(rows))
	for i, row := range rows {
		directories[i] = row.Directory
	}
	guesses := repository.Guess(directories)
	for _, row := range rows {
		guess := guesses[row.Path]
		if row.least == row.most && row.most == guess.Repository+guess.Worktree {
			continue
		}
		revision, err := nextRevision(d.tx)
		if err != nil {
			return err
		}
		if err := d.exec(`UPDATE sessions SET repository = ?, worktree = ?, revision = ? WHERE cwd = ? AND NOT on_disk`,
			guess.Repository, guess.Worktree, revision, row.Path); err != nil {
			return err
		}
	}
	return nil
}
