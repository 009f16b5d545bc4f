package worktree

import (
	"context"
	"strings"
)

// RefNames lists the refs below a folder.
func (t Tree) RefNames(ctx context.Context, folder string) ([]string, error) {
	out, err := t.git(ctx, call{}, "for-each-ref", "--format=%(refname)", folder)
	return strings.Fields(out), err
}

// DeleteRefs deletes all of them, or none.
func (t Tree) DeleteRefs(ctx context.Context, refs []string) error {
	commands := "delete " + strings.Join(refs, "\ndelete ") + "\n"
	_, err := t.git(ctx, call{stdin: strings.NewReader(commands)}, "update-ref", "--no-deref", "--stdin")
	return err
}
