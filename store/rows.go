package store

import (
	"database/sql"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"reins/internal/event"
)

// flags are the yes-or-no facts of an event or a model call.
type flags int64

const (
	flagCopy      flags = 1 << iota // another session owns it; SQL tests this one as `flags & 1`
	flagError                       // and this one as `flags & 2`
	flagMarked                      // its record says that it is a copy
	flagRetracted                   // the agent removed it from the model's view
	flagSidechain                   // not of the session's own context; SQL tests it as `flags & 16`
	flagApproxTime
	flagEcho
)

func (f flags) has(flag flags) bool { return f&flag != 0 }

func (f flags) with(flag flags, on bool) flags {
	if on {
		return f | flag
	}
	return f &^ flag
}

// An event's id is its time in steps of this length. Finer steps would make the index larger, since it
// stores the gaps between ids.
const millisPerID = 16

// firstID returns the lowest id that an event at or after t can have.
func firstID(t time.Time) int64 { return max(toMillis(t), 0) / millisPerID }

// keyOf hashes an identity. Equal keys in two sessions mean copied history.
func keyOf(session event.SessionKey, identity event.Identity) int64 {
	scope := session.ID
	if identity.Shared {
		scope = ""
	}
	return hash(string(session.Agent), scope, identity.Key)
}

func hash(parts ...string) int64 {
	var digest xxhash.Digest
	digest.Reset()
	for _, part := range parts {
		_, _ = digest.WriteString(part)
		_, _ = digest.WriteString("\x00")
	}
	return int64(digest.Sum64())
}

func kindCode(kind event.Kind) int64 {
	if code := slices.Index(event.Kinds(), kind); code >= 0 {
		return int64(code)
	}
	return kindCode(event.KindOther)
}

func kindOfCode(code int64) event.Kind {
	if kinds := event.Kinds(); code >= 0 && code < int64(len(kinds)) {
		return kinds[code]
	}
	return event.KindOther
}

// eventExtra holds the fields that few events have.
type eventExtra struct {
	Child        string `json:"child,omitempty"`
	Branch       int64  `json:"branch,omitempty"`
	KeepFrom     int64  `json:"keep,omitempty"`
	TokensBefore int64  `json:"before,omitempty"`
	TokensAfter  int64  `json:"after,omitempty"`
	Added        int    `json:"add,omitempty"`
	Removed      int    `json:"del,omitempty"`
	// Offset is the AssumedOffset in seconds.
	Offset int64 `json:"zone,omitempty"`
	traces
}

// eventRow is one row of the events table.
type eventRow struct {
	id, session, seq, key int64
	time                  int64
	kind                  event.Kind
	flags                 flags
	record                extent
	part                  int
	digest, pair          int64
	tool                  string
	class                 event.ToolClass
	tag                   event.Tag
	summary               string
	extra                 eventExtra
	attachment            string
}

const eventColumns = `e.id, e.time, e.session, e.seq, e.key, e.kind, e.flags, e.stream, e.start, e.size, e.part,
	e.digest, e.pair, e.tool, e.class, e.tag, e.summary, e.extra, e.attachment`

// scanEventRow scans eventColumns, then any further columns into more.
func scanEventRow(row scanner, more ...any) (*eventRow, error) {
	var e eventRow
	var kind, flagBits int64
	var class, tag string
	var extra, attachment sql.NullString
	err := row.Scan(append([]any{&e.id, &e.time, &e.session, &e.seq, &e.key, &kind, &flagBits, &e.record.stream, &e.record.start,
		&e.record.size, &e.part, &e.digest, &e.pair, &e.tool, &class, &tag, &e.summary, &extra, &attachment}, more...)...)
	if err == nil && extra.Valid {
		err = json.Unmarshal([]byte(extra.String), &e.extra)
	}
	e.kind, e.flags, e.class, e.tag = kindOfCode(kind), flags(flagBits), event.ToolClass(class), event.Tag(tag)
	e.attachment = attachment.String
	return &e, err
}

func scanOnlyEventRow(row scanner) (*eventRow, error) { return scanEventRow(row) }

const eventValues = ` INTO events (id, time, session, seq, key, kind, flags, stream, start, size, part,
	digest, pair, tool, class, tag, summary, extra, attachment) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`

// put runs a statement that ends in eventValues.
func (e *eventRow) put(t *tx, statement string) (bool, error) {
	var extra, attachment any
	if e.extra != (eventExtra{}) {
		var err error
		extra, err = toJSON(e.extra)
		if err != nil {
			return false, err
		}
	}
	if e.attachment != "" {
		attachment = e.attachment
	}
	return t.affect(statement, e.id, e.time, e.session, e.seq, e.key, kindCode(e.kind), int64(e.flags), e.record.stream,
		e.record.start, e.record.size, int64(e.part), e.digest, e.pair, e.tool, string(e.class), string(e.tag),
		e.summary, extra, attachment)
}

// Filters are words in the index too. No word of a text starts with this sign.
const filterSign = "§"

const errorWord = filterSign + "e"

func kindWord(kind event.Kind) string {
	return filterSign + "k" + strconv.FormatInt(kindCode(kind), 36)
}
func sessionWord(id int64) string { return filterSign + "s" + strconv.FormatInt(id, 36) }

func toolWord(tool string) string {
	return filterSign + "t" + strconv.FormatUint(uint64(hash(strings.ToLower(tool))), 36)
}

func (e *eventRow) filterWords() string {
	words := kindWord(e.kind) + " " + sessionWord(e.session)
	if e.tool != "" {
		words += " " + toolWord(e.tool)
	}
	if e.flags.has(flagError) {
		words += " " + errorWord
	}
	return words + e.extra.words()
}
