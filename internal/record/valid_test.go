package record

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzAnObjectIsWhatTheStandardLibraryTakesForOne(f *testing.F) {
	const sample = `{"a" : [1, -0.5e+10, 0, 2E3, true,false,null, {}, [ ], ""],` + "\t" + `"long é text\n\u00E9\"\\\/ that goes on":{"b":"#]!"}}`
	for at := range len(sample) {
		f.Add(sample[:at])
		f.Add(sample[:at] + sample[at+1:])
		for _, sign := range []byte("\x00\n\x1f \"\\,:0.e-}]\x7f\xa2\xdc") {
			f.Add(sample[:at] + string([]byte{sign}) + sample[at:])
		}
	}
	for _, depth := range []int{MaxDepth - 1, MaxDepth} {
		f.Add(`{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if want := strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") && json.Valid([]byte(text)); isObject(text) != want {
			t.Errorf("%.200q: want %v", text, want)
		}
	})
}
