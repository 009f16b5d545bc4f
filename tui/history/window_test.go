package history

import (
	"fmt"
	"slices"
	"testing"

	"reins/internal/archivetest"
	"reins/internal/event"
)

func TestEveryWindowIsAPieceOfTheWholeChain(t *testing.T) {
	machine := archivetest.New(t)
	var keys []event.SessionKey
	for i := range 3 {
		log := archivetest.NewLog(i)
		for step := range 4 {
			machine.Append(log, log.Prompt(fmt.Sprint("step ", step)), log.Tool("Bash", map[string]string{"command": "make"}, "output", step%2 == 0))
		}
		keys = append(keys, archivetest.Key(log))
		if i > 0 {
			archivetest.Must(t, machine.Sessions.Link(t.Context(), keys[i], keys[i-1].ID, event.RelationReset))
		}
	}
	machine.CatchUp()
	_, err := machine.Notes.Add(t.Context(), keys[1], 3, "on a result")
	archivetest.Must(t, err)
	places := func(request Request) (all []Place) {
		w, err := NewReader(machine.Store).Load(t.Context(), request, false)
		archivetest.Must(t, err)
		for _, row := range w.Rows {
			all = append(all, row.Place)
		}
		return all
	}

	whole := places(Request{Around: At(keys[0], 1), Reach: 100})
	if want := 3*8 + 2 + 1; len(whole) != want {
		t.Fatalf("the chain has %d rows, want %d", len(whole), want)
	}
	for _, place := range whole {
		piece := places(Request{Around: place, Reach: 2})
		if from := slices.Index(whole, piece[0]); !slices.Contains(piece, place) || !slices.Equal(piece, whole[from:from+len(piece)]) {
			t.Errorf("around %v: %v", place, piece)
		}
	}
	if cut := places(Request{Around: At(keys[0], 1), Reach: 100, Last: keys[0]}); !slices.Equal(cut, whole[:8]) {
		t.Errorf("ended at its first session: %v", cut)
	}
}
