package export

import (
	"io"
	"time"

	"reins/internal/event"
	"reins/internal/wire"
	"reins/store"
)

// jsonLines is what `reins events --json` prints, without what depends on the archive.
type jsonLines struct {
	out io.Writer
	// next goes on the next line only.
	next jsonLine
}

type jsonLine struct {
	// Lineage, on the first line, says that the file holds several sessions.
	Lineage bool `json:"lineage,omitempty"`
	wire.Event
	Parent   string         `json:"parent,omitempty"`
	Relation event.Relation `json:"relation,omitempty"`
}

// untimedLine has null for a time.
type untimedLine struct {
	jsonLine
	Time *time.Time `json:"time"`
}

func (j *jsonLines) open(parts []part) { j.next.Lineage = len(parts) > 1 }

func (j *jsonLines) section(p part) { j.next.Parent, j.next.Relation = p.parent, p.relation }

func (j *jsonLines) event(e store.Event, text string) error {
	line := j.next
	j.next, line.Event = jsonLine{}, wire.NewEvent(e, text)
	line.Copy, line.ApproxTime = false, false
	if e.ApproxTime {
		return wire.WriteLine(j.out, untimedLine{jsonLine: line})
	}
	return wire.WriteLine(j.out, line)
}

func (*jsonLines) close() {}
