package live_test

import (
	"strings"
	"testing"

	"reins/internal/agent"
)

func TestASuccessorKeepsTheFlagsAndNothingOfTheSession(t *testing.T) {
	for _, c := range []struct{ agent, was, fresh, resumed, headless string }{
		{"codex", "/bin/codex resume --last -m big --search -C .. -i a.png b.png --add-dir /x -- --old",
			"/bin/codex -m big --search --add-dir /x -- -p", "/bin/codex resume -m big --search --add-dir /x -- ID -p",
			"/bin/codex exec -m big --search --add-dir /x resume -- ID -"},
		{"codex", "codex exec --json --sandbox=read-only -o out old",
			"codex --sandbox=read-only -- -p", "codex resume --sandbox=read-only -- ID -p", "codex exec --sandbox=read-only resume -- ID -"},
		{"copilot", "/bin/copilot -i --old --deny-tool a b -n name -C .. --resume --model m",
			"/bin/copilot --deny-tool a b --model m --session-id NEW --interactive=-p", "/bin/copilot --deny-tool a b --model m --resume ID --interactive=-p",
			"/bin/copilot --deny-tool a b --model m --resume ID"},
		{"gemini", "node --max-old-space-size=9 /bin/gemini -y -i --old -e a b --resume 5",
			"node --max-old-space-size=9 /bin/gemini -y -e a b --session-id NEW --prompt-interactive=-p",
			"node --max-old-space-size=9 /bin/gemini -y -e a b --resume ID",
			"node --max-old-space-size=9 /bin/gemini -y -e a b --resume ID --prompt="},
		{"opencode", "opencode ../shop -c --port 4096 --prompt old --agent plan",
			"opencode --port 4096 --agent plan --prompt=-p", "opencode --port 4096 --agent plan --session ID",
			"opencode run --port 4096 --agent plan --session ID"},
		{"hermes", "python3 /bin/hermes -p coder chat -t web -w --safe-mode -q old -r last",
			"python3 /bin/hermes chat -p coder -t web --safe-mode --query=-p", "python3 /bin/hermes chat -p coder -t web --safe-mode --resume ID --query=-p",
			"python3 /bin/hermes chat -p coder -t web --safe-mode --resume ID --quiet --query-file -"},
		{"qwen", "node /bin/qwen --exclude-tools a b -i --old --resume 5 --fork-session",
			"node /bin/qwen --exclude-tools a b --session-id NEW --prompt-interactive=-p",
			"node /bin/qwen --exclude-tools a b --resume ID --prompt-interactive=-p", "node /bin/qwen --exclude-tools a b --resume ID --prompt="},
		{"pi", "pi   ", "pi --session-id NEW -- -p", "pi --session ID -- -p", "pi --session ID --print"},
	} {
		launcher := controllerOf(c.agent).Launcher
		was := launcher.Replayable(strings.Split(c.was, " "))
		for want, launch := range map[string]agent.Launch{
			c.fresh:    {Invocation: was, Prompt: "-p", NewID: "NEW"},
			c.resumed:  {Invocation: was, Prompt: "-p", Resume: "ID"},
			c.headless: {Invocation: was, Prompt: "-p", Resume: "ID", Headless: true},
		} {
			command, err := launcher.Command(launch)
			must(t, err)
			if got := strings.Join(command.Args, " "); got != want {
				t.Errorf("after %q:\n got %s\nwant %s", c.was, got, want)
			}
			if inArgs := strings.HasSuffix(want, " -p") || strings.HasSuffix(want, "=-p"); (command.Stdin == "-p") != launch.Headless ||
				command.PromptOmitted != (!inArgs && !launch.Headless) {
				t.Errorf("%s: the prompt is lost or doubled: %+v", want, command)
			}
		}
		if _, err := launcher.Command(agent.Launch{Resume: "--yolo"}); err == nil {
			t.Errorf("%s takes a flag for a session id", c.agent)
		}
	}
}
