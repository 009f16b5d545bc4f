// Package tui is the terminal UI. It has one Bubble Tea model, whose parts are plain structs.
// Update and View do no I/O: they ask for it with load, and get its result as a message.
package tui

import (
	"context"
	"runtime/debug"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/notify"
	"reins/tail"
	"reins/tui/look"
	"reins/tui/terminal"
)

// model is the whole state of the screen.
type model struct {
	ctx     context.Context
	app     *app.App
	console console
	// send delivers a message from any goroutine.
	send func(tea.Msg)

	profile       termenv.Profile
	background    look.Background
	theme         *look.Theme
	width, height int
	now           time.Time
	// away says that the terminal has reported that it lost the focus.
	away bool

	keys     []binding
	catalog  catalog
	watching tail.Status
	list     sessionList
	timeline timeline
	preview  preview
	// pages cover the panes, the last on top; a dialog covers them in turn.
	pages  []page
	dialog dialog
	toast  toast
	acting acting

	// touched says that the operator has pressed a key, after which nothing is selected for them.
	touched bool
	outcome Outcome
	timers  timers
	// loads counts the loads under way. With none, the screen is up to date.
	loads int
	// commands are what the Update in progress returns.
	commands []tea.Cmd
}

// applyMsg is the result of I/O, as the change that it makes.
type applyMsg func()

// changedMsg says that the archive has changed.
type changedMsg struct{}

func newModel(ctx context.Context, a *app.App, c console, options Options) *model {
	m := &model{ctx: ctx, app: a, console: c, profile: options.Profile, background: options.Background, now: time.Now()}
	m.theme = look.NewTheme(m.profile, m.background)
	m.keys = bindings(a.ReadOnly)
	m.catalog, m.list, m.timeline, m.acting = newCatalog(), newSessionList(), newTimeline(), newActing()
	return m
}

func (m *model) Init() tea.Cmd {
	m.findFirstSession()
	m.refresh()
	m.tick()
	return m.takeCommands()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.now = time.Now()
	switch msg := msg.(type) {
	case applyMsg:
		msg()
		m.releaseKeys()
	case tea.KeyMsg:
		m.onKeys(msg)
	case tea.MouseMsg:
		m.onMouse(msg)
	case changedMsg:
		m.refresh()
	case *actions.Snapshot:
		m.onSnapshot(msg)
	case notify.Notice:
		m.announce(msg)
	case tail.Status:
		m.onTail(msg)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.FocusMsg:
		m.away = false
	case tea.BlurMsg:
		m.leaveMarker()
		m.away = true
	case terminal.BackgroundMsg:
		m.onBackground(msg.Dark)
	}
	m.arrange()
	return m, m.takeCommands()
}

func (m *model) do(command tea.Cmd) { m.commands = append(m.commands, command) }

func (m *model) takeCommands() tea.Cmd {
	batch := tea.Batch(m.commands...)
	m.commands = nil
	return batch
}

// refresh reads again whatever a commit may have changed. Other agents' commits must not keep the
// timeline loading: the catalog tells at once of a change to its own sessions.
func (m *model) refresh() {
	m.loadCatalog()
	m.throttled(&m.timers.journal, 200*time.Millisecond, m.reloadTimeline)
	m.loadFigures()
}

// onTail keeps the heap tight while there is nothing to index. Reading allocates in bursts, for which
// the collector's default would hold twice what is in use; indexing is faster with that default.
func (m *model) onTail(status tail.Status) {
	const tight, usual = 50, 100
	rests := func(s tail.Status) bool { return s.CaughtUp && s.Total == 0 }
	switch was, is := rests(m.watching), rests(status); {
	case is && !was:
		debug.SetGCPercent(tight)
		m.shrink()
	case was && !is:
		debug.SetGCPercent(usual)
	}
	m.watching = status
}

func (m *model) onBackground(dark bool) {
	if m.background != look.Unknown {
		return
	}
	if m.background = look.Light; dark {
		m.background = look.Dark
	}
	m.theme = look.NewTheme(m.profile, m.background)
}

func (m *model) quit() { m.do(tea.Quit) }
