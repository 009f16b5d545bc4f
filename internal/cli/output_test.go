package cli

import (
	"strings"
	"testing"
)

func TestATablesDetailsMoveBelowInANarrowTerminal(t *testing.T) {
	for width, want := range map[int]string{
		0:  "ID  STATUS  REASON\n 7  queued  a draft is in the input box\n 8  sent\n",
		39: "ID  STATUS  REASON\n 7  queued  a draft is in the input box\n 8  sent\n",
		24: "ID  STATUS\n 7  queued\n      a draft is in the\n      input box\n 8  sent\n",
	} {
		list := newTable(">ID", "STATUS", "REASON")
		list.details = 1
		list.add("7", "queued", "a draft is in the input box")
		list.add("8", "sent", "")
		var got strings.Builder
		if err := list.writeWithin(&got, width); err != nil || got.String() != want {
			t.Errorf("at width %d: %v\n%s", width, err, &got)
		}
	}
}
