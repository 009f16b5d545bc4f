// Package proc inspects and stops processes on Linux and macOS. A process is known by its pid and
// its start time together, so that one that reuses a pid is never taken for another.
package proc

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
)

// ErrGone says that the process has ended.
var ErrGone = errors.New("the process has ended")

// ErrHiddenEnviron says that a process shows no environment, as the shells and other programs of macOS itself do.
var ErrHiddenEnviron = errors.New("the system does not show the environment of the process")

// ID identifies a process. The zero value is no process.
type ID struct {
	PID int `json:"pid"`
	// Start is in the system's own unit: clock ticks since boot on Linux, microseconds on macOS.
	Start int64 `json:"start"`
}

// IsZero reports whether id names no process.
func (id ID) IsZero() bool { return id == ID{} }

// Info is what the system tells of a process at little cost.
type Info struct {
	ID
	// Name is the short name of the program, cut to 15 or 16 bytes.
	Name   string
	Parent int
	Group  int
	// Terminal is the device number of the controlling terminal, or 0.
	Terminal int64
	// ForegroundGroup is the process group that reads that terminal.
	ForegroundGroup int
	// Stopped says that it is suspended, as by Ctrl+Z.
	Stopped bool
}

// Foreground reports whether keys typed in the process's terminal go to its group.
func (i Info) Foreground() bool { return i.Terminal != 0 && i.Group == i.ForegroundGroup }

// Info describes the process, or returns ErrGone.
func (id ID) Info() (Info, error) {
	info, err := Find(id.PID)
	if err != nil || info.ID != id {
		return Info{}, ErrGone
	}
	return info, nil
}

// Alive reports whether the process still runs. A zombie does not.
func (id ID) Alive() bool {
	_, err := id.Info()
	return err == nil
}

// Args returns the command line.
func (id ID) Args() ([]string, error) { return whileAlive(id, args) }

// Environ returns the environment that the process started with.
func (id ID) Environ() (Environ, error) {
	env, err := whileAlive(id, environ)
	if err == nil && len(env) == 0 {
		return nil, ErrHiddenEnviron
	}
	return env, err
}

// PassedOn returns the process's environment or, where that is hidden, that of its nearest descendant
// that shows one. It is empty if none does.
func (id ID) PassedOn() Environ {
	env, err := id.Environ()
	if !errors.Is(err, ErrHiddenEnviron) {
		return env
	}
	below, _ := Descendants([]ID{id}, nil)
	for _, descendant := range below {
		if env, err := descendant.Environ(); err == nil {
			return env
		}
	}
	slog.Debug("a hidden environment", "pid", id.PID)
	return nil
}

// Cwd returns the working directory.
func (id ID) Cwd() (string, error) { return whileAlive(id, cwd) }

// Executable returns the path of the running program.
func (id ID) Executable() (string, error) { return whileAlive(id, executable) }

// whileAlive checks the identity after the read, so that the answer is never another process's.
func whileAlive[T any](id ID, read func(pid int) (T, error)) (T, error) {
	value, err := read(id.PID)
	if !id.Alive() {
		var none T
		return none, ErrGone
	}
	return value, err
}

// Lineage returns the process and then its ancestors, nearest first. It is empty once it has ended.
func (id ID) Lineage() []Info {
	var line []Info
	for info, err := id.Info(); err == nil; info, err = Find(info.Parent) {
		line = append(line, info)
	}
	return line
}

// Environ is an environment, as NAME=value entries.
type Environ []string

// Get returns the value of a variable, or "".
func (e Environ) Get(name string) string {
	for _, entry := range e {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Without returns a copy that lacks the named variables.
func (e Environ) Without(names ...string) Environ {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

func splitNUL(data []byte) []string {
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}
