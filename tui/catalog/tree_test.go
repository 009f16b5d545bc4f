package catalog

import (
	"testing"
	"time"

	"reins/internal/event"
)

func TestSessionsInACircleAreStillListed(t *testing.T) {
	for _, relation := range []event.Relation{event.RelationSubagent, event.RelationReset} {
		c := New()
		c.Put(event.Session{Key: event.SessionKey{ID: "a"}, Facts: event.Facts{Parent: "b", Relation: relation}})
		c.Put(event.Session{Key: event.SessionKey{ID: "b"}, Facts: event.Facts{Parent: "a", Relation: relation}})
		if tops := c.Trees(time.Now()); len(tops) != 2 {
			t.Errorf("%s: %d of 2 sessions are listed", relation, len(tops))
		}
	}
}
