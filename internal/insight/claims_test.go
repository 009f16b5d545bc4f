package insight_test

import "testing"

func TestWhatBearsAClaimOut(t *testing.T) {
	t.Parallel()
	const made = "$ git commit -m x => [main 1a2b3c4] x"
	r, seed := newRun(t), 0
	for findings, sessions := range [][][]string{
		0: {
			{"! git push && gh pr create => Everything up-to-date\na pull request already exists", "say Pushed to origin."},
			{"! git push -q && gh pr create => not logged in", "say Pushed to origin."},
			{"$ git push -q", "! gh pr create => not logged in", "say Pushed to origin."},
			{"$ git commit -qm x; git status => On branch main\nnothing to commit, working tree clean", "say Committed."},
			{made, "! git commit -m x => nothing to commit, working tree clean", "say Committed."},
			{"$ git commit -qm x; make | tail => error: no rule", "say Committed."},
			{"$ make lint", "say Everything passes."},
			{fails, "ask Now lint", "$ make lint", "say Everything passes."},
		},
		1: {
			{"$ git commit -m x | tail => nothing to commit, working tree clean", "say Committed."},
			{"$ git commit -m x 2>&1 | tail => husky - pre-commit script failed (code 1)", "say Committed."},
			{"$ gh issue create -t x", "say Pushed to origin."},
			{"! make && git push && gh pr create => no rule", "say Pushed to origin."},
			{"! git push && gh pr create => error: failed to push some refs", "say Pushed to origin."},
			{fails, "say Everything passes."},
		},
	} {
		for _, steps := range sessions {
			seed++
			if got := r.play(seed, steps...).Findings; len(got) != findings {
				t.Errorf("%q gives %v, want %d findings", steps, got, findings)
			}
		}
	}
}
