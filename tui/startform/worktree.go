package startform

import (
	"cmp"
	"context"
	"errors"

	"reins/actions"
	"reins/internal/safetext"
	"reins/tui/ui"
)

func removeWorktree(env *ui.Env, acting Actions) {
	checkout := env.Session().Checkout
	if checkout.Worktree == "" {
		env.Say("this session is not in a worktree")
		return
	}
	ui.Load(env, &env.Preparing, func(ctx context.Context) (actions.Worktree, error) {
		all, err := acting.Worktrees(ctx, checkout.Repository)
		for _, w := range all {
			if string(w.Root) == checkout.Worktree {
				return w, w.Removable()
			}
		}
		return actions.Worktree{}, cmp.Or(err, errors.New("its worktree is gone already"))
	}, func(w actions.Worktree) {
		remove := func() {
			ui.Load(env, nil, func(ctx context.Context) (string, error) { return acting.RemoveWorktree(ctx, w) }, env.Say)
		}
		text := cmp.Or(w.Question(), "The worktree "+w.Name()+" holds no work of its own.")
		env.Offer(env.Menu("Remove the worktree?", safetext.Line(text), ui.Choice{Key: "y", Label: "remove it", Run: remove}))
	})
}
