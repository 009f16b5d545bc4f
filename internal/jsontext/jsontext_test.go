package jsontext

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestFlatten(t *testing.T) {
	image := strings.Repeat("iVBORw0K", 200)
	for input, want := range map[string]string{
		`"a\nb"`: "a\nb",
		`{"command":"ls\n-l","timeout":5,"none":null}`:  "command: ls\n-l\ntimeout: 5",
		`{"paths":["a",{"b":true},"c"]}`:                "paths: a\nb: true\npaths: c",
		`{"data":"` + image + `"}`:                      "data: [binary data]",
		`{"url":"data:image/png;base64,` + image + `"}`: "url: [binary data]",
	} {
		if got := Flatten(gjson.Parse(input)); got != want {
			t.Errorf("Flatten(%.40s) = %q, want %q", input, got, want)
		}
	}
}

func TestFlattenKeepsTextBelowTheDepthLimit(t *testing.T) {
	deep := strings.Repeat("[", 5000) + `"needle"` + strings.Repeat("]", 5000)
	if got := Flatten(gjson.Parse(deep)); !strings.Contains(got, "needle") {
		t.Errorf("the nested text was lost: %.80q", got)
	}
}
