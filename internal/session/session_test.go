package session_test

import (
	"cmp"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/session"
)

func ids(sessions []event.Session) string {
	var all []string
	for _, s := range sessions {
		all = append(all, s.Key.ID)
	}
	return strings.Join(all, " ")
}

func TestNamed(t *testing.T) {
	var all []event.Session
	for _, key := range []event.SessionKey{{Agent: "a", ID: "12"}, {Agent: "a", ID: "123"}, {Agent: "b", ID: "129"}, {Agent: "b", ID: "x:1"}} {
		all = append(all, event.Session{Key: key})
	}
	for name, want := range map[string]string{"1": "12 123 129", "12": "12", "a:1": "12 123", "a:12": "12", "b:12": "129",
		"x:": "x:1", "b:x:1": "x:1", "a:": "12 123", "2": ""} {
		if got := ids(session.Named(name, all)); got != want {
			t.Errorf("%q fits %q, want %q", name, got, want)
		}
	}
}

func TestRelatives(t *testing.T) {
	m := New(t)
	keys, names := map[string]event.SessionKey{}, map[string]string{}
	for i, name := range strings.Fields("first helper deep second fork third x y") {
		log := NewLog(i + 1)
		m.Append(log, log.Prompt(name))
		keys[name], names[log.ID] = Key(log), name
	}
	m.CatchUp()
	keys["unlogged"], names["unlogged"] = event.SessionKey{Agent: keys["first"].Agent, ID: "unlogged"}, "unlogged"
	for _, link := range []string{"helper subagent first", "deep subagent helper", "second restart first", "fork fork first",
		"third reset second", "unlogged reset third", "x reset y", "y reset x"} {
		words := strings.Fields(link)
		Must(t, m.Sessions.Link(t.Context(), keys[words[0]], keys[words[2]].ID, event.Relation(words[1])))
	}
	is := func(want string) func([]event.Session, error) {
		return func(sessions []event.Session, err error) {
			t.Helper()
			Must(t, err)
			for i, s := range sessions {
				sessions[i].Key.ID = names[s.Key.ID]
			}
			if ids(sessions) != want {
				t.Errorf("got %q, want %q", ids(sessions), want)
			}
		}
	}
	r, ctx := session.RelativesIn(m.Sessions), t.Context()
	byName := func(a, b event.Session) int { return cmp.Compare(names[a.Key.ID], names[b.Key.ID]) }

	is("first helper deep")(r.WithSubagents(ctx, keys["first"]))
	is("first second third")(r.Chain(ctx, keys["second"]))
	is("fork")(r.Chain(ctx, keys["fork"]))
	is("first fork helper deep second third")(r.Lineage(ctx, keys["deep"], byName))
	is("second third unlogged")(r.Resets(ctx, keys["unlogged"]))
	is("fork")(r.Family(ctx, keys["fork"]))
	family, err := r.Family(ctx, keys["unlogged"])
	is("first second third unlogged")(family[:4], err)
	if len(family) != 6 {
		t.Errorf("the family has %d members, want its two subagents too", len(family))
	}

	is("y x")(r.Chain(ctx, keys["x"]))
	is("y x")(r.Lineage(ctx, keys["x"], byName))
	is("y x")(r.Family(ctx, keys["x"]))
}
