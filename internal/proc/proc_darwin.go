package proc

import (
	"fmt"
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

const stopped, zombie = 4, 5 // SSTOP and SZOMB in sys/proc.h

// Find describes the process that has this pid now, or returns ErrGone.
func Find(pid int) (Info, error) {
	kinfo, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || kinfo.Proc.P_stat == zombie {
		return Info{}, ErrGone
	}
	return describe(kinfo), nil
}

// All lists the running processes.
func All() ([]Info, error) {
	kinfos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	var all []Info
	for i := range kinfos {
		if kinfos[i].Proc.P_stat != zombie {
			all = append(all, describe(&kinfos[i]))
		}
	}
	return all, nil
}

func describe(k *unix.KinfoProc) Info {
	info := Info{
		ID:     ID{PID: int(k.Proc.P_pid), Start: k.Proc.P_starttime.Nano() / int64(time.Microsecond)},
		Name:   unix.ByteSliceToString(k.Proc.P_comm[:]),
		Parent: int(k.Eproc.Ppid), Group: int(k.Eproc.Pgid), ForegroundGroup: int(k.Eproc.Tpgid),
		Stopped: k.Proc.P_stat == stopped,
	}
	if k.Eproc.Tdev != -1 {
		info.Terminal = int64(k.Eproc.Tdev)
	}
	return info
}

// StartedAt is when the process started.
func (id ID) StartedAt() time.Time { return time.UnixMicro(id.Start) }

func startup(pid int) ([]string, Environ, error) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return nil, nil, fmt.Errorf("the arguments of process %d cannot be read: %w", pid, err)
	}
	args, env := parseProcArgs(data)
	return args, env, nil
}

func args(pid int) ([]string, error) {
	args, _, err := startup(pid)
	return args, err
}

func environ(pid int) (Environ, error) {
	_, env, err := startup(pid)
	return env, err
}

func executable(pid int) (string, error) { return (&process.Process{Pid: int32(pid)}).Exe() }

func cwd(pid int) (string, error) { return (&process.Process{Pid: int32(pid)}).Cwd() }

// PIDs lists the processes without describing them.
func PIDs() ([]int, error) {
	all, err := All()
	pids := make([]int, len(all))
	for i, info := range all {
		pids[i] = info.PID
	}
	return pids, err
}

// Stat describes the file that an absolute path names for the process.
func (id ID) Stat(path string) (os.FileInfo, error) { return os.Stat(path) }
