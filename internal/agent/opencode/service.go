package opencode

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
	"reins/internal/outside"
	"reins/internal/proc"
)

// service is the background process that runs the turns of every terminal of OpenCode 2. An instance's
// Address is the file in which it names its port and password.
type service struct {
	api
	pid int
}

func readService(file string) (_ service, ok bool) {
	data, _ := os.ReadFile(file) // without one, there is no service
	stated := gjson.ParseBytes(data)
	at, err := url.Parse(stated.Get("url").Str)
	if err != nil || !net.ParseIP(at.Hostname()).IsLoopback() {
		return service{}, false
	}
	return service{api{at.Host, proc.Environ{"OPENCODE_SERVER_PASSWORD=" + stated.Get("password").Str}}, int(stated.Get("pid").Int())}, true
}

// askAll gets the word of version 1's servers and of version 2's service.
func askAll(ctx context.Context, processes []*live.Process, recent []event.Session) []live.Report {
	withPort := slices.DeleteFunc(slices.Clone(processes), func(p *live.Process) bool { return address(p.Line) == "" || p.Line.Has(`--service`) })
	return append(askServers(ctx, withPort, recent), askService(ctx, processes)...)
}

// askService also marks the service's clients, which is not known as they start: the first one starts it.
func askService(ctx context.Context, processes []*live.Process) (reports []live.Report) {
	at := slices.IndexFunc(processes, func(p *live.Process) bool { return p.Role == live.Server && p.Line.Has(`--service`) })
	if at < 0 {
		return nil
	}
	holder := processes[at]
	file := filepath.Join(agent.Env{Home: holder.Env.Get("HOME"), Getenv: holder.Env.Get}.Folder("XDG_STATE_HOME", ".local/state"), "opencode", "service.json")
	s, ok := readService(file)
	if !ok || s.pid != holder.PID {
		return nil
	}
	program, _ := holder.Executable()
	for _, p := range processes {
		if own, _ := p.Executable(); own == program && p.Role != live.Server && !p.Line.Has(`--standalone --server`) {
			p.Client, p.Address = true, file
		}
	}
	active, _ := outside.Read(ctx, s.call("status", lookPatience), s.active) // without an answer, the screens and the logs decide
	for id, instance := range active {
		instance.Session, instance.Address, instance.Why = id, file, fmt.Sprintf("OpenCode's service says that it is %s", instance.State)
		reports = append(reports, live.Report{Instance: instance, Holder: holder})
	}
	return reports
}

// active returns the state of each top-level session that is at work or waits for an answer, itself or in a subagent.
func (s service) active(ctx context.Context) (map[string]agent.Instance, error) {
	running, err := s.get(ctx, "/api/session/active")
	states := map[string]agent.Instance{}
	for id := range running.Get("data").Map() {
		root := s.topSession(ctx, id)
		rootID := root.Get("id").Str
		if rootID == "" || states[rootID].State == event.StateBlocked {
			continue
		}
		instance := agent.Instance{State: event.StateWorking, Cwd: root.Get("location.directory").Str, Ask: s.openRequest(ctx, id)}
		if instance.Ask.ID != "" {
			instance.State = event.StateBlocked
		} else if _, busy := running.Get("data").Map()[rootID]; !busy {
			instance.State, instance.Pending = event.StateIdle, true
		}
		states[rootID] = instance
	}
	return states, err
}

func servicePath(session string) string { return "/api" + sessionPath(session) }

func (s service) topSession(ctx context.Context, id string) gjson.Result {
	session, _ := s.get(ctx, servicePath(id))
	if parent := session.Get("data.parentID").Str; parent != "" {
		return s.topSession(ctx, parent)
	}
	return session.Get("data")
}

// openRequest gives a permission its path as its id, since the session that it belongs to may be a subagent.
func (s service) openRequest(ctx context.Context, session string) agent.Ask {
	permissions, _ := s.get(ctx, servicePath(session)+"/permission")
	if first := permissions.Get("data.0"); first.Exists() {
		ask := agent.Ask{ID: url.PathEscape(session) + "/permission/" + url.PathEscape(first.Get("id").Str), Kind: agent.AskPermission, Tool: first.Get("action").Str}
		ask.Text = permissionText(first.Get("resources"), first.Get("metadata"))
		return ask
	}
	forms, _ := s.get(ctx, servicePath(session)+"/form")
	if first := forms.Get("data.0"); first.Exists() {
		return agent.Ask{ID: first.Get("id").Str, Kind: agent.AskDialog, Text: first.Get("title").Str}
	}
	return agent.Ask{}
}

// serviceRouter is router for either version.
type serviceRouter struct{ router }

func (r serviceRouter) Capabilities() []agent.Capability {
	capabilities := r.router.Capabilities()
	capabilities[0].When += ", or uses the service of version 2"
	return capabilities
}

func (r serviceRouter) Routes(ctx context.Context, target agent.Target) []agent.Route {
	instance := target.Instance
	if !filepath.IsAbs(instance.Address) {
		return r.router.Routes(ctx, target)
	}
	s, ok := readService(instance.Address)
	if !ok || instance.Session == "" || instance.Doubt != "" { // it may be that of a terminal with a server of its own
		return nil
	}
	path := servicePath(instance.Session)
	return []agent.Route{{
		Channel: channelHTTP, AsUser: true, States: []event.State{event.StateIdle, event.StateWorking, event.StateLimited},
		Steer: func(ctx context.Context, text, _ string) error {
			return s.post(ctx, path+"/prompt", map[string]string{"text": text, "delivery": "steer"})
		},
		Interrupt: func(ctx context.Context) error { return s.post(ctx, path+"/interrupt", nil) },
		Answer: func(ctx context.Context, answer agent.Answer) error {
			decision := "reject"
			if answer.Approve {
				decision = "once"
			}
			return s.post(ctx, "/api/session/"+instance.Ask.ID+"/reply", map[string]string{"decision": decision})
		},
	}}
}
