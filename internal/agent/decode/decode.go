// Package decode holds the steps that the agents' decoders have in common.
package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
)

// AppendRecent appends an item to a list in a decoder's state, and drops the oldest beyond a limit.
func AppendRecent[T any](list []T, limit int, item T) []T {
	return append(list[max(0, len(list)+1-limit):], item)
}

// Digest makes a short key from what identifies a record that has no usable id.
func Digest(fields ...string) string {
	var hash xxhash.Digest
	hash.Reset()
	for _, field := range fields {
		_, _ = hash.WriteString(field) // never fails
		_, _ = hash.WriteString("\x00")
	}
	return strconv.FormatUint(hash.Sum64(), 36)
}

// HeadRecords yields the JSON objects that start the lines of a file's head. The last may be cut.
func HeadRecords(head []byte) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		for line := range bytes.Lines(head) {
			line = bytes.TrimLeft(line, "\ufeff\x00 \t\r")
			if bytes.HasPrefix(line, []byte("{")) && !yield(gjson.ParseBytes(line)) {
				return
			}
		}
	}
}

// FirstRecord returns the first of [HeadRecords], or a result that does not exist.
func FirstRecord(head []byte) gjson.Result {
	for record := range HeadRecords(head) {
		return record
	}
	return gjson.Result{}
}

// AwaitsFirstLine reports whether the head is blank or ends inside its first JSON object, so that
// more bytes may yet make a header of it. A head of limit bytes is all that will ever be shown.
func AwaitsFirstLine(head []byte, limit int) bool {
	start := bytes.TrimLeft(head, "\ufeff\x00 \t\r\n")
	if len(head) >= limit || len(start) == 0 || start[0] != '{' {
		return len(head) < limit && len(start) == 0
	}
	return errors.Is(json.NewDecoder(bytes.NewReader(start)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

// IsRateLimit reports whether an API's error message, never a tool's output, is about a rate or
// usage limit.
func IsRateLimit(message string) bool {
	message = strings.ToLower(message)
	for _, sign := range []string{"rate_limit", "rate limit", "usage_limit", "usage limit", "resource_exhausted",
		"too many requests", `"code":429`, "status: 429"} {
		if strings.Contains(message, sign) {
			return true
		}
	}
	return strings.HasPrefix(message, "429")
}
