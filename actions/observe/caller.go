package observe

import (
	"slices"

	"reins/internal/event"
	"reins/internal/proc"
)

// Above returns the sessions that a process may be working for: those of the nearest agent among
// its ancestors. Where that agent has several, only those in the middle of a turn can be calling.
// There are none if no agent is above the process, or if the nearest one's session is not known.
func (s *Snapshot) Above(process proc.ID) []event.SessionKey {
	line := process.Lineage()
	nearest := slices.IndexFunc(line, func(ancestor proc.Info) bool { return slices.Contains(s.processes, ancestor.ID) })
	if nearest < 0 {
		return nil
	}
	held := slices.DeleteFunc(s.Running(), func(key event.SessionKey) bool {
		return s.seen[key].Process != line[nearest].ID && !slices.Contains(s.seen[key].Shared, line[nearest].ID)
	})
	if busy := slices.DeleteFunc(slices.Clone(held), func(key event.SessionKey) bool { return !s.seen[key].Busy() }); len(busy) > 0 {
		return busy
	}
	return held
}

// Daemons returns the processes that serve several sessions.
func (s *Snapshot) Daemons() (daemons []proc.ID) {
	for _, seen := range s.seen {
		daemons = append(daemons, seen.Shared...)
	}
	return daemons
}
