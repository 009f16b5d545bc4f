package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
)

// Action is the output of an action's command.
type Action struct {
	ID                                                  int
	Action, Session, Channel, Status, Successor, Reason string
	Origin, Text, Handoff, Attach, Host                 string
}

// Act runs an action, which must be delivered.
func (l *Lab) Act(args ...string) Action {
	l.T.Helper()
	actions := Lines[Action](l, l.Reins(append(args, "--json", "--timeout", patience.String())...))
	if len(actions) != 1 || actions[0].Status != "delivered" {
		l.T.Fatalf("reins %q: want one delivered action, got %+v", args, actions)
	}
	return actions[0]
}

// KilledBeforeEnter runs a steer whose sender is killed between its paste and its Enter, and returns the action's id.
func (l *Lab) KilledBeforeEnter(session, text string) string {
	l.T.Helper()
	tmux, err := exec.LookPath("tmux")
	l.Must(err)
	shim := filepath.Join(l.Home, "killing", "tmux")
	l.Write(shim, "#!/bin/sh\ncase \"$*\" in *send-keys*Enter) kill -9 $PPID; exit;; esac\nexec "+tmux+" \"$@\"\n")
	sender := l.Command("reins", "steer", session, text)
	sender.Env = append(slices.Clone(sender.Env), "PATH="+filepath.Dir(shim)+":"+os.Getenv("PATH"))
	if out, _ := sender.CombinedOutput(); sender.ProcessState.ExitCode() != -1 {
		l.T.Fatalf("the sender was not killed: %s", out)
	}
	return strconv.Itoa(Lines[Action](l, l.Reins("actions", session, "--json", "--limit", "1"))[0].ID)
}

// Session is a line of `reins sessions`.
type Session struct {
	ID, Agent, State, Parent, Relation, Host string
}

// Session returns what reins says of a session, or the zero value if it does not list it.
func (l *Lab) Session(id string) Session {
	l.T.Helper()
	sessions := Lines[Session](l, l.Try("sessions", "--json", "--limit", "0").Stdout)
	if i := slices.IndexFunc(sessions, func(s Session) bool { return s.ID == id }); i >= 0 {
		return sessions[i]
	}
	return Session{}
}

// AwaitState waits until reins shows the session in the state.
func (l *Lab) AwaitState(id, state string) {
	l.T.Helper()
	l.Until("reins shows "+id+" as "+state, func() bool { return l.Session(id).State == state })
}
