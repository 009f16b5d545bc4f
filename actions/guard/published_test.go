package guard

import (
	"testing"

	"reins/store"
	"reins/test/need"
)

func TestDefaultBreakersAreQuietOnPublishedSessions(t *testing.T) {
	home := need.Corpus(t)
	l := newLab(t, home, nil)
	l.index()
	sessions, err := l.store.Sessions.List(t.Context(), store.SessionFilter{})
	l.must(err)
	var total, fired, calls int
	for _, s := range sessions {
		if calls += s.ToolCalls; !s.TopLevel() {
			continue
		}
		firings, _, err := l.Replay(t.Context(), s.Key, nil)
		l.must(err)
		if total++; len(firings) > 0 {
			fired++
			t.Log(s.Key.ID, firings[0].Seq, firings[0].Rule)
		}
	}
	t.Logf("fired in %d of %d sessions, with %d tool calls", fired, total, calls)
	if total < 100 || fired*20 >= total {
		t.Errorf("fired in %d of %d sessions, want under 5%% of at least 100", fired, total)
	}
}
