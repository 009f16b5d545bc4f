package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/proc"
)

// Hook is the channel to an agent outside tmux. The hook runs before and after each tool, so an
// interrupt lets a running tool or reply finish.
const Hook event.Channel = "hook"

// HookInterrupt is the reason that the hook gives for ending a turn, as the log shows it.
const HookInterrupt = "Interrupted through reins"

// hooks leaves files for hook.sh, in a folder beside the settings that name it.
type hooks struct{ dir string }

func (h hooks) folder() string { return filepath.Join(h.dir, "reins") }

func (h hooks) file(agentPID int, name int64, kind string) string {
	return filepath.Join(h.folder(), fmt.Sprintf("%d.%d.%s", agentPID, name, kind))
}

func (h hooks) Routes(_ context.Context, target agent.Target) []agent.Route {
	i := target.Instance
	if i.Process.IsZero() || i.Doubt != "" {
		return nil
	}
	route := agent.Route{Channel: Hook, Fallback: true, Closed: h.remedy(i)}
	switch {
	case route.Closed != "":
	case i.State == event.StateUnknown:
		route.Closed = "wait until it reports its status, by which the hook knows a turn"
	case i.State != event.StateBlocked:
		route.Interrupt = func(context.Context) error { return h.interrupt(i) }
	case i.Ask.Kind != agent.AskDialog && i.Ask.Kind != agent.AskTrust && (!i.Headless || i.Job != ""):
		route.Answer = func(_ context.Context, answer agent.Answer) error { return h.answer(i, answer) }
		route.Carries = agent.AnswerParts{Always: true, Reason: true, Choices: true}
		route.Interrupt = func(context.Context) error { return h.answer(i, agent.Answer{}) }
	}
	return []agent.Route{route}
}

// remedy says what it would take for the hook to run in this process, if anything.
func (h hooks) remedy(i agent.Instance) string {
	if installed, _ := h.Installed(); !installed {
		return "run `reins hooks install`"
	}
	disabled := setting(h.dir, i.Cwd, "disableAllHooks").Bool()
	origin, _ := i.Origin()
	args := origin.Args
	for at, arg := range args {
		sources, limited := strings.CutPrefix(arg, "--setting-sources=")
		if at > 0 && args[at-1] == "--setting-sources" {
			sources, limited = arg, true
		}
		if arg == "--bare" || limited && !strings.Contains(sources, "user") {
			return "start it with the user's settings, which hold the hooks of reins"
		}
		disabled = disabled || gjson.Get(arg, "disableAllHooks").Bool()
	}
	if disabled {
		return `take "disableAllHooks" out of its settings`
	}
	return ""
}

// interrupt stops every tool, a subagent's too, until the agent's status changes.
func (h hooks) interrupt(i agent.Instance) error {
	h.sweep(i.Process.PID)
	return os.WriteFile(h.file(i.Process.PID, i.Since.UnixMilli(), "stop"), nil, 0o600)
}

// sweep removes this process's earlier interrupts, and all that belongs to one that has ended.
func (h hooks) sweep(agentPID int) {
	files, _ := os.ReadDir(h.folder())
	for _, file := range files {
		first, _, _ := strings.Cut(file.Name(), ".")
		pid, err := strconv.Atoi(first)
		if err != nil {
			continue
		}
		if _, err := proc.Find(pid); err != nil || pid == agentPID && filepath.Ext(file.Name()) == ".stop" {
			_ = os.Remove(filepath.Join(h.folder(), file.Name())) // one that stays does nothing
		}
	}
}

// waiter returns the pid of the hook that waits beside the open dialog.
func (h hooks) waiter(i agent.Instance) (int64, error) {
	files, _ := os.ReadDir(h.folder())
	var waiting []int64
	for _, file := range files {
		var agentPID, hookPID int
		if _, err := fmt.Sscanf(file.Name(), "%d.%d.ask", &agentPID, &hookPID); err != nil || agentPID != i.Process.PID {
			continue
		}
		info, err := proc.Find(hookPID)
		if err == nil && slices.ContainsFunc(info.Lineage(), func(above proc.Info) bool { return above.ID == i.Process }) {
			waiting = append(waiting, int64(hookPID))
		}
	}
	if len(waiting) > 1 {
		return 0, errors.New("several requests are open, and the hooks cannot tell which is on screen")
	}
	if len(waiting) == 1 {
		dialog, _ := os.ReadFile(h.file(i.Process.PID, waiting[0], "ask"))
		if strings.TrimSpace(string(dialog)) == strconv.FormatInt(i.Since.UnixMilli(), 10) {
			return waiting[0], nil
		}
	}
	return 0, errors.New("no hook waits on this request")
}

func (h hooks) answer(i agent.Instance, answer agent.Answer) error {
	if script, _ := os.ReadFile(h.script()); string(script) != hookScript && (answer.Always || i.Ask.Kind == agent.AskQuestion) {
		return errors.New("the installed hook is too old for that; answer in the agent's terminal, and run `reins hooks install` for the next time")
	}
	hook, err := h.waiter(i)
	// A hook takes a moment to see the dialog, and that of the last one to leave.
	for deadline := time.Now().Add(2 * time.Second); err != nil; hook, err = h.waiter(i) {
		if time.Now().After(deadline) {
			return fmt.Errorf("%w; answer it in the agent's terminal", err)
		}
		time.Sleep(50 * time.Millisecond)
	}
	request, _ := os.ReadFile(h.file(i.Process.PID, hook, "request")) // without it, the agent seems to offer no rule
	decided, err := decide(i.Ask, answer, request)
	if err != nil {
		return err
	}
	text, err := json.Marshal(decided)
	if err != nil {
		return err
	}
	return replaceFile(h.file(i.Process.PID, hook, "answer"),
		`{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":`+string(text)+"}}\n")
}

func (hooks) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: Hook, Actions: []event.Verb{event.VerbInterrupt, event.VerbApprove, event.VerbDeny, event.VerbAnswer},
		When: "after `reins hooks install`"}}
}
