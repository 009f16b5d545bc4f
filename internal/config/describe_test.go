package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMistakeSaysWhatWasMeant(t *testing.T) {
	for text, want := range map[string]string{
		`exlcude = []`:                      `:1: unknown key exlcude; did you mean "exclude"?`,
		"[notfy]\ncommand = []":             `did you mean "notify"?`,
		"[notify]\ncomand = []":             `:2: unknown key notify.comand; did you mean "command"?`,
		"[notify.ntfy]\nreply-topic = 'a'":  `did you mean "reply_topic"?`,
		"[models.'a.b']\nouptut = 1.0":      `did you mean "output"?`,
		"[[commands]]\nstere = []":          `did you mean "steer"?`,
		"[guard]\ndialy_budget = 5":         `unknown key guard.dialy_budget; did you mean "daily_budget"?`,
		"[guard]\ncap = 5\n[tests]\nx = []": `the keys there are commands`,
		"[tests]\nexclude = []":             `move it above the first table`,
		"budget = 5":                        `move it under [guard]`,
		"[notify]\ncommand = 'say'":         `:2: this key takes no string; give it a list of strings`,
	} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
