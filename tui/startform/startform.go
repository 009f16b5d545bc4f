// Package startform is the dialog that starts an agent, and the key that removes its worktree afterwards.
package startform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"reins/actions"
	"reins/actions/guard"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/tui/look"
	"reins/tui/ui"
)

// Actions starts agents, and removes their worktrees.
type Actions interface {
	Startable() []event.Agent
	Start(context.Context, actions.StartRequest) (event.Entry, error)
	Wait(ctx context.Context, id int64, onChange func(event.Entry)) (event.Entry, error)
	Worktrees(ctx context.Context, dir string) ([]actions.Worktree, error)
	RemoveWorktree(context.Context, actions.Worktree) (string, error)
}

// form outlives its closing, so that a prompt is not lost to Esc or to a start that fails.
type form struct {
	ui.Form
	actions  Actions
	dir      string
	starting ui.Slot

	prompt, agent, host, directory, worktree, flags *ui.Field
	// guards has a field for each of guard.Fields.
	guards []*ui.Field
}

// New returns the form and its keys. It offers dir as the place to work in.
func New(env *ui.Env, acting Actions, dir string) ui.Feature {
	f := &form{Form: ui.Form{Env: env, Title: env.Theme.Bold("Start an agent"), NameWidth: 21}, actions: acting, dir: dir}
	inWorktree := func(ui.Screen) bool { return env.Session().Worktree != "" && !env.Session().Status.State.Live() }
	return ui.Feature{Keys: append(ui.Group(ui.GroupAct,
		ui.BindIn(ui.Pane|ui.Welcome, "start", "N", "start a new agent", f.open).Hint(11, "new").Acting(),
		ui.BindIn(ui.Pane, "remove_worktree", "W", "remove the session's worktree", func() { removeWorktree(env, acting) }).HintWhen(inWorktree, 9, "remove worktree").Acting(),
	), ui.Group(ui.GroupDialogs,
		ui.Bind("accept", "enter", "start: launch the agent", (*form).start).Hint(1, "start"),
	)...)}
}

func (f *form) open() {
	if f.Items != nil {
		f.offerHosts()
		f.Env.Show(f)
		return
	}
	ui.Load(f.Env, &f.Env.Preparing, func(context.Context) ([]event.Agent, error) { return f.actions.Startable(), nil }, func(agents []event.Agent) {
		if len(agents) == 0 {
			f.Env.Fail(errors.New("reins knows no agent that it can start"))
			return
		}
		f.prompt = f.add("prompt", "what the agent is to do", "")
		f.agent = f.add("agent", "which agent to start", string(agents[0]), strings.Fields(human.Join(agents, " "))...)
		f.host = f.add("host", "the machine that it runs on; the choices are those that accept actions and are heard now", "")
		f.directory = f.add("directory", "where it works", f.Env.Path(f.dir))
		f.worktree = f.add("worktree", "yes for a git worktree and a branch of its own, or the name of that branch", "no", "no", "yes")
		f.flags = f.add("agent flags", "flags for the agent itself, with spaces between them", "")
		for _, field := range guard.Fields() {
			help := fmt.Sprintf("guard: %s (%s)", field.Help, cmp.Or(strings.Join(field.Choices, ", "), field.Takes))
			f.guards = append(f.guards, f.add(string(field.Key), help, "", field.Choices...))
		}
		f.offerHosts()
		f.Env.Offer(f)
	})
}

func (f *form) add(name, help, value string, choices ...string) *ui.Field {
	field := &ui.Field{Name: name, Help: help, Choices: choices, Input: f.Env.NewInput(value)}
	f.Items = append(f.Items, field)
	return field
}

// offerHosts shows the host's field only in a fleet.
func (f *form) offerHosts() {
	fleet := f.Env.Fleet
	f.Items = slices.DeleteFunc(f.Items, func(field *ui.Field) bool { return field == f.host })
	if !fleet.Joined() {
		f.host.Set("")
		return
	}
	f.Items = slices.Insert(f.Items, slices.Index(f.Items, f.directory), f.host)
	f.host.Set(cmp.Or(f.host.Value(), string(fleet.Host)))
	f.host.Choices = nil
	for _, host := range fleet.Hosts {
		if host.Self || host.AcceptsActions && !host.Silent {
			f.host.Choices = append(f.host.Choices, string(host.Host))
		}
	}
}

func (f *form) Arrange(area look.Rect) {
	f.ValueWidth = max(ui.DialogWidth(area)-4-f.NameWidth, 3)
	f.Form.Arrange(area)
}

func valueOf(field *ui.Field) string { return strings.TrimSpace(field.Value()) }

func (f *form) goTo(field *ui.Field) { f.Cursor = slices.Index(f.Items, field) }

func (f *form) request() (request actions.StartRequest, err error) {
	dir := filepath.Clean(agent.Env{Home: f.Env.Home}.ExpandHome(valueOf(f.directory) + "/"))
	if valueOf(f.directory) == "" {
		dir = f.dir
	} else if !filepath.IsAbs(dir) {
		dir = filepath.Join(f.Env.Cwd, dir)
	}
	request = actions.StartRequest{Prompt: valueOf(f.prompt), Agent: event.Agent(valueOf(f.agent)), Dir: dir,
		Flags: strings.Fields(valueOf(f.flags)), Guard: map[string]string{}}
	if host := event.Host(valueOf(f.host)); host != "" && !host.Is(f.Env.Fleet.Host) {
		request.Host = host
		if typed := valueOf(f.directory); strings.HasPrefix(typed+"/", "~/") { // that machine's home
			request.Dir = typed
		}
		if err := host.Validate(); err != nil {
			f.goTo(f.host)
			return request, err
		}
	}
	if strings.ContainsAny(valueOf(f.flags), `'"`) {
		f.goTo(f.flags)
		return request, errors.New("no shell reads these flags, so leave the quotes out, or use `reins start`")
	}
	switch name := valueOf(f.worktree); name {
	case "", "no":
	case "yes":
		request.Worktree = true
	default:
		request.Worktree, request.Branch = true, name
	}
	for i, field := range guard.Fields() {
		value := valueOf(f.guards[i])
		if err := field.Validate(value); err != nil {
			f.goTo(f.guards[i])
			return request, err
		}
		request.Guard[string(field.Key)] = value
	}
	return request, nil
}

func (f *form) start() {
	request, err := f.request()
	f.Problem = err
	if err != nil || f.starting.Busy() {
		return
	}
	f.Env.Say("starting…")
	ui.Try(f.Env, &f.starting, func(ctx context.Context) (event.Entry, error) { return f.actions.Start(ctx, request) }, func(entry event.Entry, err error) {
		f.Problem = err
		if err != nil {
			f.Env.Say("✗ " + err.Error())
			return
		}
		f.Env.Close(f)
		f.follow(entry.ID)
	})
}

// follow opens the new session, and before that any dialog that it waits in.
func (f *form) follow(id int64) {
	prompt := f.prompt.Value()
	f.prompt.Set("")
	f.goTo(f.prompt)
	show := func(entry event.Entry, text string) {
		f.Env.Say(safetext.Line(text))
		if ui.Is(f.Env.Focused(), ui.Pane|ui.Welcome) {
			f.Env.Send(ui.OpenSession{Session: entry.Session})
			f.Env.Send(ui.Focus{})
		}
	}
	f.Env.Queue(func() tea.Msg { // not a load, since a dialog may hold it up for hours
		entry, err := f.actions.Wait(f.Env.Context, id, func(e event.Entry) {
			if actions.StartOf(e).InDialog {
				f.Env.Post(func() { show(e, "the new agent asks you something first") })
			}
		})
		return ui.Result(func() {
			switch {
			case err != nil:
				f.Env.Fail(err)
			case entry.Status == event.StatusDelivered:
				show(entry, fmt.Sprintf("%s has started in %s", entry.Session.Agent, f.Env.Folder(entry.Host, actions.StartOf(entry).Dir)))
			case !entry.Status.Open():
				f.prompt.Set(cmp.Or(f.prompt.Value(), prompt))
				f.Env.Fail(fmt.Errorf("start %s: %s", entry.Status, entry.Reason))
			}
		})
	})
}
