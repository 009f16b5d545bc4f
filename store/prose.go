package store

import (
	"maps"
	"math/bits"
	"strings"

	"reins/internal/event"
	"reins/store/query"
	"reins/store/segment"
)

// Mention is a text that has a word: where it is, its role and its rough length. As the id of a
// row in the index of prose, it lets sessions be ranked without a look at their events.
type Mention int64

// Role is what a text is to its session.
type Role int

// The roles. The archive stores them, so only append.
const (
	RoleTitle Role = iota
	RoleFirstPrompt
	RolePrompt
	RoleReply
	// RoleChange is the name of a changed file, or the command of a commit.
	RoleChange
	// RoleOther is any event that is not in the index of prose, such as a tool's output.
	RoleOther
)

// The fields of a Mention, from its lowest bit: length, role, seq and session.
const (
	roleShift    = 3
	seqShift     = 6
	sessionShift = 36
	// shortText is the most bytes of stems in a text of length 0.
	shortText = 64
)

// SessionNumber stands for a session within one archive.
type SessionNumber int64

func placeInProse(session, seq int64) Mention { return Mention(session<<sessionShift | seq<<seqShift) }

// Title returns the place of the session's title.
func (n SessionNumber) Title() Mention { return placeInProse(int64(n), 0) }

// Session returns the session that has the text.
func (m Mention) Session() SessionNumber { return SessionNumber(m >> sessionShift) }

// Seq returns the text's event, or zero for a title.
func (m Mention) Seq() int { return int(m % (1 << sessionShift) >> seqShift) }

// Place is equal for all mentions in one event.
func (m Mention) Place() Mention { return m >> seqShift << seqShift }

// Role returns what the text is to its session.
func (m Mention) Role() Role { return Role(m % (1 << seqShift) >> roleShift) }

// Length is 0 for a text of up to ten words or so, and one more for each doubling, up to 7.
func (m Mention) Length() int { return int(m % (1 << roleShift)) }

// proseOf returns the stems of what people remember of an event. Most events have none.
func proseOf(e *event.Event) string {
	const longestProse, longestCommit = 32 << 10, 500
	var text string
	switch {
	case e.Kind == event.KindPrompt, e.Kind == event.KindReply, e.Tag == event.TagPeer:
		text = e.Text[:min(len(e.Text), longestProse)]
	case e.Kind != event.KindToolCall:
	case e.Class == event.ToolShell:
		if _, message, commits := strings.Cut(e.Subject, "git commit"); commits {
			text = "commit " + message[:min(len(message), longestCommit)]
		}
	default:
		for i, edit := range e.Edits {
			if i == 0 || edit.Path != e.Edits[i-1].Path {
				text += edit.Path[strings.LastIndexAny(edit.Path, `/\`)+1:] + " "
			}
		}
	}
	return stemsOf(text)
}

// stemsOf adds the parts of names in camel case to a text's own words, so that "rate limiter" finds rateLimiter.
func stemsOf(text string) string {
	var parts []byte
	for _, part := range query.CamelParts(text) {
		parts = append(append(parts, part...), ' ')
	}
	return string(query.AppendStems(query.AppendStems(nil, text), string(parts)))
}

// mayHaveProse spares most events that are logged twice a look at the index.
func mayHaveProse(row *eventRow) bool {
	return row.kind == event.KindPrompt || row.kind == event.KindReply || row.kind == event.KindToolCall || row.tag == event.TagPeer
}

// roleOf is asked before the session counts the event.
func roleOf(session *sessionRow, row *eventRow) Role {
	switch {
	case row.kind == event.KindToolCall:
		return RoleChange
	case row.kind != event.KindPrompt || row.tag == event.TagTask:
		return RoleReply
	case session.Prompts == 0:
		return RoleFirstPrompt
	}
	return RolePrompt
}

// proseEdits are a transaction's changes to the index of prose.
type proseEdits struct {
	// added is keyed by Mention.Place.
	added   map[Mention]proseText
	removed []proseRange
}

type proseText struct {
	stems string
	role  Role
}

// proseRange includes from, and not to.
type proseRange struct{ from, to Mention }

func (p *proseEdits) add(session, seq int64, text proseText) {
	if p.added == nil {
		p.added = map[Mention]proseText{}
	}
	if text.stems != "" {
		p.added[placeInProse(session, seq)] = text
	}
}

func (p *proseEdits) remove(session, seq int64) {
	delete(p.added, placeInProse(session, seq))
	p.removed = append(p.removed, proseRange{placeInProse(session, seq), placeInProse(session, seq+1)})
}

func (p *proseEdits) removeSession(session int64) {
	maps.DeleteFunc(p.added, func(place Mention, _ proseText) bool { return place.Session() == SessionNumber(session) })
	p.removed = append(p.removed, proseRange{placeInProse(session, 0), placeInProse(session+1, 0)})
}

// retitle indexes a session's title, if that has changed.
func (p *proseEdits) retitle(session *sessionRow) {
	if title := session.Facts.Title; title != session.indexedTitle {
		if session.indexedTitle != "" {
			p.remove(session.id, 0)
		}
		p.add(session.id, 0, proseText{stemsOf(title), RoleTitle})
		session.indexedTitle = title
	}
}

func (p *proseEdits) save(t *tx) error {
	for _, gone := range p.removed {
		if err := t.exec(`DELETE FROM prose WHERE rowid >= ? AND rowid < ?`, int64(gone.from), int64(gone.to)); err != nil {
			return err
		}
	}
	documents := make([]segment.Document, 0, len(p.added))
	for place, text := range p.added {
		length := min(bits.Len(uint(len(text.stems)/shortText)), 1<<roleShift-1)
		id := int64(place) | int64(text.role)<<roleShift | int64(length)
		documents = append(documents, segment.Document{ID: id, Texts: [2]string{text.stems}})
	}
	return proseIndex.add(t, documents)
}
