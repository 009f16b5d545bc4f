package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/tmux"
)

// Attacher is an agent.Router that can show a background session in a terminal.
type Attacher interface {
	AttachCommand(agent.Instance) ([]string, error)
}

// Attachment is the way to an agent's screen.
type Attachment struct {
	// Pane is set if the operator is in its server, so that its Focus will do.
	Pane tmux.Pane
	// Command shows the screen in the terminal that runs it.
	Command []string
}

// Attach returns the way to a session's screen, for an operator who has this value of $TMUX.
func (s *Service) Attach(ctx context.Context, key event.SessionKey, tmuxVariable string) (Attachment, error) {
	v, err := s.view(ctx, key)
	if err == nil && !v.session.TopLevel() {
		v, err = s.view(ctx, v.session.ParentKey())
	}
	if err != nil {
		return Attachment{}, err
	}
	attacher, attaches := routerAs[Attacher](v.agent)
	pane := v.seen.Pane
	switch socket, _, _ := strings.Cut(tmuxVariable, ","); {
	case v.elsewhere():
		return Attachment{}, &Impossible{fmt.Sprintf("its screen is on %s", v.status.Host), fmt.Sprintf("log in there, as with `ssh -t %s reins attach %s`", v.status.Host, human.ShortID(v.session.Key.ID))}
	case v.ended():
		return Attachment{}, v.notRunning()
	case v.seen.Job != "" && attaches:
		command, err := attacher.AttachCommand(v.seen.Instance)
		return Attachment{Command: command}, err
	case pane.IsZero():
		return Attachment{}, &Impossible{"it is not running in a tmux pane that reins knows of", "`reins stop` and then `reins resume` move it into one"}
	case socket == "":
		return Attachment{Command: pane.AttachCommand()}, nil
	case socket == string(pane.Server):
		return Attachment{Pane: pane, Command: pane.AttachCommand()}, nil
	}
	// tmux refuses to run inside another unless the variable is unset.
	return Attachment{Command: slices.Concat([]string{"env", "-u", "TMUX"}, pane.AttachCommand())}, nil
}

// AttachText is an entry's Attach for people, with the machine on which to run it.
func AttachText(entry event.Entry) string {
	if entry.Host == "" || entry.Attach == "" {
		return entry.Attach
	}
	return fmt.Sprintf("%s (on %s)", entry.Attach, entry.Host)
}
