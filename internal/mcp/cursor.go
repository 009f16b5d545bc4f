package mcp

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
)

// cursor is a question and how far it has been answered. It grants nothing: the sessions that it
// names are looked up in the view like any others.
type cursor[Question, Place any] struct {
	tool     string
	Question Question `json:"q"`
	Place    Place    `json:"p"`
}

// readCursor returns the cursor that text stands for or, without text, one at the start of asked.
func readCursor[Place, Question any](tool, text string, asked Question) (cursor[Question, Place], error) {
	c := cursor[Question, Place]{tool: tool}
	if text == "" {
		c.Question = asked
		return c, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(data) < crc32.Size || !bytes.Equal(data, c.withChecksum(data[crc32.Size:])) || json.Unmarshal(data[crc32.Size:], &c) != nil {
		return c, errors.New("this is not a next_cursor of " + tool + ": copy it exactly, or start again without it")
	}
	before := fields(c.Question)
	for name, value := range fields(asked) {
		if !bytes.Equal(value, before[name]) {
			return c, fmt.Errorf("the cursor comes from a call with another %q: pass the cursor alone, or start again without it", name)
		}
	}
	return c, nil
}

// at returns the text of the cursor at another place.
func (c cursor[Question, Place]) at(place Place) string {
	c.Place = place
	data, _ := json.Marshal(c) // only strings and numbers
	return base64.RawURLEncoding.EncodeToString(c.withChecksum(data))
}

// withChecksum adds a checksum, because a model copies a cursor letter by letter.
func (c cursor[Question, Place]) withChecksum(data []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(append([]byte(c.tool), data...))), data...)
}

// fields returns the arguments that are set in a question.
func fields[Question any](question Question) (set map[string]json.RawMessage) {
	data, _ := json.Marshal(question) // only strings and numbers
	_ = json.Unmarshal(data, &set)
	return set
}
