package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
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
		"exclude = [“~/a”]":                 `:1: this line has curly quotes`,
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

func TestAConfigIsReadAsEditorsSaveIt(t *testing.T) {
	const text = "# für später\r\nexclude = ['/geheim/ü']\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, wide} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if config, err := Load(path); err != nil || len(config.Exclude) != 1 || config.Exclude[0] != "/geheim/ü" {
			t.Errorf("%q gives %q: %v", saved, config.Exclude, err)
		}
	}
}

func TestALinkToNothingIsNotTakenForNoConfig(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.Symlink("dotfiles/reins.toml", path); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "dotfiles/reins.toml, which is not there") {
		t.Errorf("got %v", err)
	}
}
