package openclaw

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/sqlrows"
	"reins/internal/event"
)

// index is the file that gave older transcripts their session keys, labels and parents.
type index struct{ folders }

func (index) Matches(path string) bool {
	return filepath.Base(path) == "sessions.json" && inSessionsFolder(path)
}

func (index) Recognises(_ string, head []byte) bool {
	for key, entry := range gjson.ParseBytes(withoutBOM(head)).ForEach {
		return strings.HasPrefix(key.Str, "agent:") && entry.Get("sessionId").Str != ""
	}
	return false
}

func withoutBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\ufeff")) }

func (index) Read(ctx context.Context, path string, feed agent.Feed) error {
	text, err := os.ReadFile(path)
	if err != nil || len(text) == 0 {
		return err
	}
	text = withoutBOM(text)
	if !gjson.ValidBytes(text) {
		return errors.New("it is not valid JSON")
	}
	whole := gjson.ParseBytes(text)
	entries, seen := whole.Map(), map[string]bool{"": true}
	for key, entry := range whole.ForEach {
		id := entry.Get("sessionId").Str
		if seen[id] {
			continue // a second key for one session
		}
		seen[id] = true
		out, err := sqlrows.Resume[string](ctx, feed, event.SessionKey{Agent: Name, ID: id})
		if err != nil {
			return err
		}
		out.AddIfChanged(sqlrows.Row{}.With("type", windowType).With("session_key", key.Str).
			With("label", entry.Get("label").Str).With("display_name", entry.Get("displayName").Str).
			With("context_window", entry.Get("contextTokens").Int()).
			With("spawner", entries[entry.Get("spawnedBy").Str].Get("sessionId").Str), &out.At)
		if err := out.Flush(ctx); err != nil {
			return err
		}
	}
	return nil
}
