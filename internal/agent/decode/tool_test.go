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

func TestACommandKnowsItsDirectory(t *testing.T) {
	for agent, name := range map[string]string{"Codex and OpenCode": "workdir", "Gemini CLI": "dir_path", "Qwen Code": "directory"} {
		if got := CallBody(event.ToolShell, gjson.Parse(`{"command":"ls","`+name+`":"api"}`)).Dir; got != "api" {
			t.Errorf("a command of %s runs in %q", agent, got)
		}
	}
}
