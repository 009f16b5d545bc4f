package mcp

import (
	"strings"

	"reins/internal/secret"
)

// redact is the last look at every reply and error. What the store gave is masked already, before
// any cut; this covers text from anywhere else. The cursor is left whole, though it may look like a key.
func (s *server) redact(reply string) string {
	if !s.options.Redact {
		return reply
	}
	end := strings.LastIndex(reply, `,"next_cursor":"`)
	if end < 0 || strings.Contains(reply[end+1:], ",") {
		end = len(reply)
	}
	return secret.Mask(reply[:end], secret.Redacted) + reply[end:]
}
