package observe

import (
	"fmt"
	"slices"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
)

// matchProcesses gives each session one instance, with a doubt where processes and sessions are not one to one.
func matchProcesses(instances []agent.Instance, pins map[proc.ID]string) map[string]agent.Instance {
	matched := map[string]agent.Instance{}
	sessionsOf := map[proc.ID]int{}
	for _, i := range instances {
		if _, pinned := pins[i.Process]; pinned || i.Session == "" {
			continue
		}
		other, twice := matched[i.Session]
		switch {
		case twice && i.State == event.StateCrashed:
			continue
		case twice && other.State != event.StateCrashed:
			i.Doubt = fmt.Sprintf("both process %d and process %d may have this session", other.Process.PID, i.Process.PID)
		}
		matched[i.Session] = i
		sessionsOf[i.Process]++
	}
	for id, i := range matched {
		if n := sessionsOf[i.Process]; n > 1 && !i.Process.IsZero() && i.Doubt == "" {
			i.Doubt = fmt.Sprintf("process %d may have any of %d sessions", i.Process.PID, n)
			matched[id] = i
		}
	}
	for process, id := range pins {
		i := pinnedInstance(instances, process, id)
		matched[i.Session] = i
	}
	return matched
}

func pinnedInstance(instances []agent.Instance, process proc.ID, session string) agent.Instance {
	own := slices.DeleteFunc(slices.Clone(instances), func(i agent.Instance) bool { return i.Process != process })
	pinned := agent.Instance{State: event.StateUnknown, Why: "the operator named its pane"}
	switch at := slices.IndexFunc(own, func(i agent.Instance) bool { return i.Session == session }); {
	case at >= 0:
		pinned = own[at]
	case len(own) == 1 && own[0].Session != "" && own[0].Doubt == "":
		return own[0] // the finder is sure that the process has gone on to another session
	case len(own) > 0:
		pinned.Shared, pinned.Cwd, pinned.Address = own[0].Shared, own[0].Cwd, own[0].Address
		if at := slices.IndexFunc(own, func(i agent.Instance) bool { return i.Session == "" }); at >= 0 {
			pinned = own[at] // what is known of the process, whichever session it has
		}
	}
	pinned.Session, pinned.Process, pinned.Doubt = session, process, ""
	return pinned
}
