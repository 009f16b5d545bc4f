package corrections

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
)

func TestRepeated(t *testing.T) {
	m := New(t)
	seed := 0
	session := func(project string, prompts ...string) event.SessionKey {
		seed++
		log := NewLog(seed)
		log.Cwd = project
		for _, prompt := range append([]string{"Port the billing code"}, prompts...) {
			m.Append(log, log.Prompt(prompt), log.Reply("Done. Don't use floats for money."))
		}
		return Key(log)
	}
	const ours = "Never start anything new now [reins 7f3a2c]"
	pasted := "Always wrap the errors.\n" + strings.Repeat("step ", 400)
	session("/shop", "No, use pnpm instead of npm. The rest is fine.", "commit", "continue", ours, pasted, "Don't touch the lock file", "Don't touch the lock file")
	session("/shop", "I told you: pnpm, not npm!", "commit", "continue", ours, pasted, "No emojis", "Also the build failed")
	steered := session("/shop", "Don't commit", "Please don't use emojis", "Why has the build failed on Windows?", "```\ndon't touch the lock file\n```")
	session("/blog", "Use pnpm, not npm", "Don't touch the lock file")
	m.CatchUp()
	Must(t, m.Journal.Add(t.Context(), &event.Entry{Session: steered, Verb: event.VerbSteer, Origin: event.OriginOperator,
		Status: event.StatusDelivered, Text: "Never npm, always pnpm", AfterSeq: 4}))
	sessions, err := m.Sessions.List(t.Context(), store.SessionFilter{})
	Must(t, err)

	found, err := In(m.Store).Repeated(t.Context(), sessions, time.Time{})

	Must(t, err)
	var got []string
	for _, c := range found {
		got = append(got, fmt.Sprintf("%s in %d sessions", c.Project, c.Sessions))
		for _, e := range c.Events {
			got = append(got, fmt.Sprintf("#%d %s", e.Seq, e.Text))
		}
	}
	WantSame(t, got, []string{"/shop in 3 sessions", "#4 Never npm, always pnpm", "#3 I told you: pnpm, not npm!", "#3 No, use pnpm instead of npm.",
		"/shop in 2 sessions", "#5 Please don't use emojis", "#13 No emojis"})
}

func TestWhichPairsAreOneCorrection(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"Tabs, not spaces.", "Tabs, not spaces."}: 1, {"Don't add comments.", "No comments please"}: 1, {"Stop adding mocks", "Don't add mocks"}: 1,
		{"Never mind", "never mind"}: 0, {"No problem", "No problem!"}: 0, {"No, that's fine", "no that's fine"}: 0,
		{"No thanks, looks good.", "No, looks good."}: 0, {"Don't add tests", "Add tests"}: 0,
	} {
		said := append(sentencesOf(Saying{Session: "a", Seq: 3, Text: pair[0]}, false), sentencesOf(Saying{Session: "b", Seq: 3, Text: pair[1]}, false)...)
		if got := group("/shop", said); len(got) != want {
			t.Errorf("%q gives %v, want %d corrections", pair, got, want)
		}
	}
}
