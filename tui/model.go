// Package tui is the shell of the terminal UI: the one Bubble Tea model, the layout, the focus and the
// stack of screens. Each screen is a package below it, made of package ui and listed in screens.go.
package tui

import (
	"context"
	"runtime/debug"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/notify"
	"reins/tail"
	"reins/tui/catalog"
	"reins/tui/look"
	"reins/tui/sessions"
	"reins/tui/terminal"
	"reins/tui/timeline"
	"reins/tui/topbar"
	"reins/tui/ui"
	"reins/tui/welcome"
)

type model struct {
	env           *ui.Env
	options       Options
	width, height int
	// feed carries the messages that other goroutines post.
	feed chan tea.Msg

	features []ui.Feature
	keys     []ui.Key
	topBar   *topbar.Bar
	welcome  *welcome.Screen
	sessions *sessions.Pane
	timeline *timeline.Pane
	preview  ui.Screen
	// pages cover the panes, the last on top; a dialog covers them in turn.
	pages           []ui.Screen
	dialog          ui.Screen
	sessionsFocused bool
	toast           toast
	// held are the keys that were pressed while a dialog was being prepared.
	held    []tea.KeyMsg
	outcome Outcome

	// ticks numbers the clock's timers, so that an earlier one can be ignored. tickingFor is the session that set the pace.
	ticks      int
	tickingFor event.SessionKey
	figures    ui.Throttle
	figuresAt  time.Time
}

func newModel(ctx context.Context, s Services, console ui.Console, options Options) *model {
	m := &model{options: options, feed: make(chan tea.Msg)}
	m.env = &ui.Env{
		Shell: m, Loop: ui.Loop{Context: ctx, Post: func(result ui.Result) { m.post(result) }}, Console: console,
		Theme: look.NewTheme(options.Profile, options.Background), Now: time.Now(), Catalog: catalog.New(),
		Prices: s.Prices, Home: s.Env.Home, Cwd: s.Cwd, Getenv: s.Env.Getenv, ReadOnly: s.ReadOnly,
	}
	m.addScreens(s)
	return m
}

func (m *model) Init() tea.Cmd {
	m.env.Queue(m.nextFromFeed)
	m.Send(ui.Started{})
	m.onArchiveChanged()
	m.tick()
	return tea.Batch(m.env.TakeCommands()...)
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if fed, ok := msg.(fedMsg); ok {
		msg = fed.Msg
		m.env.Queue(m.nextFromFeed)
	}
	m.env.Now = time.Now()
	switch msg := msg.(type) {
	case ui.Result:
		msg()
		m.releaseKeys()
	case tea.KeyMsg:
		m.onKeys(msg)
		m.Send(ui.Looked{})
	case tea.MouseMsg:
		m.onMouse(msg)
		m.Send(ui.Looked{})
	case ui.ArchiveChanged:
		m.onArchiveChanged()
	case *observe.Snapshot:
		m.onSnapshot(msg)
	case notify.Notice:
		m.announce(msg)
	case tail.Status:
		m.onTail(msg)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.FocusMsg:
		m.env.Away = false
		m.Send(ui.Looked{})
	case tea.BlurMsg:
		m.env.Away = true
		m.Send(ui.LookedAway{})
	case terminal.BackgroundMsg:
		m.onBackground(msg.Dark)
	}
	if m.tickingFor != m.timeline.Key() {
		m.tick()
	}
	m.arrange()
	return m, tea.Batch(m.env.TakeCommands()...)
}

func (m *model) onArchiveChanged() {
	m.Send(ui.ArchiveChanged{})
	m.refreshFigures()
}

func (m *model) refreshFigures() {
	m.env.Throttled(&m.figures, 2*time.Second, func() {
		m.figuresAt = m.env.Now
		m.Send(ui.FiguresDue{})
	})
}

func (m *model) onSnapshot(snapshot *observe.Snapshot) {
	was := m.env.Session().Status.State
	m.env.Catalog.Observe(snapshot)
	changed := m.env.Session().Status.State != was
	m.Send(ui.StatesChanged{Open: changed})
	if changed {
		m.refreshFigures()
	}
	m.tick()
}

// tick keeps the clocks on the screen right: by the second only while one shows seconds.
func (m *model) tick() {
	interval := 20 * time.Second
	if s := m.env.Session(); s.Busy() || s.Status.State.Live() && m.env.Now.Sub(s.Status.Since) < time.Hour {
		interval = time.Second
	}
	m.ticks, m.tickingFor = m.ticks+1, m.timeline.Key()
	mine := m.ticks
	m.env.After(interval, func() {
		if mine != m.ticks {
			return
		}
		m.tick()
		if m.env.Now.Sub(m.figuresAt) > time.Minute {
			m.refreshFigures()
		}
	})
}

// onTail has the collector run more often while there is nothing to index. At its default pace an
// idle UI holds twice the memory that it uses, but indexing is faster.
func (m *model) onTail(status tail.Status) {
	const tight, usual = 50, 100
	rests := func(s tail.Status) bool { return s.CaughtUp && s.Total == 0 && s.Outdated == 0 }
	switch was, is := rests(m.env.Tail), rests(status); {
	case is && !was:
		debug.SetGCPercent(tight)
		m.env.FreeMemory()
	case was && !is:
		debug.SetGCPercent(usual)
	}
	m.env.Tail = status
}

func (m *model) onBackground(dark bool) {
	if m.options.Background != look.Unknown {
		return
	}
	m.options.Background = look.Light
	if dark {
		m.options.Background = look.Dark
	}
	m.env.Theme = look.NewTheme(m.options.Profile, m.options.Background)
}
