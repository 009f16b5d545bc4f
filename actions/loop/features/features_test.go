package features

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func read(t *testing.T, content string) ([]Feature, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "list.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestRead(t *testing.T) {
	for content, want := range map[string]string{
		`[{"description":"a","steps":["s"],"passes":true},{"description":"b"}]`:                                 "1/2",
		"\ufeff[\r\n{\"description\":\"a\",\"passes\":\"false\",\"later\":{}}]":                                 "0/1",
		`{"project":"p","userStories":[{"id":"US-001","title":"a","passes":true},{"title":"b","passes":null}]}`: "1/2",
		`{"features":[{"name":"a","passes":1}]}`:                                                                "1/1",
		`[{"description":"a"`:                                                                                   "not valid JSON",
		`{"title":"a product"}`:                                                                                 "neither an array",
		`[{"description":"a"},{"passes":true}]`:                                                                 "entry 2",
	} {
		list, err := read(t, content)
		got := CountOf(list).String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", content, got, want)
		}
	}
}

func TestWordingLeavesOutStatusAndLayout(t *testing.T) {
	list, err := read(t, `{"userStories":[
		{"title":"a b","acceptanceCriteria":[{"x":1,"y":2}],"priority":1,"passes":false,"notes":""},
		{"notes":"done","passes":true,"priority":2,"acceptanceCriteria":[ {"y": 2, "x": 1} ],"title":"a  b"},
		{"title":"a b","acceptanceCriteria":[{"x":1}]}]}`)
	if err != nil || list[0].Wording != list[1].Wording || list[0].Wording == list[2].Wording {
		t.Errorf("got %+v, %v", list, err)
	}
}
