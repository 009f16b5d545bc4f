package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Find describes the process that has this pid now, or returns ErrGone.
func Find(pid int) (Info, error) {
	stat, err := os.ReadFile(procFile(pid, "stat"))
	if err != nil {
		return Info{}, ErrGone
	}
	// The name may itself hold spaces and brackets.
	opening, closing := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	const state, parent, group, terminal, foreground, start = 0, 1, 2, 4, 5, 19
	fields := strings.Fields(string(stat[closing+1:]))
	if opening < 0 || len(fields) <= start || fields[state] == "Z" || fields[state] == "X" {
		return Info{}, ErrGone
	}
	number := func(field int) int64 {
		n, _ := strconv.ParseInt(fields[field], 10, 64)
		return n
	}
	return Info{
		ID:     ID{PID: pid, Start: number(start)},
		Name:   string(stat[opening+1 : closing]),
		Parent: int(number(parent)), Group: int(number(group)),
		Terminal: number(terminal), ForegroundGroup: int(number(foreground)),
		Stopped: fields[state] == "T",
	}, nil
}

// PIDs lists the processes without describing them, at a small part of the cost of All.
func PIDs() ([]int, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	var pids []int
	for _, name := range names {
		if name[0] <= '9' {
			pid, _ := strconv.Atoi(name)
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// All lists the running processes.
func All() ([]Info, error) {
	pids, err := PIDs()
	var all []Info
	for _, pid := range pids {
		if info, err := Find(pid); err == nil {
			all = append(all, info)
		}
	}
	return all, err
}

// Stat describes the file that an absolute path names for the process, which may be in a container.
func (id ID) Stat(path string) (os.FileInfo, error) { return os.Stat(procFile(id.PID, "root") + path) }

// StartedAt is when the process started, by today's clock.
func (id ID) StartedAt() time.Time {
	const tick = time.Second / 100 // USER_HZ is 100 on every architecture that Go supports
	uptime, _ := os.ReadFile("/proc/uptime")
	seconds, _, _ := strings.Cut(string(uptime), " ")
	up, _ := time.ParseDuration(seconds + "s")
	return time.Now().Add(time.Duration(id.Start)*tick - up)
}

func args(pid int) ([]string, error) {
	data, err := os.ReadFile(procFile(pid, "cmdline"))
	return splitNUL(data), err
}

func environ(pid int) (Environ, error) {
	data, err := os.ReadFile(procFile(pid, "environ"))
	return splitNUL(data), err
}

func cwd(pid int) (string, error) { return os.Readlink(procFile(pid, "cwd")) }

func executable(pid int) (string, error) {
	path, err := os.Readlink(procFile(pid, "exe"))
	return strings.TrimSuffix(path, " (deleted)"), err
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
