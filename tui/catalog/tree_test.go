package catalog

import (
	"slices"
	"testing"
	"time"

	"reins/internal/event"
)

func TestTrees(t *testing.T) {
	c := New()
	put := func(id string, relation event.Relation, parent string) {
		c.Put(event.Session{Key: event.SessionKey{ID: id}, Facts: event.Facts{Parent: parent, Relation: relation}})
	}
	put("first", "", "")
	put("second", event.RelationReset, "first")
	put("latest", event.RelationRestart, "second")
	put("helper", event.RelationSubagent, "first")
	put("nested", event.RelationSubagent, "helper")
	// Logs can claim anything, and no session may drop out of the list for it.
	put("a", event.RelationReset, "b")
	put("b", event.RelationReset, "a")
	put("x", event.RelationSubagent, "y")
	put("y", event.RelationSubagent, "x")

	var got []string
	var list func(string, []*Session)
	list = func(above string, sessions []*Session) {
		for _, s := range sessions {
			got = append(got, above+s.Key.ID)
			list(above+s.Key.ID+"/", s.Children)
		}
	}
	list("", c.Trees(time.Now()))
	slices.Sort(got)
	if want := []string{"a", "b", "latest", "latest/first", "latest/first/helper", "latest/first/helper/nested", "latest/second", "x", "y"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
