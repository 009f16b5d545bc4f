package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestThePhonesSettingsAreCheckedAndItsTokenNeverShows(t *testing.T) {
	const good = "server = 'https://ntfy.example.com'\ntopic = 'a'\n"
	for _, c := range []struct {
		table string
		mode  os.FileMode
		want  string
	}{
		{good + "token = 'hidden'\nreply_topic = 'b'\nreply_token = 'hidden2'", 0o600, ""},
		{"server = 'http://[::1]:8080/ntfy/'\ntopic = 'a'", 0o644, ""},
		{good + "token = 'hidden'", 0o640, "chmod 600"},
		{good + "reply_topic = 'b'", 0o604, "chmod 600"},
		{"topic = 'a'", 0o600, "notify.ntfy.server takes an address"},
		{"server = 'http://ntfy.example.com'\ntopic = 'a'", 0o600, "must use https"},
		{"server = 'https://me:hidden@ntfy.example.com'\ntopic = 'a'", 0o600, "takes no password"},
		{"server = 'https://ntfy.example.com'\ntopic = 'a/hidden'", 0o600, "topic takes a name"},
		{good + "reply_topic = 'a'", 0o600, "other than the topic's"},
		{good + "token = 'hidden'\nreply_topic = 'b'\nreply_token = 'hidden'", 0o600, "must differ"},
		{good + `token = "hidden\n"`, 0o600, "cannot hold spaces"},
		{good + "token = tk_hidden", 0o600, "config.toml:4"},
	} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte("[notify.ntfy]\n"+c.table), 0o600); err != nil || os.Chmod(path, c.mode) != nil {
			t.Fatal(err)
		}
		config, err := Load(path)
		shown := fmt.Sprint(err)
		if (err == nil) != (c.want == "") || !strings.Contains(shown, c.want) {
			t.Errorf("%q gives %v, want %q", c.table, err, c.want)
		}
		if err == nil {
			dump, _ := json.Marshal(config)
			shown = fmt.Sprintf("%s %+v %#v", dump, config, config)
		}
		if strings.Contains(shown, "hidden") {
			t.Errorf("the token shows in %s", shown)
		}
	}
}
