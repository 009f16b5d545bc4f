package export_test

import (
	"encoding/json"
	"strings"
	"testing"

	"reins/internal/export"
)

// The secrets are put together here, so that no scanner takes this file for a leak.
var filler = strings.Repeat("aB3x", 9)

func TestRedactMasksTheSecretAndNothingElse(t *testing.T) {
	for around, secret := range map[string]string{
		"the key is %.":                       "sk-ant-" + filler,
		"first line\n%\nlast line":            "ghp_" + filler,
		"\x1b[31m%\x1b[0m":                    "AKIA" + strings.Repeat("Q7", 8),
		"cookie %":                            "eyJ" + filler + "." + filler + "." + filler,
		"curl -H 'Authorization: Bearer %' x": filler,
		"postgres://app:%@db/shop":            "hunter22",
		"export STRIPE_KEY=% && make":         filler,
		"DB_PASSWORD=%\nDB_USER=app":          "hunter22",
		`{"api_key": "%", "user": "app"}`:     "correct horse",
		"deploy --token % --now":              filler,
		"-----BEGIN RSA PRIVATE KEY-----%-----END RSA PRIVATE KEY-----": "\n" + filler + "\n" + filler + "\n",
	} {
		text, want := strings.Replace(around, "%", secret, 1), strings.Replace(around, "%", "[REDACTED]", 1)
		if got := export.Redact(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		// In a raw log the same text is inside a JSON string.
		logged, _ := json.Marshal(text)
		var got string
		if err := json.Unmarshal([]byte(export.Redact(string(logged))), &got); err != nil || got != want {
			t.Errorf("as JSON: got %q (%v), want %q", got, err, want)
		}
	}
}

func TestRedactLeavesWhatOnlySoundsSecret(t *testing.T) {
	for _, text := range []string{`{"input_tokens":1234567,"token":null}`, "task-management-and-other-words", "TOKEN=$GITHUB_TOKEN",
		"token = readToken(path)", "https://example.com:8080/a@b", "the password is asked for twice"} {
		if got := export.Redact(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
