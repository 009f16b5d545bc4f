package cli

import (
	"context"
	"io"
	"log/slog"
	"time"

	"reins/internal/app"
	"reins/internal/insight"
	"reins/store/query"
)

// reportMorning is `reins report` with no SESSION.
func (c *cli) reportMorning(ctx context.Context, a *app.App, since string, limit int) error {
	var start time.Time
	if since != "" && since != "seen" {
		var err error
		start, _, err = query.ParseTime(since, time.Now())
		if err != nil {
			return wrongCall("with no SESSION, --since takes a date such as 2026-03-14, an age such as 8h, or \"seen\", not %q", since)
		}
	}
	now, err := a.Actions.Observe(ctx)
	if err != nil {
		return err
	}
	morning, err := a.Insights.Morning(ctx, start, now.Status)
	if err != nil {
		return err
	}
	if c.json {
		var all []insight.Work
		for _, project := range morning.Projects {
			all = append(all, project.Work...)
		}
		return printList(c, all, func(w insight.Work) insight.Work { return w }, nil, nil)
	}
	const leastWidth = 80
	if _, err := io.WriteString(c.stdout, morning.Markdown(time.Local, a.Env.Home, max(terminalWidth(c.stdout), leastWidth), limit)); err != nil || !start.IsZero() {
		return err
	}
	// An archive that cannot be written can still be read.
	if err := a.Store.Sessions.MarkLooked(ctx, time.Now()); err != nil {
		slog.Debug("the look was not recorded", "error", err)
	}
	return nil
}
