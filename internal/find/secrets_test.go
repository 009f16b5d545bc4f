package find_test

import (
	"reflect"
	"strings"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/find"
	"reins/store"
)

func TestARightGuessAtASecretFaresAsAWrongOne(t *testing.T) {
	t.Parallel()
	m, said, printed, often := New(t), NewLog(0), NewLog(1), NewLog(2)
	m.Append(said, said.Prompt("walrus DB_PASSWORD=Zq7Lm2Xv9Rt4 and API_TOKEN=xylocarp and PASSWORD=quartzFjord"), said.Reply("done"))
	m.Append(printed, printed.Prompt("look"), shell(printed, "env", "narwhal\nDB_PASSWORD=Zq7Lm2Xv9Rt4"))
	for range 40 {
		m.Append(often, often.Prompt("again with DB_PASSWORD=Zq7Lm2Xv9Rt4"))
	}
	m.CatchUp()
	ctx := store.WithRedaction(t.Context(), true)
	answer := func(text string) (scores map[string]float64) {
		results, err := find.In(m.Store).Find(ctx, m.Query(text), store.SearchOptions{})
		Must(t, err)
		scores = map[string]float64{}
		for _, r := range results {
			scores[r.Session.Key.ID+r.Hit.Snippet] = r.Score
			if spans := r.Highlight.Find("xylocarp"); len(spans) > 0 && !strings.Contains(text, "xylocarp") {
				t.Errorf("%q was corrected to a secret", text)
			}
		}
		hits, err := m.Index.Search(ctx, m.Query(text), store.SearchOptions{})
		Must(t, err)
		scores["search"] = float64(len(hits))
		return scores
	}
	for _, around := range []string{"%", "walrus %", "password %", "% walrus", "walrus -%", "narwhal %", "narwhal -%"} {
		for right, wrong := range map[string]string{"Zq7Lm*": "Zq7Lx*", "Zq7Lm2Xv9Rt4": "Zq7Lm2Xv9Rt5", "xylocarp": "zeppelin", "xylocrap": "zeppelin", "fjord": "fyrds"} {
			if got, want := answer(strings.Replace(around, "%", right, 1)), answer(strings.Replace(around, "%", wrong, 1)); !reflect.DeepEqual(got, want) {
				t.Errorf("%q gives %v with %s, and %v with %s", around, got, right, want, wrong)
			}
		}
	}
	for _, text := range []string{"walrus", "walurs", "narwhal", "db password"} {
		if len(answer(text)) < 2 {
			t.Errorf("%q finds nothing beside a secret", text)
		}
	}
	wantFound(t, m, "xylocrap", said)
}
