package tui

import (
	"cmp"

	"reins/internal/corrections"
	"reins/internal/find"
	"reins/internal/session"
	"reins/internal/spending"
	"reins/tui/asks"
	"reins/tui/blame"
	"reins/tui/chart"
	"reins/tui/composer"
	"reins/tui/control"
	"reins/tui/detail"
	"reins/tui/guardform"
	"reins/tui/help"
	"reins/tui/history"
	"reins/tui/hosts"
	"reins/tui/marked"
	"reins/tui/memory"
	"reins/tui/morning"
	"reins/tui/palette"
	"reins/tui/recovery"
	"reins/tui/repeated"
	"reins/tui/report"
	"reins/tui/review"
	"reins/tui/runs"
	"reins/tui/search"
	"reins/tui/sessions"
	"reins/tui/startform"
	"reins/tui/timeline"
	"reins/tui/topbar"
	"reins/tui/ui"
	"reins/tui/usage"
	"reins/tui/welcome"
)

// addScreens hands each screen what it reads. A new screen is one more line in the list of features,
// whose order is that of the keys under each heading of the help.
func (m *model) addScreens(s Services) {
	env, archive := m.env, s.Store
	rows := history.NewReader(archive)

	m.timeline = timeline.New(env, timeline.Sources{History: rows, Marks: archive.Sessions, Guards: s.Guards, Runs: s.Runs, SwapPages: m.swapPages})
	m.sessions = sessions.New(env, sessions.Sources{List: archive.Sessions.List, Erasures: archive.Privacy.Erasures,
		Activity: archive.Events.Activity, Chain: session.RelativesIn(archive.Sessions).Chain, Verdict: s.Insights.Verdict,
		Revision: archive.Sessions.LatestRevision, Families: archive.Sessions.Families,
		Named: s.Names.Candidates, Chosen: m.timeline.Chosen})
	m.preview = detail.NewPreview(env, m.timeline, rows)
	m.welcome = &welcome.Screen{Env: env, Agents: s.Agents, Roots: s.Roots}
	m.topBar = topbar.New(env, archive.Spending)
	env.Open = m.timeline

	m.features = []ui.Feature{
		m.topBar.Feature(),
		m.welcome.Feature(),
		marked.New(env, s.Actions, m.sessions),
		m.sessions.Feature(),
		m.timeline.Feature(),
		asks.New(env, m.timeline, asks.Sources{Marks: archive.Sessions, Events: archive.Events, Verdict: s.Insights.Verdict}),
		composer.New(env, s.Actions, archive.Inputs),
		control.New(env, s.Actions, m.timeline.Watched),
		guardform.New(env, s.Guards),
		startform.New(env, s.Actions, cmp.Or(s.StartIn, s.Cwd)),
		recovery.New(env, s.Actions),
		search.New(env, search.Sources{Parse: s.Names.ParseQuery, Index: archive.Index, Finder: find.In(archive), History: rows, Inputs: archive.Inputs}),
		report.New(env, s.Insights, m.timeline),
		morning.New(env, s.Insights, archive.Sessions),
		chart.New(env, s.Insights, archive.Index, m.timeline),
		memory.New(env, s.Insights),
		review.New(env, s.Checkpoints, s.Actions),
		blame.New(env, s.Blame, m.timeline),
		runs.New(env, m.timeline, s.Runs),
		detail.New(env, m.timeline, rows, archive.Notes, s.Actions),
		usage.New(env, spending.In(archive, s.Prices).On(s.Here)),
		repeated.New(env, corrections.In(archive), archive.Sessions.List),
		hosts.New(env, s.Fleet),
		palette.New(env, m.sessions, m.timeline),
		help.New(env),
		m.exitKeys(),
	}
	m.keys = ui.Table(env, m.features...)
}

// bindKeys applies the config's changes. Read-only mode drops keys only afterwards, so that one config suits both.
func (m *model) bindKeys(changes map[string][]string) error {
	err := ui.Rebind(m.keys, changes, m.welcome, m.sessions, m.timeline, &ui.Menu{})
	if m.env.ReadOnly {
		m.keys = m.env.Withhold(m.keys)
	}
	return err
}
