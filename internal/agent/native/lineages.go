package native

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/decode"
)

// lineages are exports of several sessions, whose first line says so.
type lineages struct{ folder string }

func (lineages) Roots() []string { return nil }

func (lineages) Matches(string) bool { return false }

func (lineages) Recognises(path string, head []byte) bool {
	return logs{}.Recognises(path, head) && decode.FirstRecord(head).Get("lineage").Bool()
}

// Read archives a session's lines again whenever they have changed. An export is not meant to grow.
func (l lineages) Read(ctx context.Context, path string, feed agent.Feed) error {
	if strings.HasSuffix(path, ".zst") {
		return errors.New("an export of several sessions cannot be read packed: unpack it with `zstd -d`")
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var names []string
	var name string
	lines := map[string][]byte{}
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte(byteOrderMark))) {
		if named := gjson.GetBytes(line, "session").Str; named != "" {
			name = strings.Clone(named)
		}
		if lines[name] == nil {
			names = append(names, name)
		}
		lines[name] = append(lines[name], line...)
	}
	for _, name := range names {
		stream, digest := describe(l.folder, path, name), decode.Digest(string(lines[name]))
		cursor, err := feed.Cursor(ctx, stream.Session.ID)
		if err == nil && cursor != digest && name != "" {
			err = feed.Append(ctx, stream, append(bytes.TrimSuffix(lines[name], []byte("\n")), '\n'), digest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
