package record

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"reins/internal/event"
)

type found struct {
	records []Record
	damage  []Damage
}

func (f *found) Record(r Record) { f.records = append(f.records, r) }
func (f *found) Damage(d Damage) { f.damage = append(f.damage, d) }

func (f *found) texts() (texts []string) {
	for _, r := range f.records {
		texts = append(texts, r.Text)
	}
	return texts
}

// split feeds the input in pieces, each to a new splitter, as processes that take turns would.
func split(framing event.Framing, input string, piece int) *found {
	var out found
	var at Position
	for fed := 0; fed < len(input); fed += piece {
		splitter := NewSplitter(framing, at, []byte(input[at.Offset:fed]))
		splitter.Feed([]byte(input[fed:min(fed+piece, len(input))]), &out)
		splitter.Pause(&out)
		at = splitter.Position
	}
	return &out
}

const a, b, c = `{"id":"a"}`, `{"id":"b","in":{"x":"}{"}}`, `{"id":"c"}`

var damagedLogs = []struct {
	name, input string
	want        []string
	damage      string
}{
	{"clean", a + "\n" + b + "\n", []string{a, b}, ""},
	{"no final newline", a + "\n" + b, []string{a, b}, ""},
	{"half written", a + "\n" + b[:len(b)-1], []string{a}, ""},
	{"saved on Windows", "\ufeff" + a + "\r\n\r\n  \r\n" + b + "\r\n", []string{a, b}, ""},
	{"not UTF-8", "{\"id\":\"\xff\\ud83d\"}\n", []string{"{\"id\":\"\xff\\ud83d\"}"}, ""},
	{"two on a line", a + b + "\n" + c + "\n", []string{a, b, c}, "1: two records on one line"},
	{"NULs before", a + "\n\x00\x00" + b + "\n", []string{a, b}, "2: NUL bytes"},
	{"NULs alone", "\x00\x00\n" + a + "\n", []string{a}, "1: NUL bytes"},
	{"cut in a string", `{"id":"x","text":"hal` + b + "\n" + c + "\n", []string{b, c}, "1: not valid JSON"},
	{"cut before a value", `{"id":"x","text":` + a + "\n", []string{a}, "1: not valid JSON"},
	{"spliced in", `{"id":"x","te` + a + `xt":"y"}` + "\n" + c + "\n", []string{a, c}, "1: not valid JSON"},
	{"a part is no record", `{"id":"x","message":{"role":"user"},"te` + "\n" + a + "\n", []string{a}, "1: not valid JSON"},
	{"not an object", "[1]\n" + a + "\n", []string{a}, "1: not valid JSON"},
}

func TestEveryWholeRecordIsRecovered(t *testing.T) {
	for _, log := range damagedLogs {
		for _, piece := range []int{1, 7, len(log.input)} {
			got := split(event.FramingJSONLines, log.input, piece)
			var damage []string
			for _, d := range got.damage {
				damage = append(damage, fmt.Sprintf("%d: %s", d.Line, d.What))
			}
			if !slices.Equal(got.texts(), log.want) || strings.Join(damage, "; ") != log.damage {
				t.Errorf("%s, %d bytes at a time: got %q with damage %q, want %q with %q", log.name, piece, got.texts(), damage, log.want, log.damage)
			}
		}
	}
}

func TestARecordPastALimitIsNamedAndTheNextIsRead(t *testing.T) {
	deep := `{"a":` + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth) + "}\n"
	if got := split(event.FramingJSONLines, deep+a, len(deep)+len(a)); !slices.Equal(got.texts(), []string{a}) ||
		len(got.damage) != 1 || got.damage[0].What != "a record nested over 10000 deep" {
		t.Errorf("deep: got %.40q, %v", got.texts(), got.damage)
	}

	var got found
	splitter, block := NewSplitter(event.FramingJSONLines, Position{}, nil), make([]byte, MaxSize/4)
	for range 6 {
		if splitter.Feed(block, &got); len(splitter.pending) > MaxSize {
			t.Fatalf("%d bytes are held", len(splitter.pending))
		}
	}
	splitter.Feed([]byte("\n"+a+"\n"), &got)
	if want := (Record{a, 6*MaxSize/4 + 1, 2}); !slices.Equal(got.records, []Record{want}) ||
		!slices.Equal(got.damage, []Damage{{"a record of over 64 MiB", 0, 1}}) {
		t.Errorf("large: got %v, %v", got.records, got.damage)
	}
}

func TestADocumentIsOneRecordOnceItIsWhole(t *testing.T) {
	const document = "{\n \"a\": {\"b\": 1}\n}"
	if got := split(event.FramingDocument, "\ufeff"+document+"\n", 1).texts(); !slices.Equal(got, []string{document}) {
		t.Errorf("got %q", got)
	}
}

func TestATextLineWaitsForItsNewline(t *testing.T) {
	var got found
	splitter := NewSplitter(event.FramingLines, Position{}, nil)
	splitter.Feed([]byte("\ufeffone\r\n\n two\nthr"), &got)
	splitter.Pause(&got)
	if last, _ := splitter.Unfinished(); !slices.Equal(got.texts(), []string{"one", " two"}) || last.Text != "thr" {
		t.Errorf("got %q, then %q", got.texts(), last.Text)
	}
}

func FuzzSplitter(f *testing.F) {
	for _, log := range damagedLogs {
		f.Add(log.input, uint8(3))
	}
	f.Fuzz(func(t *testing.T, input string, piece uint8) {
		input += "\n"
		whole := split(event.FramingJSONLines, input, len(input))
		for _, r := range whole.records {
			if !strings.HasPrefix(input[r.Offset:], r.Text) || !gjson.Valid(r.Text) {
				t.Errorf("%q is not the valid record at byte %d", r.Text, r.Offset)
			}
		}
		if pieces := split(event.FramingJSONLines, input, int(piece)+1); !slices.Equal(pieces.records, whole.records) {
			t.Errorf("in pieces %v, whole %v", pieces.records, whole.records)
		}
	})
}
