package decode

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// FuzzSplit holds the quick scan to what the full parser makes of valid JSON, and to ending on any other.
func FuzzSplit(f *testing.F) {
	f.Add(` { "a\n" : "x\\" , "b":[1,{"c":"]\""} , null ] ,"":-1.5e3 , "d":{} }`)
	f.Add(`{"a":"\"\\\/\b\f\n\r\t\u001b\u00E9\u2014x","b":"\ud83d\ude00\n","c":"\ud83dx","d":"\u0000"}`)
	f.Add(`{"a":"cut\"`)
	f.Add(`{"a":"cut`)
	f.Add(`{"a":[,"`)
	f.Fuzz(func(t *testing.T, text string) {
		value := gjson.Parse(text)
		object, valid := Split(value), gjson.Valid(text) && value.IsObject()
		for _, m := range object {
			var elements []string
			for element := range Each(parse(m.raw)) {
				elements = append(elements, strings.TrimSpace(element.Raw))
			}
			if want := parse(m.raw); valid && want.IsArray() && len(want.Array()) != len(elements) {
				t.Errorf("%s has the elements %q", m.raw, elements)
			}
		}
		if !valid {
			return
		}
		count := 0
		value.ForEach(func(key, want gjson.Result) bool {
			got := parse(object[count].raw)
			if object[count].name != key.Str || got.Type != want.Type || got.Str != want.Str || strings.TrimSpace(got.Raw) != want.Raw {
				t.Errorf("member %d is %+v, want %s: %s", count, object[count], key.Raw, want.Raw)
			}
			count++
			return true
		})
		if count != len(object) {
			t.Errorf("%d members, want %d", len(object), count)
		}
	})
}
