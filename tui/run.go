package tui

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"reins/internal/app"
	"reins/tail"
	"reins/tui/look"
	"reins/tui/terminal"
)

// Options say how the terminal shows colours.
type Options struct {
	Profile termenv.Profile
	// Background is asked of the terminal if it is unknown.
	Background look.Background
}

// OptionsFor reads the options from the environment: NO_COLOR, TERM, COLORTERM and REINS_THEME.
func OptionsFor(out *os.File, getenv func(string) string) (Options, error) {
	options := Options{Profile: termenv.NewOutput(out, termenv.WithTTY(true)).EnvColorProfile(), Background: look.Background(getenv("REINS_THEME"))}
	if b := options.Background; b != look.Unknown && b != look.Dark && b != look.Light {
		return options, errors.New(`REINS_THEME must be "dark" or "light"`)
	}
	return options, nil
}

// Outcome is what the operator asked for on leaving.
type Outcome struct {
	// Demo says that they took up the offer of the demo.
	Demo bool
}

// console is what the model needs of a terminal besides frames.
type console interface {
	Run(ctx context.Context, model tea.Model) error
	Emit(sequence string)
	Lend(run func() error, done func(error) tea.Msg) tea.Cmd
	Command(command *exec.Cmd) func() error
}

// Run shows the UI, and does the app's background work, until the operator quits or ctx ends.
func Run(ctx context.Context, a *app.App, screen *terminal.Terminal, options Options) (Outcome, error) {
	return run(ctx, a, screen, options)
}

func run(ctx context.Context, a *app.App, c console, options Options) (Outcome, error) {
	ctx, stop := context.WithCancel(ctx)
	m := newModel(ctx, a, c, options)
	messages := make(chan tea.Msg)
	m.send = func(msg tea.Msg) {
		select {
		case messages <- msg:
		case <-ctx.Done():
		}
	}
	var background sync.WaitGroup
	m.startFeeds(&background)
	err := c.Run(ctx, fed{m, messages})
	stop()
	err = errors.Join(err, m.saveSeen(context.WithoutCancel(ctx)))
	background.Wait()
	return m.outcome, err
}

// startFeeds starts all that sends messages by itself.
func (m *model) startFeeds(running *sync.WaitGroup) {
	changes := m.app.Store.Changes(m.ctx)
	notices := m.app.Notifier.Subscribe(m.ctx)
	statuses := make(chan tail.Status, 1)
	running.Go(func() {
		m.app.Run(m.ctx, func(status tail.Status) {
			select { // the tail must not wait for the screen, and only its latest status matters
			case <-statuses:
			default:
			}
			statuses <- status
		}, func(err error) { go m.send(applyMsg(func() { m.say("✗ " + err.Error()) })) })
	})
	running.Go(func() {
		for snapshot := range m.app.Actions.Watch(m.ctx) {
			m.send(snapshot)
		}
	})
	running.Go(func() {
		for notice := range notices {
			m.send(notice)
		}
	})
	running.Go(func() {
		for {
			select {
			case <-changes:
				m.send(changedMsg{})
			case status := <-statuses:
				m.send(status)
			case <-m.ctx.Done():
				return
			}
		}
	})
}

// fed is the model with the messages of its feeds.
type fed struct {
	*model
	messages <-chan tea.Msg
}

type fedMsg struct{ tea.Msg }

func (f fed) Init() tea.Cmd { return tea.Batch(f.model.Init(), f.next) }

func (f fed) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if inner, ok := msg.(fedMsg); ok {
		msg = inner.Msg
		f.do(f.next)
	}
	_, command := f.model.Update(msg)
	return f, command
}

func (f fed) next() tea.Msg {
	select {
	case msg := <-f.messages:
		return fedMsg{msg}
	case <-f.ctx.Done():
		return nil
	}
}
