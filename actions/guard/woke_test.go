package guard

import (
	"testing"
	"time"

	"reins/internal/event"
)

func TestABreakerGoesByTheLogWhenThatIsNewerThanTheState(t *testing.T) {
	now := time.Now()
	for idleFor, want := range map[time.Duration]event.Verb{time.Minute: event.VerbSteer, 0: event.VerbNotice} {
		active := now.Add(-time.Second)
		s := Situation{Now: now, State: event.StateIdle, Since: now.Add(-idleFor), Turn: event.TurnOpen, Active: active,
			Trips: []Trip{{Rule: KeyRepeats, Seq: 7, Time: active}}}
		if got := (Rules{OnRepeats: Steer}).Judge(s); len(got) != 1 || got[0].Verb != want {
			t.Errorf("idle for %s: got %+v, want one %s", idleFor, got, want)
		}
	}
}
