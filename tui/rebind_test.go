package tui

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"reins/internal/archivetest"
	"reins/internal/config"
)

func keysOf(t *testing.T, table string) map[string][]string {
	t.Helper()
	var keys config.Keys
	archivetest.Must(t, toml.Unmarshal([]byte(table), &keys))
	strokes, err := keys.Strokes()
	archivetest.Must(t, err)
	return strokes
}

func TestChangedKeysWorkAndShow(t *testing.T) {
	d := newDesk(t)
	d.story()
	d.keys = keysOf(t, "search = ['f2', 'ctrl+s']\nopen = 'O'\nfold = []\nreport = 'o'\nchart = 'w'")
	o := d.open(80, 24).see("f2 search", "O open").press("/").seeNo("╭ Search").press("ctrl+s").see("╭ Search").press("esc")
	o.press("o").see("╭ Report").press("esc", ":", "search").see("search…f2").press("esc")
	o.click("All done.").click("All done.").see("J raw").press("esc")
	o.press("z").see("go vet").press(":", "fold to one", "enter").seeNo("go vet")
	o.resize(250, 70)
	o.press("?").see("f2 ^s…search")
}

func TestWrongKeysAreExplained(t *testing.T) {
	services := newDesk(t).services()
	example, err := os.ReadFile("../docs/reference/config.md")
	archivetest.Must(t, err)
	for table, want := range map[string]string{
		`stere = "S"`:               `keys.stere: no key has this name; did you mean "steer"?`,
		`steer = "i"`:               `keys.steer: "i" is also the key of interrupt`,
		`steer = "S"`:               `"S" is also the key of send_comments`,
		`comment = "j"`:             `"j" is also the key of down`,
		`quit = "ctrl+c"`:           `cannot be changed`,
		`mark_seen = "2"`:           `"2" is taken (choose that option`,
		`send = "s"`:                `there "s" is text`,
		`steer = "Ctrl-S"`:          `did you mean "ctrl+s"?`,
		`steer = "shift+s"`:         `did you mean "S"?`,
		`steer = "ctrl+i"`:          `did you mean "tab"?`,
		`steer = ""`:                `write a character`,
		`steer = "s S"`:             `several as a list`,
		`steer = "s"`:               "",
		`comment = "D"`:             "", // D is taken only on another screen
		`mark = ["x", "alt+space"]`: "",
		string(regexp.MustCompile("(?s)\\[keys\\]\n(.*?)```").FindSubmatch(example)[1]): "",
	} {
		for _, services.ReadOnly = range []bool{false, true} {
			services.Keys = keysOf(t, table)
			if err := CheckKeys(t.Context(), services); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", table, err, want)
			}
		}
	}
}

// A name that stood for two sets of strokes could not be given its own defaults back.
func TestEveryKeyTakesItsOwnDefaults(t *testing.T) {
	services := newDesk(t).services()
	for _, key := range newModel(t.Context(), services, nil, Options{}).keys {
		services.Keys = map[string][]string{key.Name: key.Strokes}
		if err := CheckKeys(t.Context(), services); key.Name != "" && err != nil {
			t.Error(err)
		}
	}
}
