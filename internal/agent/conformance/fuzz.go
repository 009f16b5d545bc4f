package conformance

import (
	"strings"
	"testing"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/record"
)

// Fuzz gives each agent's sources and decoder arbitrary bytes, starting from the records of the fixtures.
func (s Suite) Fuzz(f *testing.F) {
	agents := map[string]agent.Agent{}
	for _, a := range s.Agents(envAt(f.TempDir())) {
		agents[string(a.Name)] = a
		for _, fixture := range s.fixtures(f, a.Name) {
			m := s.newMachine(f, fixture, "home")
			m.install(fixture.files, nil)
			addSeeds(f, m.decoded.records)
		}
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, name, layout, framing, session, log string) {
		a, known := agents[name]
		if !known {
			t.Skip()
		}
		for _, source := range a.Sources {
			if files, ok := source.(agent.FileSource); ok && files.Recognises(folder+"/log", []byte(log)) {
				if stream, err := files.Describe(folder+"/log", []byte(log)); err == nil && stream.Session.ID == "" {
					t.Error("a stream has no session")
				}
			}
		}
		stream := event.Stream{Session: event.SessionKey{Agent: a.Name, ID: strings.ToValidUTF8(session, "")},
			Layout: event.Layout(strings.ToValidUTF8(layout, "")), Framing: event.Framing(framing)}
		// Saving state as JSON mends bytes that are not UTF-8, so only valid text can come back equal.
		checkState(t, a.Format, stream, split(stream.Framing, strings.ToValidUTF8(log, "\ufffd")))
		for _, raw := range split(stream.Framing, log) {
			a.Format.NewDecoder(stream).Decode(raw, &event.Changes{})
		}
	})
}

// addSeeds adds short runs of records, since the fuzzer does little with a long input.
func addSeeds(f *testing.F, sightings []sighting) {
	const run = 6
	var records []string
	for i, seen := range sightings {
		records = append(records, seen.record)
		stream := seen.stream
		if len(records) == run || i+1 == len(sightings) || sightings[i+1].stream.Session != stream.Session ||
			sightings[i+1].stream.Layout != stream.Layout {
			f.Add(string(stream.Session.Agent), string(stream.Layout), string(stream.Framing), stream.Session.ID,
				strings.Join(records, "\n")+"\n")
			records = nil
		}
	}
}

type collected []string

func (c *collected) Record(r record.Record) { *c = append(*c, r.Text) }

func (*collected) Damage(record.Damage) {}

func split(framing event.Framing, log string) []string {
	var records collected
	splitter := record.NewSplitter(framing, record.Position{}, nil)
	splitter.Feed([]byte(log), &records)
	splitter.Pause(&records)
	return records
}
