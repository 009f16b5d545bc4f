package composer

import (
	"cmp"
	"strings"

	"reins/actions"
	"reins/tui/look"
)

func (d *dialog) Arrange(area look.Rect) {
	if width := max(area.W-4, 1); d.field.Width() != width {
		d.field.SetWidth(width)
	}
	wanted := 0
	for line := range strings.SplitSeq(d.field.Value(), "\n") {
		wanted += 1 + look.Width(line)/max(area.W-12, 1)
	}
	frame := 3 + len(d.foot(area))
	d.field.SetHeight(look.Clamp(max(wanted+1, 3), 1, area.H-frame))
	d.height = min(d.field.Height()+frame, area.H)
	// The field scrolls to its cursor only on an update, and only within what it last drew.
	d.field.View()
	d.field, _ = d.field.Update(nil)
}

func (d *dialog) foot(area look.Rect) []string {
	t, width := d.env.Theme, area.W-4
	var lines []string
	if d.steers() {
		names := map[actions.Timing]string{actions.NextStep: "next step", actions.Now: "now", actions.AfterTurn: "after the turn"}
		line := t.Dim("when ")
		for _, timing := range timings() {
			line += d.env.Option(names[timing], timing == d.request.Timing)
		}
		lines = append(lines, line)
	}
	how, ink := d.plan.Why, t.Dim
	if d.plan.Channel != "" {
		how = look.Join(" ", how, "(channel: "+string(d.plan.Channel)+")")
	}
	if err := cmp.Or(d.sendErr, d.planErr); err != nil {
		how, ink = "✗ "+err.Error(), t.Bad
	} else if d.steers() && (d.plan.Waits || !d.plan.AsUser) {
		ink = t.Warn
	}
	wrapped := look.Paint(ink, look.Prose(how, width))
	return look.Indent(" ", append(lines, wrapped[:min(len(wrapped), 3)]...))
}

func (d *dialog) View(area look.Rect) look.Box {
	return look.Box{Title: d.env.Theme.Bold(d.title), Body: look.Indent(" ", strings.Split(d.field.View(), "\n")), Foot: d.foot(area)}
}
