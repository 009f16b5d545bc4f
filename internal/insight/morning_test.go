package insight_test

import (
	"strings"
	"testing"
	"time"

	"reins/actions/observe"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/insight"
)

func TestMorningPutsWhatNeedsAttentionFirst(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	job := func(seed int, project string, steps ...string) {
		r.log = NewLog(seed)
		r.log.Cwd = "/home/dev/" + project
		r.playOn(steps...)
	}
	job(1, "shop", "ask Tidy", "edit a.go", passes, "say Done")
	job(2, "site", "ask Implement the following plan:\n\n# Plan: Restyle", "edit a.css", "say Done")
	job(3, "shop", "ask Refund", "edit a.go")
	r.reset(4)
	r.playOn("ask Carry on", fails, "say Stuck")
	job(5, "shop", "ask Rebase", "$ git push -f", "say Done")
	job(6, "docs", "ask Publish")
	blocked := Key(r.log)
	outline := func(since time.Time) (lines []string) {
		morning, err := r.Morning(t.Context(), since, func(s event.Session) observe.Status {
			if s.Key == blocked {
				return observe.Status{State: event.StateBlocked}
			}
			return observe.Status{State: event.StateIdle}
		})
		Must(t, err)
		for _, project := range morning.Projects {
			for _, w := range project.Work {
				lines = append(lines, strings.TrimSpace(strings.Join([]string{project.Repository, w.Goal, string(w.Attention)}, " ")))
			}
		}
		return lines
	}
	all := []string{"/home/dev/docs Publish blocked", "/home/dev/shop Refund tests_failed", "/home/dev/shop Rebase findings", "/home/dev/shop Tidy",
		"/home/dev/site Restyle untested"}
	wantEqual(t, all, outline(time.Unix(1, 0)))

	// A look in the present visit does not hide the night.
	for _, at := range []time.Time{time.Unix(1, 0), time.Now().Add(-time.Minute), time.Now()} {
		Must(t, r.Sessions.MarkLooked(t.Context(), at))
	}
	wantEqual(t, all, outline(time.Time{}))
	Must(t, r.Sessions.MarkLooked(t.Context(), time.Now().Add(-time.Hour)))
	wantEqual(t, all[:1], outline(time.Time{}))
}

func TestTenSessionsFitInTwoScreens(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	for i := range 10 {
		steps := []string{"ask " + strings.Repeat("A long goal. ", 30), "edit a.go", passes, "say " + strings.Repeat("Done. ", 50)}
		if i < 3 {
			steps = append(steps, fails, "$ git reset --hard; git push -f", "say Tests pass.")
		}
		r.play(i+1, steps...)
	}
	morning, err := r.Morning(t.Context(), time.Unix(1, 0), func(event.Session) observe.Status { return observe.Status{} })
	Must(t, err)
	wantEqual(t, []insight.Attention{insight.AttentionFailed, ""}, []insight.Attention{morning.Projects[0].Work[2].Attention, morning.Projects[0].Work[9].Attention})
	page := strings.Split(morning.Markdown(time.UTC, "/home/dev", 80, 0), "\n")
	for _, line := range page {
		if len([]rune(line)) > 80 || len(page) > 48 {
			t.Fatalf("of %d lines, one is %q", len(page), line)
		}
	}
}

func TestWorkThatIsNotFinished(t *testing.T) {
	t.Parallel()
	const apiError = `{"type":"assistant","isApiErrorMessage":true,"message":{"model":"<synthetic>","content":[{"type":"text","text":"API Error: 500"}]}}` + "\n"
	for _, c := range []struct {
		steps []string
		want  string
	}{
		{[]string{"say On it", apiError}, "error: API Error: 500"},
		{[]string{apiError, "ask Again", "say Done"}, "finished: Done"},
		{[]string{passes, "edit package.json", "say Done"}, "untested: Done"},
		{[]string{passes, "$ sed -i s/a/b/ a.go", "say Done"}, "untested: Done"},
		{[]string{passes, "edit README.md", "say Done"}, "finished: Done"},
	} {
		r := newRun(t)
		r.play(1, "ask Tidy")
		for _, step := range c.steps {
			if step == apiError {
				r.add([]byte(step))
			}
			r.playOn(step)
		}
		morning, err := r.Morning(t.Context(), time.Unix(1, 0), func(event.Session) observe.Status { return observe.Status{State: event.StateIdle} })
		Must(t, err)
		work := morning.Projects[0].Work[0]
		outcome, _ := work.Outcome()
		wantEqual(t, c.want, outcome+": "+work.Lines()[0].Text)
	}
}
