package native

import (
	"strings"
	"testing"
)

func TestAKeyIsNoticedInAnySpellingAndPlace(t *testing.T) {
	for _, spelt := range []string{`"turn/7"`, `"turn\/7"`, `"tur\u006E/7"`} {
		for _, before := range []int{0, readSize - 5, 3 * readSize} {
			if !mayHold(strings.NewReader(strings.Repeat(" ", before)+spelt), "turn/7") {
				t.Errorf("%s is missed after %d bytes", spelt, before)
			}
		}
	}
	if mayHold(strings.NewReader(strings.Repeat(`{"key":"turn/70","text":"\u001b"}`+"\n", 20_000)), "turn/7") {
		t.Error("a log without the key has to be parsed")
	}
}
