package control

import (
	"testing"
	"time"

	"reins/internal/event"
	"reins/internal/proc"
)

func TestOnMacOSAProcessIsSureOnlyByItsStartTime(t *testing.T) {
	began := time.Date(2026, time.September, 7, 9, 54, 7, 600e6, time.UTC)
	macOS := system{
		find: func(pid int) (proc.Info, error) {
			return proc.Info{ID: proc.ID{PID: pid, Start: began.UnixMicro()}}, nil
		},
		startedAt: func(id proc.ID) time.Time { return time.UnixMicro(id.Start) },
	}
	for name, c := range map[string]struct {
		procStart, domain string
		registered        time.Duration
		state             event.State
		doubt             bool
	}{
		"its own":                       {"Mon Sep  7 09:54:07 2026", "darwin", time.Second, event.StateIdle, false},
		"a later process with the pid":  {"Mon Sep  7 08:00:00 2026", "darwin", -time.Hour, event.StateCrashed, false},
		"the pid reused within moments": {"Mon Sep  7 09:54:06 2026", "darwin", -time.Second / 2, event.StateIdle, true},
		"an older process with the pid": {"Mon Sep  7 11:00:00 2026", "darwin", 2 * time.Hour, event.StateIdle, true},
		"no start time":                 {"", "", time.Second, event.StateIdle, true},
		"written in a container":        {"197909", "linux:abc:pid:[4026531836]", time.Hour, event.StateUnknown, false},
		"an older one from a container": {"197909", "", time.Hour, event.StateCrashed, false},
	} {
		r := registration{PID: 7, ProcStart: c.procStart, PIDDomain: c.domain, StartedAt: began.Add(c.registered).UnixMilli(), Status: "idle"}
		got := r.instance(macOS, daemon{})
		if got.State != c.state || (got.Doubt != "") != c.doubt || got.Process.IsZero() == (c.state == event.StateIdle) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
