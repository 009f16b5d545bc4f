package control

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"reins/internal/proc"
)

// system is what differs between Linux and macOS in telling whose a pid is.
type system struct {
	// pidSpace names the namespace of this process's pids on Linux. macOS has none.
	pidSpace  string
	find      func(pid int) (proc.Info, error)
	startedAt func(proc.ID) time.Time
}

var thisSystem = sync.OnceValue(func() system {
	pidSpace, _ := os.Readlink("/proc/self/ns/pid")
	return system{pidSpace, proc.Find, proc.ID.StartedAt}
})

// sees reports whether a registration's pid means anything here. A container that shares the folder has its own.
func (s system) sees(r registration) bool {
	if s.pidSpace == "" {
		return r.PIDDomain == "" || strings.HasPrefix(r.PIDDomain, "darwin")
	}
	return r.PIDDomain == "" || strings.HasSuffix(r.PIDDomain, s.pidSpace)
}

// process returns the process that may have written a registration, or none if that has ended.
// It is sure only if the start times agree, since the pid may have gone to a stranger.
func (s system) process(r registration) (id proc.ID, sure bool) {
	info, err := s.find(r.PID)
	if err != nil {
		return proc.ID{}, false
	}
	if start, err := strconv.ParseInt(r.ProcStart, 10, 64); err == nil {
		if start != info.Start {
			return proc.ID{}, false
		}
		return info.ID, true
	}
	began := s.startedAt(info.ID)
	if stated, err := time.Parse(time.ANSIC, r.ProcStart); err == nil && stated.Unix() == began.Unix() {
		return info.ID, true
	}
	if began.After(time.UnixMilli(r.StartedAt).Add(time.Second)) {
		return proc.ID{}, false
	}
	return info.ID, false
}
