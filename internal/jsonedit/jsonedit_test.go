package jsonedit

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAppendFollowsTheLayoutAndDeleteUndoesIt(t *testing.T) {
	for _, c := range []struct{ name, before, after, added string }{
		{"empty", "{}\n", "{\n  \"a\": {\n    \"b\": [\n      1\n    ]\n  }\n}\n", "a"},
		{"empty with space", "{ }", `{"a": {"b": [1]} }`, "a"},
		{"minified", `{"x":"},\"a\":"}`, `{"x":"},\"a\":","a": {"b": [1]}}`, "a"},
		{"tabs and CRLF", "{\r\n\t\"x\": 1e3\r\n}", "{\r\n\t\"x\": 1e3,\r\n\t\"a\": {\r\n\t\t\"b\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}", "a"},
		{"empty array", "{\n    \"a\": {\n        \"b\": []\n    }\n}", "{\n    \"a\": {\n        \"b\": [\n            1\n        ]\n    }\n}", "a.b.0"},
		{"after others", `{ "a" : { "b" : [ {"c": []} , null ] } }`, `{ "a" : { "b" : [ {"c": []} , null, 1 ] } }`, "a.b.2"},
		{"escaped key and a mark", "\ufeff{\"\\u0061\":{\"z\":true}}", "\ufeff{\"\\u0061\":{\"z\":true,\"b\": [1]}}", "a.b"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := Append(c.before, "a.b", "1"); got != c.after {
				t.Errorf("Append gave %q, want %q", got, c.after)
			}
			if got := Delete(c.after, c.added); got != c.before {
				t.Errorf("Delete gave %q, want %q", got, c.before)
			}
		})
	}
}

func TestAppendReplacesNull(t *testing.T) {
	for _, before := range []string{`{"a":null,"x":2}`, `{"a":{"b":null},"x":2}`} {
		if got := Append(before, "a.b", "1"); !json.Valid([]byte(got)) || gjson.Get(got, "[a.b,x]").Raw != "[[1],2]" {
			t.Errorf("%s became %s", before, got)
		}
	}
}

func TestDelete(t *testing.T) {
	const text = `{"a": [1, 2, 3], "b": 4}`
	for path, want := range map[string]string{"a.0": `{"a": [2, 3], "b": 4}`, "a.1": `{"a": [1, 3], "b": 4}`, "a": `{"b": 4}`, "b.c": text, "a.3": text} {
		if got := Delete(text, path); got != want {
			t.Errorf("without %s: got %s, want %s", path, got, want)
		}
	}
}
