package rig

import (
	"slices"
	"strconv"
	"strings"

	"reins/internal/proc"
)

// Git runs git in the project, which must succeed.
func (l *Lab) Git(args ...string) string {
	l.T.Helper()
	result := l.Run(l.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...))
	if result.Code != 0 {
		l.T.Fatalf("git %q: %s", args, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

// Repository makes the project a repository with one commit, and an ignored .env that worktrees get.
func (l *Lab) Repository() {
	l.T.Helper()
	l.Write(".env", "KEY=1\n")
	l.Write(".gitignore", ".env\n")
	l.Write(".worktreeinclude", ".env\n")
	l.Git("init", "-q")
	l.Git("add", ".")
	l.Git("commit", "-qm", "Begin")
}

// StandsBy reports whether the reins that `reins start` leaves in the background is running.
func (l *Lab) StandsBy() bool {
	all, _ := proc.All()
	return slices.ContainsFunc(all, func(info proc.Info) bool {
		args, _ := info.Args()
		env, _ := info.Environ()
		return slices.Contains(args, "__standby") && env.Get("HOME") == l.Home
	})
}

// TrustAndStart starts an agent that asks for trust, and checks that the start completes only once that is given.
func (l *Lab) TrustAndStart(model *Model, agent string) {
	l.T.Helper()
	l.Repository()
	result := l.Try("start", "--agent", agent, "--worktree", "--budget", "7", "--json", "TRUST me")
	waiting := Lines[Action](l, result.Stdout)
	if result.Code != 1 || len(waiting) != 1 || !strings.Contains(waiting[0].Reason, "reins approve "+waiting[0].Session) || len(model.Requests()) > 0 {
		l.T.Fatalf("it does not wait for trust: %+v", result)
	}
	l.Act("approve", waiting[0].Session)
	model.Await("TRUST me")
	done := Lines[Action](l, l.Reins("actions", "--wait", strconv.Itoa(waiting[0].ID), "--json"))[0]
	rules := l.Reins("guard", ".", "--json")
	for _, want := range []string{`"session":"` + done.Session, `"budget":"7"`, `"checkpoints":"on"`, `"enforced":true`} {
		if !strings.Contains(rules, want) || done.Status != "delivered" {
			l.T.Errorf("the start is %+v, and its guard lacks %s: %s", done, want, rules)
		}
	}
}

// StartFails checks that a start in a worktree names its cause, and leaves no pane, worktree, branch or ref.
func (l *Lab) StartFails(agent, cause string) {
	l.T.Helper()
	l.Repository()
	if result := l.Try("start", "--agent", agent, "--worktree", "Hello"); result.Code != 1 || !strings.Contains(result.Stderr, cause) {
		l.T.Fatalf("want a failure with %q, got %+v", cause, result)
	}
	refs, panes := l.Git("for-each-ref", "--format=%(refname)"), l.Run(l.Command("tmux", "list-panes", "-a")).Stdout
	if refs != l.Git("symbolic-ref", "HEAD") || panes != "" || l.Exists(".reins") {
		l.T.Errorf("it left the refs %q, the panes %q, or its folder", refs, panes)
	}
}
