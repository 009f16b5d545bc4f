// Package hosts is the page of the fleet's machines. It also keeps Env.Fleet current for the other screens.
package hosts

import (
	"context"
	"fmt"
	"slices"
	"time"

	"reins/internal/fleet"
	"reins/internal/human"
	"reins/internal/safetext"
	"reins/store"
	"reins/tui/look"
	"reins/tui/ui"
)

// Read reads what the archive knows of the fleet.
type Read func(context.Context) (fleet.Status, error)

// lookAgain is needed because a machine falls silent, or catches up, without a change to any session.
const lookAgain = 2 * time.Second

type follower struct {
	env     *ui.Env
	read    Read
	loading ui.Slot
	timer   ui.Throttle
}

// refresh goes on by itself while there is a fleet.
func (f *follower) refresh() {
	if f.loading.Busy() {
		return
	}
	ui.Load(f.env, &f.loading, f.read, func(status fleet.Status) {
		f.env.Fleet = status
		if status.Joined() {
			f.env.Throttled(&f.timer, lookAgain, f.refresh)
		}
	})
}

// New returns the page and its key.
func New(env *ui.Env, read Read) ui.Feature {
	f := &follower{env: env, read: read}
	handle := func(message ui.Message) {
		if _, due := message.(ui.FiguresDue); due {
			f.refresh()
		}
	}
	troubled := func(ui.Screen) bool { return env.FleetTrouble() != "" }
	return ui.Feature{Handle: handle, Keys: ui.Group(ui.GroupViews,
		ui.BindIn(ui.Pane|ui.Welcome, "hosts", "H", "hosts: the machines of the fleet, and how far behind each is", func() {
			env.Show(&page{env: env})
			f.refresh()
		}).HintWhen(troubled, 2, "hosts"))}
}

type page struct {
	ui.List[fleet.HostStatus]
	env *ui.Env
}

func (*page) Kind() ui.Kind { return ui.Page }

// Arrange keeps the cursor on its machine when others come or go.
func (p *page) Arrange(area look.Rect) {
	chosen, _ := p.Selected()
	p.Items = p.env.Fleet.Hosts
	if at := slices.IndexFunc(p.Items, func(host fleet.HostStatus) bool { return host.Host == chosen.Host }); at >= 0 {
		p.Cursor = at
	}
	p.FitBody(p.box(area), area)
}

func (p *page) box(area look.Rect) look.Box {
	t := p.env.Theme
	box := look.Box{Title: t.Bold("Hosts"), Status: t.Dim(p.Position())}
	if p.Empty() {
		return box
	}
	width, most := area.W-4, max(area.H/4, 1)
	box.Head = look.Indent(" ", append(firstOf(p.aboutHub(width), most), t.Dim(columns(width, "HOST", "HEARD", "LIVE", "BEHIND", "ACTIONS"))))
	host, _ := p.Selected()
	box.Foot = look.Indent(" ", firstOf(p.aboutHost(host, width), most))
	return box
}

func (p *page) View(area look.Rect) look.Box {
	box := p.box(area)
	box.Body = p.Rows(p.env.Theme, area.W-2, func(host fleet.HostStatus) []string { return []string{p.row(host, area.W-4)} })
	if p.Empty() {
		box.Body = p.env.Notice(area.W, "This machine is in no fleet. To see the agents of several machines here, "+
			"run `reins hub` on one of them and `reins join` on each.")
	}
	return box
}

func columns(width int, host, heard, live, behind, actions string) string {
	return look.Cut(look.Fit(host, look.Clamp(width-46, 12, 32))+" "+look.Fit(heard, 14)+look.Right(live, 5)+look.Right(behind, 13)+"  "+actions, width)
}

func (p *page) row(host fleet.HostStatus, width int) string {
	t := p.env.Theme
	sign, heard, live := t.Good("●"), human.Age(p.env.Now.Sub(host.LastHeard))+" ago", fmt.Sprint(host.Live)
	switch {
	case host.Self:
		heard = t.Dim("this machine")
	case host.Silent && host.LastHeard.IsZero():
		sign, heard, live = t.Dim("○"), t.Dim("never"), t.Dim("?")
	case host.Silent:
		sign, heard, live = t.Dim("○"), t.Warn(heard), t.Dim("?")
	}
	behind, actions := t.Dim("nothing"), t.Dim("refuses")
	if len(host.Missing) > 0 {
		behind = t.Bad(human.Plural(len(host.Missing), "gap"))
	} else if host.BehindBytes > 0 {
		behind = t.Warn(human.Bytes(host.BehindBytes))
	}
	if host.AcceptsActions {
		actions = "accepts"
	}
	return columns(width, sign+" "+t.Bold(string(host.Host)), heard, live, behind, actions)
}

func (p *page) aboutHub(width int) (lines []string) {
	t, status := p.env.Theme, p.env.Fleet
	say := func(ink look.Ink, text string) {
		lines = append(lines, look.Paint(ink, look.Prose(safetext.Line(text), width))...)
	}
	switch {
	case !status.Joined():
		say(t.Dim, "This machine has left its fleet, and keeps what it had archived.")
	case status.Problem != "":
		say(t.Bad, "✗ The hub has been away since "+p.env.Moment(status.Since)+": "+status.Problem)
	case !status.Syncing || status.Since.IsZero():
		say(t.Warn, "Connecting to the hub…")
	default:
		say(t.Good, "✓ Connected to the hub since "+p.env.Moment(status.Since))
	}
	for _, refusal := range status.Refusals {
		say(t.Warn, fmt.Sprintf("! Refused %s (%s), the last at %s: %s",
			human.Plural(int(refusal.Count), "message"), refusal.Kind, p.env.Moment(refusal.At), refusal.Reason))
	}
	return lines
}

func (p *page) aboutHost(host fleet.HostStatus, width int) (lines []string) {
	t := p.env.Theme
	say := func(text string) { lines = append(lines, look.Paint(t.Dim, look.Prose(text, width))...) }
	if len(host.Missing) > 0 {
		say("The hub no longer has these, so " + string(host.Host) + " has been asked for them:")
	}
	for _, gap := range host.Missing {
		lines = append(lines, look.Spread("  "+p.env.Title(gap.Session), lacking(gap), width))
	}
	if host.Silent && p.env.Fleet.Joined() && p.env.Fleet.Problem == "" {
		say("It is silent, so the state of its sessions is unknown. It is heard while `reins` or `reins watch` runs there.")
	}
	if host.SendOnly {
		say("It only sends, and gets no other machine's sessions.")
	}
	if !host.AcceptsActions {
		say("It takes actions from other machines only if it joins with --accept-actions.")
	}
	return lines
}

func lacking(gap store.Gap) string {
	if gap.To == 0 {
		return "actions or notes"
	}
	return fmt.Sprintf("bytes %d to %d", gap.From, gap.To)
}

// firstOf cuts a text to so many lines, and shows that it has.
func firstOf(lines []string, most int) []string {
	if len(lines) > most {
		return append(lines[:max(most-1, 1)], "…")
	}
	return lines
}
