package conformance

import (
	"encoding/json"
	"reflect"
	"slices"
	"sync"
	"testing"

	"reins/internal/event"
)

// watchedFormat holds a format to its contract on every record that passes through it.
type watchedFormat struct {
	event.Format
	log *decodeLog
}

// decodeLog is what the decoders of one machine were given and gave.
type decodeLog struct {
	mu      sync.Mutex
	texts   map[string]bool
	records []sighting
	faults  []string
}

type sighting struct {
	stream event.Stream
	record string
}

func (l *decodeLog) has(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.texts[text]
}

func (f watchedFormat) NewDecoder(stream event.Stream) event.Decoder {
	return &watchedDecoder{f, stream, f.Format.NewDecoder(stream)}
}

type watchedDecoder struct {
	format watchedFormat
	stream event.Stream
	inner  event.Decoder
}

func (d *watchedDecoder) MarshalJSON() ([]byte, error) { return json.Marshal(d.inner) }

func (d *watchedDecoder) UnmarshalJSON(state []byte) error { return json.Unmarshal(state, d.inner) }

func (d *watchedDecoder) Decode(record string, out *event.Changes) {
	d.inner.Decode(record, out)
	fault := breach(d.format.Format, d.stream.Layout, record, out)
	log := d.format.log
	log.mu.Lock()
	defer log.mu.Unlock()
	log.records = append(log.records, sighting{d.stream, record})
	for _, e := range out.Events {
		log.texts[e.Text] = true
	}
	if fault != "" {
		log.faults = append(log.faults, fault+": "+record)
	}
}

// breach says how a record's changes break the contract of [event.Format], if they do.
func breach(format event.Format, layout event.Layout, record string, changes *event.Changes) string {
	bodies := format.Bodies(layout, record)
	for _, e := range changes.Events {
		switch {
		case !slices.Contains(event.Kinds(), e.Kind):
			return "an event has no known kind"
		case e.Earlier != event.Place{}: // its body is in another record
		case e.Part < 0 || e.Part >= len(bodies):
			return "an event's Part is not in Bodies"
		case !reflect.DeepEqual(bodies[e.Part], e.Body):
			return "Bodies differs from what was decoded"
		}
	}
	return ""
}

// checkState decodes records twice, once with the state saved and restored between each two.
func checkState(t *testing.T, format event.Format, stream event.Stream, records []string) {
	steady, state := format.NewDecoder(stream), []byte("{}")
	for i, record := range records {
		var want, got event.Changes
		steady.Decode(record, &want)
		if fault := breach(format, stream.Layout, record, &want); fault != "" {
			t.Fatalf("%s: %s", fault, record)
		}
		restored := format.NewDecoder(stream)
		must(t, json.Unmarshal(state, restored))
		restored.Decode(record, &got)
		var err error
		state, err = json.Marshal(restored)
		must(t, err)
		// As JSON, because a restored time is the same instant in another form.
		wantText, wantErr := json.Marshal(want)
		gotText, gotErr := json.Marshal(got)
		if string(wantText) != string(gotText) || (wantErr == nil) != (gotErr == nil) {
			t.Fatalf("record %d decodes differently after a restart:\n%s\n%s", i+1, wantText, gotText)
		}
	}
}
