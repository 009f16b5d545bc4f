package tui

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"reins/actions/loop"
	"reins/internal/agent"
	"reins/internal/agent/claude"
	"reins/internal/app"
	"reins/internal/archivetest"
	"reins/internal/demo"
	"reins/internal/event"
	"reins/internal/loggen"
	"reins/tui/look"
	"reins/tui/uitest"
)

// desk is a scratch home with Claude Code's logs and an archive.
type desk struct {
	*testing.T
	home string
	env  map[string]string
	app  *app.App
	runs stagedRuns
	keys map[string][]string
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	return newMachine(t)
}

func newMachine(t *testing.T) *desk {
	home, err := filepath.EvalSymlinks(t.TempDir())
	archivetest.Must(t, err)
	d := &desk{T: t, home: home, env: map[string]string{}}
	env := agent.Env{Home: home, Getenv: func(name string) string { return d.env[name] }}
	d.app, err = app.Open(t.Context(), app.Options{Env: env, Cwd: archivetest.NewLog(0).Cwd, OnlyAgents: []agent.Agent{claude.New(env)}})
	archivetest.Must(t, err)
	t.Cleanup(func() { archivetest.Must(t, d.app.Close()) })
	return d
}

// demoDesk has the demo's agents, which are live and obey actions.
func demoDesk(t *testing.T, readOnly bool) *desk {
	t.Parallel()
	d := &desk{T: t, env: map[string]string{}}
	world, err := demo.Start(context.Background(), app.Options{ReadOnly: readOnly, Env: agent.Env{Getenv: func(name string) string { return d.env[name] }}}, false)
	archivetest.Must(t, err)
	t.Cleanup(func() { archivetest.Must(t, world.Close()) })
	d.app = world.App
	return d
}

func (d *desk) services() Services {
	a := d.app
	d.runs.Service = a.Runs
	return Services{
		Env: a.Env, Cwd: a.Cwd, ReadOnly: a.ReadOnly, Agents: a.Agents, Roots: app.Roots, Prices: a.Prices, Store: a.Store,
		Insights: a.Insights, Actions: a.Actions, Guards: a.Guards, Notifier: a.Notifier, Runs: &d.runs, Names: a, Work: a.Run,
		Checkpoints: a.Checkpoints, Blame: a.Blame(), Fleet: a.FleetStatus, Keys: d.keys,
	}
}

// stagedRuns is the real service, until a test stages a run that every session belongs to.
type stagedRuns struct {
	*loop.Service
	staged atomic.Pointer[loop.Run]
}

func (r *stagedRuns) Of(ctx context.Context, session event.SessionKey) (loop.Run, bool, error) {
	if run := r.staged.Load(); run != nil {
		return *run, true, nil
	}
	return r.Service.Of(ctx, session)
}

func (d *desk) write(log *loggen.Session, lines ...[]byte) {
	d.Helper()
	for _, line := range lines {
		archivetest.Must(d, log.Append(d.home, line))
	}
}

// operator runs the real program loop, presses keys and reads frames.
type operator struct {
	*testing.T
	program *tea.Program
	started chan struct{}
	stop    context.CancelFunc
	ended   chan Outcome

	mu            sync.Mutex
	frame, sent   string
	width, height int
	// overflow describes the first frame that did not fit its terminal.
	overflow string
	// said are the footers that had a message since the last key. On a slow machine, one can pass before the screen is up to date.
	said []string
}

func (d *desk) open(width, height int) *operator {
	d.Helper()
	return d.openWith(width, height, Options{Profile: termenv.ANSI256, Background: look.Dark})
}

func (d *desk) openWith(width, height int, options Options) *operator {
	d.Helper()
	_, err := d.app.Tailer.CatchUp(d.Context(), nil)
	archivetest.Must(d, err)
	ctx, stop := context.WithCancel(context.Background())
	o := &operator{T: d.T, started: make(chan struct{}), stop: stop, ended: make(chan Outcome, 1)}
	services := d.services()
	go func() {
		outcome, err := Run(ctx, services, o, options)
		if err != nil {
			d.Error(err)
		}
		o.ended <- outcome
		close(o.ended)
	}()
	d.Cleanup(o.close)
	<-o.started
	o.resize(width, height)
	o.until("the first look is over", func(m *model) bool { return m.env.Catalog.Snapshot != nil && m.env.Tail.CaughtUp && m.env.Idle() })
	return o
}

func (o *operator) close() {
	o.stop()
	for range o.ended {
	}
	if o.overflow != "" {
		o.Errorf("a frame did not fit its terminal:\n%s", o.overflow)
	}
}

func (o *operator) Run(ctx context.Context, model tea.Model) error {
	o.program = tea.NewProgram(watched{model, o}, tea.WithContext(ctx), tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithInput(nil))
	close(o.started)
	if _, err := o.program.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (o *operator) Emit(sequence string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sent += sequence
}

func (*operator) Lend(run func() error, done func(error) tea.Msg) tea.Cmd {
	return func() tea.Msg { return done(run()) }
}

func (*operator) Command(command *exec.Cmd) func() error { return command.Run }

// watched checks every frame of every test against the terminal's size.
type watched struct {
	tea.Model
	*operator
}

// probe looks at the model between two messages.
type probe func(*model)

func (w watched) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case probe:
		m := w.Model.(*model)
		msg(m)
		return w, tea.Batch(m.env.TakeCommands()...)
	case tea.WindowSizeMsg:
		w.width, w.height = msg.Width, msg.Height
	}
	_, command := w.Model.Update(msg)
	return w, command
}

func (w watched) View() string {
	frame := w.Model.View()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.frame = frame
	if footer := ansi.Strip(frame[strings.LastIndex(frame, "\n")+1:]); w.Model.(*model).toast.text != "" && !slices.Contains(w.said, footer) {
		w.said = append(w.said, footer)
	}
	if w.overflow == "" {
		w.overflow = misfit(frame, w.width, w.height)
	}
	return frame
}

// misfit describes what is wrong with a frame, if anything. It may have no control character but
// those of our own styles.
func misfit(frame string, width, height int) string {
	const longestLine = 1 << 20
	lines := strings.Split(frame, "\n")
	for _, line := range lines {
		if len(line) > longestLine {
			return fmt.Sprintf("a line of %d bytes: %.200q", len(line), line)
		}
		if look.Width(line) > width || strings.ContainsFunc(styles().ReplaceAllString(line, ""), isControl) {
			return fmt.Sprintf("in %d columns, a line of %d: %q", width, look.Width(line), line)
		}
	}
	if len(lines) != max(height, 1) {
		return fmt.Sprintf("in %d lines, a frame of %d", height, len(lines))
	}
	return ""
}

func isControl(r rune) bool { return r < ' ' || r >= 0x7f && r < 0xa0 }

func (o *operator) styled() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.frame
}

func (o *operator) screen() string { return ansi.Strip(o.styled()) }

func (o *operator) until(what string, holds func(*model) bool) {
	o.Helper()
	deadline := time.After(time.Minute)
	for {
		answer := make(chan bool, 1)
		o.program.Send(probe(func(m *model) { answer <- holds(m) }))
		select {
		case held := <-answer:
			if held {
				return
			}
			time.Sleep(2 * time.Millisecond)
		case <-deadline:
			o.Fatalf("gave up waiting until %s:\n%s", what, o.screen())
		}
	}
}

func (o *operator) send(msg tea.Msg) {
	o.Helper()
	o.mu.Lock()
	o.said = nil
	o.mu.Unlock()
	o.program.Send(msg)
	o.until("the screen is up to date", func(m *model) bool { return m.env.Idle() })
}

func (o *operator) resize(width, height int) { o.send(tea.WindowSizeMsg{Width: width, Height: height}) }

// press takes the names of keys. Anything else is typed.
func (o *operator) press(keys ...string) *operator {
	o.Helper()
	for _, name := range keys {
		o.send(uitest.Key(name))
	}
	return o
}

// see waits until each text is on the screen. In a text, "…" stands for anything on the same line.
func (o *operator) see(texts ...string) *operator {
	o.Helper()
	for _, text := range texts {
		o.until("the screen shows "+text, func(*model) bool { return o.lineOf(text) >= 0 || o.hasSaid(text) })
	}
	return o
}

func (o *operator) hasSaid(text string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return lineWith(o.said, text) >= 0
}

func (o *operator) lineOf(text string) int { return lineWith(strings.Split(o.screen(), "\n"), text) }

func lineWith(lines []string, text string) int {
	for y, line := range lines {
		found := true
		for part := range strings.SplitSeq(text, "…") {
			_, line, found = strings.Cut(line, part)
			if !found {
				break
			}
		}
		if found {
			return y
		}
	}
	return -1
}

func (o *operator) seeNo(texts ...string) *operator {
	o.Helper()
	for _, text := range texts {
		o.until("the screen does not show "+text, func(*model) bool { return o.lineOf(text) < 0 })
	}
	return o
}

// at checks the selected row.
func (o *operator) at(text string) *operator { o.Helper(); return o.see("▌…" + text) }

func (o *operator) click(text string) *operator {
	o.Helper()
	o.see(text)
	o.send(tea.MouseMsg{X: 20, Y: o.lineOf(text), Button: tea.MouseButtonLeft})
	return o
}

func (o *operator) wantSent(sequence string) {
	o.Helper()
	o.until("the terminal is sent "+strings.ToValidUTF8(ansi.Strip(sequence), ""), func(*model) bool {
		o.mu.Lock()
		defer o.mu.Unlock()
		return strings.Contains(o.sent, sequence)
	})
}

// choose opens a session from the list.
func (o *operator) choose(title string) *operator {
	o.Helper()
	return o.press("tab", "esc", "f", title, "enter").at(title).press("enter").see("╭ " + title)
}
