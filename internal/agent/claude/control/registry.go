package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
)

// registry reads the file that each process keeps in sessions/. It stays behind after a crash.
type registry struct{ dir string }

type registration struct {
	PID       int    `json:"pid"`
	SessionID string `json:"sessionId"`
	Cwd       string `json:"cwd"`
	StartedAt int64  `json:"startedAt"`
	// ProcStart is on Linux the start time that the kernel gives, and on macOS the one that ps prints, in UTC.
	ProcStart  string `json:"procStart"`
	PIDDomain  string `json:"pidDomain"`
	Kind       string `json:"kind"`
	Entrypoint string `json:"entrypoint"`
	Socket     string `json:"messagingSocketPath"`
	Status     string `json:"status"`
	WaitingFor string `json:"waitingFor"`
	StatusAt   int64  `json:"statusUpdatedAt"`
	Job        string `json:"jobId"`
	// Spare marks a process that the daemon keeps ready, and ParkedAs one whose session has gone on
	// in the background as that job. Neither has a session.
	Spare    bool   `json:"spare"`
	ParkedAs string `json:"parkedJobId"`
}

func (r registry) Find(context.Context, agent.Logs) ([]agent.Instance, error) {
	dir := filepath.Join(r.dir, "sessions")
	files, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var instances []agent.Instance
	for _, file := range files {
		if !file.Type().IsRegular() || filepath.Ext(file.Name()) != ".json" {
			continue
		}
		if entry, ok := readRegistration(filepath.Join(dir, file.Name())); ok && !entry.Spare && entry.ParkedAs == "" {
			instances = append(instances, entry.instance(thisSystem(), daemon(r)))
		}
	}
	return instances, err
}

// readRegistration tries again when it catches the file half written: a session that seemed gone
// for a moment would fail its queued actions. On a busy machine the writer can pause for most of a second.
func readRegistration(path string) (registration, bool) {
	for range 100 {
		var entry registration
		data, err := os.ReadFile(path)
		if err != nil {
			break
		}
		if json.Unmarshal(data, &entry) == nil {
			return entry, entry.SessionID != "" && entry.PID > 0
		}
		if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()).Abs() > time.Second {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return registration{}, false
}

// quit looks at the session's job and among the last things that were typed, since neither `claude stop`
// nor /exit leaves anything in its log.
func (r registry) quit(session string, since time.Time) bool {
	const recent = 64 << 10
	if j := daemon(r).job(fmt.Sprintf("%.8s", session)); j.Session == session && j.State == "stopped" && j.UpdatedAt.After(since) {
		return true
	}
	file, err := os.Open(filepath.Join(r.dir, "history.jsonl"))
	if err != nil {
		return false
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	history, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-recent), recent))
	for _, line := range slices.Backward(strings.Split(string(history), "\n")) {
		if typed := gjson.Parse(line); typed.Get("sessionId").Str == session {
			return live.Among("/exit /quit", strings.TrimSpace(typed.Get("display").Str)) && typed.Get("timestamp").Int() >= since.UnixMilli()
		}
	}
	return false
}

func (r registration) instance(s system, d daemon) agent.Instance {
	i := agent.Instance{Session: r.SessionID, Cwd: r.Cwd}
	if !s.sees(r) {
		i.State, i.Why = event.StateUnknown, "it was registered in another container or machine, whose processes cannot be seen"
		return i
	}
	process, sure := s.process(r)
	if process.IsZero() {
		i.State, i.Why = event.StateCrashed, fmt.Sprintf("process %d is gone, but left its registration behind", r.PID)
		return i
	}
	i.Process, i.Address = process, r.Socket
	if !sure {
		i.Doubt = fmt.Sprintf("process %d has the pid that the session registered, but not its start time", r.PID)
	}
	i.Headless = r.Entrypoint != "cli" || r.Kind == "bg"
	i.Why = fmt.Sprintf("process %d reports %q", r.PID, strings.TrimSuffix(r.Status+": "+r.WaitingFor, ": "))
	if r.Kind == "bg" && r.Job != "" {
		i.Job, i.FindOrigin = r.Job, func() (agent.Origin, error) { return d.origin(r.Job) }
		i.Why += ", in the background as job " + r.Job
	}
	i.Since = time.UnixMilli(cmp.Or(r.StatusAt, r.StartedAt)) // hook.sh knows a turn by this very number
	switch r.Status {
	case "busy":
		i.State = event.StateWorking
	case "idle", "shell": // with "shell", only a background command still runs
		i.State, i.Pending = event.StateIdle, r.Status == "shell"
	case "waiting":
		i.State, i.Ask = event.StateBlocked, r.ask()
	default:
		i.State = event.StateUnknown
	}
	return i
}

func (r registration) ask() agent.Ask {
	// The time changes with each request, even when one follows another at once.
	ask := agent.Ask{ID: fmt.Sprintf("%d-%d", r.PID, r.StatusAt), Kind: agent.AskDialog}
	switch r.WaitingFor {
	case "permission prompt":
		ask.Kind = agent.AskPermission
	case "input needed":
		ask.Kind = agent.AskQuestion
	}
	return ask
}
