package codex

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/event"
)

const layoutTitles event.Layout = "titles"

const titlesFile = "session_index.jsonl"

// titles is the one file in which Codex names all of its threads.
type titles struct{ agent.Places }

func (titles) Matches(path string) bool { return filepath.Base(path) == titlesFile }

func (titles) Recognises(_ string, head []byte) bool {
	first := decode.FirstRecord(head)
	return first.Get("id").Exists() && first.Get("thread_name").Exists() && first.Get("updated_at").Exists()
}

// Read archives each thread's latest line, once. The checkpoint spares the cursors of the lines
// already read, unless the file was rewritten.
func (titles) Read(ctx context.Context, path string, feed agent.Feed) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	checkpoint, err := feed.Checkpoint(ctx)
	if err != nil {
		return err
	}
	latest, seen := map[string]string{}, ""
	for line := range decode.HeadRecords(content) {
		raw := strings.TrimSpace(line.Raw)
		if id := line.Get("id").Str; id != "" && gjson.Valid(raw) {
			latest[id] = raw
			seen = decode.Digest(seen, raw)
			if seen == checkpoint {
				clear(latest)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		if err := appendTitle(ctx, feed, id, latest[id]); err != nil {
			return err
		}
	}
	return feed.SetCheckpoint(ctx, seen)
}

func appendTitle(ctx context.Context, feed agent.Feed, id, line string) error {
	cursor, err := feed.Cursor(ctx, id)
	if err != nil || cursor == decode.Digest(line) {
		return err
	}
	stream := event.Stream{Session: event.SessionKey{Agent: Name, ID: id}, Layout: layoutTitles,
		Framing: event.FramingJSONLines, Order: "~titles", Side: true}
	return feed.Append(ctx, stream, []byte(line+"\n"), decode.Digest(line))
}

type titleDecoder struct{}

func (*titleDecoder) Decode(record string, out *event.Changes) {
	out.Facts.Title, out.Facts.TitleRank = strings.Clone(gjson.Get(record, "thread_name").Str), event.TitleChosen
}
