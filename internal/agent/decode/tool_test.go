package decode

import (
	"testing"

	"github.com/tidwall/gjson"

	"reins/internal/event"
)

func TestAQuestionIsKnownByItsText(t *testing.T) {
	for _, input := range []string{`{"question":"Which?"}`, `{"questions":[{"header":"db","question":"Which?"},{"question":"And?"}]}`} {
		if got := CallBody(event.ToolQuestion, gjson.Parse(input)).Subject; got != "Which?" {
			t.Errorf("%s has the subject %q", input, got)
		}
	}
}
