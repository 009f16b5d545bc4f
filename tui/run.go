package tui

import (
	"context"
	"errors"
	"os"
	"sync"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/blame"
	"reins/internal/event"
	"reins/internal/insight"
	"reins/internal/notify"
	"reins/internal/price"
	"reins/store"
	"reins/store/query"
	"reins/tail"
	"reins/tui/guardform"
	"reins/tui/hosts"
	"reins/tui/look"
	"reins/tui/review"
	"reins/tui/runs"
	"reins/tui/timeline"
	"reins/tui/ui"
)

// Services are what the UI works with. The shell keeps none of them: it hands each screen its part.
type Services struct {
	Env agent.Env
	Cwd string
	// Here is this machine's name, if it has joined a fleet.
	Here  event.Host
	Fleet hosts.Read
	// StartIn is the directory that the form for a new agent offers, if not Cwd.
	StartIn  string
	ReadOnly bool
	Agents   []agent.Agent
	// Roots lists where an agent's logs are looked for.
	Roots    func(agent.Agent) []string
	Prices   *price.Table
	Store    *store.Store
	Insights *insight.Reader
	Blame    blame.Reader
	Actions  *actions.Service
	Guards   guardform.Guards
	Notifier *notify.Notifier
	Runs     interface {
		timeline.Runs
		runs.Service
	}
	Names       Names
	Checkpoints review.Diffs
	// Keys has the strokes that the config gives some keys, by their names.
	Keys map[string][]string
	// Work archives logs and carries out actions until its context ends.
	Work func(ctx context.Context, onStatus func(tail.Status), onError func(error))
}

// Names finds what the operator means by a session's name, alone or in a query.
type Names interface {
	Candidates(ctx context.Context, name string) ([]event.Session, error)
	ParseQuery(ctx context.Context, text string, regex bool) (query.Query, error)
}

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

// Terminal is where the UI runs.
type Terminal interface {
	ui.Console
	Run(ctx context.Context, model tea.Model) error
}

// Run shows the UI, and does the background work, until the operator quits or ctx ends.
func Run(ctx context.Context, services Services, terminal Terminal, options Options) (Outcome, error) {
	ctx, stop := context.WithCancel(ctx)
	m := newModel(ctx, services, terminal, options)
	if err := m.bindKeys(services.Keys); err != nil {
		stop()
		return Outcome{}, err
	}
	var feeds sync.WaitGroup
	m.startFeeds(ctx, services, &feeds)
	err := terminal.Run(ctx, m)
	stop()
	err = errors.Join(err, m.timeline.Flush(context.WithoutCancel(ctx)))
	feeds.Wait()
	return m.outcome, err
}

// CheckKeys says what is wrong with the changes to the keys, if anything, without showing the UI.
func CheckKeys(ctx context.Context, services Services) error {
	return newModel(ctx, services, nil, Options{}).bindKeys(services.Keys)
}

// startFeeds starts all that sends messages by itself.
func (m *model) startFeeds(ctx context.Context, s Services, running *sync.WaitGroup) {
	changes := s.Store.Changes(ctx)
	notices := s.Notifier.Subscribe(ctx)
	statuses := make(chan tail.Status, 1)
	running.Go(func() {
		s.Work(ctx, func(status tail.Status) {
			select { // the tail must not wait for the screen, and only its latest status matters
			case <-statuses:
			default:
			}
			statuses <- status
		}, func(err error) { go m.env.Post(func() { m.say("✗ " + err.Error()) }) })
	})
	running.Go(func() {
		for snapshot := range s.Actions.Watch(ctx) {
			m.post(snapshot)
		}
	})
	running.Go(func() {
		for notice := range notices {
			m.post(notice)
		}
	})
	running.Go(func() {
		for {
			select {
			case <-changes:
				m.post(ui.ArchiveChanged{})
			case status := <-statuses:
				m.post(status)
			case <-ctx.Done():
				return
			}
		}
	})
}

// post delivers a message from any goroutine.
func (m *model) post(msg tea.Msg) {
	select {
	case m.feed <- msg:
	case <-m.env.Context.Done():
	}
}

// fedMsg is a message that was posted. Update asks for the next when it gets one.
type fedMsg struct{ tea.Msg }

func (m *model) nextFromFeed() tea.Msg {
	select {
	case msg := <-m.feed:
		return fedMsg{msg}
	case <-m.env.Context.Done():
		return nil
	}
}
