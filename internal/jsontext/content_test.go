package jsontext

import (
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestContent(t *testing.T) {
	for value, want := range map[string]string{
		`"plain"`: "plain",
		`null`:    "",
		`[{"type":"text","text":"a"},"b",{"text":""}]`:              "a\nb",
		`[{"data":"AAAA","type":"image"},{"inlineData":{"a":"b"}}]`: "[image]\n[binary data]",
		`{"type":"skill","name":"review"}`:                          "type: skill\nname: review",
	} {
		if got := Content(gjson.Parse(value)); got != want {
			t.Errorf("Content(%s) = %q, want %q", value, got, want)
		}
	}
}

func TestUnixTimeTellsUnitsApart(t *testing.T) {
	want := time.Date(2026, 3, 1, 10, 0, 0, 500e6, time.UTC)
	for _, value := range []string{"1772359200.5", "1772359200500", "1772359200500000", "1772359200500000000"} {
		if got := UnixTime(gjson.Parse(value)); !got.Equal(want) {
			t.Errorf("UnixTime(%s) = %v, want %v", value, got, want)
		}
	}
	for _, value := range []string{"0", "42", "-1772359200", "1e300", `"soon"`} {
		if got := UnixTime(gjson.Parse(value)); !got.IsZero() {
			t.Errorf("UnixTime(%s) = %v, want none", value, got)
		}
	}
}
