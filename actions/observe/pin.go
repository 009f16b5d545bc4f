package observe

import (
	"context"
	"fmt"
	"slices"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// WrongPane is the error for a pane that does not show the session.
type WrongPane struct{ Why, Remedy string }

func (e *WrongPane) Error() string { return e.Why + "; " + e.Remedy }

// PinPane matches a session to the agent in a pane, for the life of that process.
func (o *Observer) PinPane(ctx context.Context, key event.SessionKey, pane tmux.Pane) error {
	screen, err := pane.Read(ctx)
	if err != nil {
		return err
	}
	front, err := screen.Foreground()
	if err != nil || pane.Free(ctx) == nil {
		return &WrongPane{"pane " + pane.ID + " runs no agent", "name the pane that shows the agent"}
	}
	seen := Sighting{Instance: agent.Instance{Process: front.ID}, Pane: pane}
	if finder := o.agents[key.Agent].Controller.Finder; finder != nil {
		instances, err := finder.Find(ctx, agentLogs{o.store, key.Agent})
		if err != nil {
			return err
		}
		at := slices.IndexFunc(instances, func(i agent.Instance) bool { return !i.Headless && screen.Reaches(i.Process) == nil })
		if at < 0 {
			return &WrongPane{fmt.Sprintf("pane %s runs %s, not %s", pane.ID, front.Name, key.Agent), "name the pane that shows the agent"}
		}
		seen.Instance = pinnedInstance(instances, instances[at].Process, key.ID)
		if seen.Session != key.ID {
			return &WrongPane{fmt.Sprintf("pane %s has session %s", pane.ID, seen.Session), "name that session, or another pane"}
		}
	}
	r, err := o.describe(ctx, key, seen)
	if err != nil {
		return err
	}
	r.Pinned = true
	return o.SaveRecord(ctx, key, r)
}

// pins returns the session that each of an agent's pinned processes has. The latest pin wins.
func (o *Observer) pins(name event.Agent) map[proc.ID]string {
	o.pinned = slices.DeleteFunc(o.pinned, func(key event.SessionKey) bool {
		return !o.records[key].Pinned || !o.records[key].Process.Alive()
	})
	slices.SortFunc(o.pinned, func(a, b event.SessionKey) int { return o.records[a].SeenAt.Compare(o.records[b].SeenAt) })
	pins := map[proc.ID]string{}
	for _, key := range o.pinned {
		if key.Agent == name {
			pins[o.records[key].Process] = key.ID
		}
	}
	return pins
}
