package claude

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"reins/internal/event"
)

// A gateway may give every message or tool call the same id, or count from zero in each session. So
// an id is a key only if it looks random and has not just been used. Otherwise the key comes from the
// uuid of the record, which Claude Code makes itself and which a fork's copy keeps.

// ids is the part of the decoder's state that tells model calls and tool calls apart.
type ids struct {
	// Messages has the latest one of each lane: see record.lane.
	Messages []seenMessage `json:"messages,omitempty"`
	Tools    []seenTool    `json:"tools,omitempty"`
}

type seenMessage struct {
	Lane    string `json:"lane,omitempty"`
	ID      string `json:"id"`
	Key     string `json:"key"`
	Request string `json:"request,omitempty"`
	// Read counts the tokens of the request, which every line of a message repeats.
	Read int64 `json:"read,omitempty"`
	// Results and Prompted say what has come since its last line.
	Results  bool `json:"results,omitempty"`
	Prompted bool `json:"prompted,omitempty"`
}

type seenTool struct {
	Lane     string `json:"lane,omitempty"`
	ID       string `json:"id"`
	Key      string `json:"key"`
	Record   string `json:"record,omitempty"`
	Answered bool   `json:"answered,omitempty"`
	// Stale says that the model has gone on without its result.
	Stale bool `json:"stale,omitempty"`
}

// The bounds of the state. Answered calls are forgotten first.
const (
	mostLanes     = 16
	mostAnswered  = 8
	mostOpenTools = 128
)

// assignKeys replaces the API's ids in a record's calls and parts by keys.
func (s *ids) assignKeys(r *record) {
	if r.kind == "assistant" && len(r.calls) > 0 && r.uuid != "" {
		s.keyMessage(r)
	}
	for i := range r.Parts {
		switch part := &r.Parts[i]; {
		case part.Kind == event.KindToolCall && part.Key != "" && r.uuid != "":
			part.Key = s.keyTool(r, part.Key, i)
		case part.Kind == event.KindToolResult && part.Call != "":
			s.keyResult(r, part)
		}
		if last := s.latest(r.lane()); last != nil && r.kind == "user" {
			last.Results = last.Results || r.Parts[i].Kind == event.KindToolResult
			last.Prompted = last.Prompted || r.Parts[i].Kind == event.KindPrompt
		}
	}
}

func (s *ids) latest(lane string) *seenMessage {
	if at := slices.IndexFunc(s.Messages, func(m seenMessage) bool { return m.Lane == lane }); at >= 0 {
		return &s.Messages[at]
	}
	return nil
}

func (s *ids) keyMessage(r *record) {
	id, tokens := strings.Clone(r.calls[0].Key), r.calls[0].Tokens
	next := seenMessage{Lane: r.lane(), ID: id, Key: id, Read: tokens.Total() - tokens.Output,
		Request: strings.Clone(cmp.Or(r.fields.Str("requestRef"), r.fields.Str("requestId")))}
	last := s.latest(next.Lane)
	if last == nil {
		s.Messages = append(s.Messages[max(0, len(s.Messages)+1-mostLanes):], seenMessage{})
		last = &s.Messages[len(s.Messages)-1]
	}
	if last.ID == id && last.goesOnIn(next, s.addsAToolCall(r)) {
		next.Key = last.Key
	} else {
		if last.ID == id || !looksRandom(id) {
			next.Key = strings.Clone(r.uuid)
		}
		for i := range s.Tools {
			s.Tools[i].Stale = s.Tools[i].Stale || s.Tools[i].Lane == next.Lane
		}
	}
	*last = next
	for i := 0; next.Key != id && i < len(r.calls); i++ {
		r.calls[i].Key = next.Key + strings.TrimPrefix(r.calls[i].Key, id)
	}
}

// goesOnIn reports whether a line with the same id is more of this message. Results can lie between
// the lines of one message, since its first tools run while the rest of it arrives.
func (m *seenMessage) goesOnIn(next seenMessage, addsAToolCall bool) bool {
	switch {
	case next.Read == 0 && looksRandom(m.ID):
		return true // a copy that compaction kept has its usage zeroed
	case m.Prompted, m.Request != next.Request && m.Request != "" && next.Request != "":
		return false
	case !m.Results:
		return true
	case looksRandom(m.ID):
		return m.Read == next.Read || m.Read == 0 || m.Request != ""
	}
	return m.Read == next.Read && (addsAToolCall || m.Request != "")
}

func (s *ids) addsAToolCall(r *record) bool {
	return len(r.Parts) > 0 && r.Parts[0].Kind == event.KindToolCall && s.lastTool(r.lane(), r.Parts[0].Key) == nil
}

func (s *ids) lastTool(lane, id string) *seenTool {
	for i := len(s.Tools) - 1; i >= 0; i-- {
		if s.Tools[i].ID == id && s.Tools[i].Lane == lane {
			return &s.Tools[i]
		}
	}
	return nil
}

func (s *ids) keyTool(r *record, id string, part int) string {
	tool := seenTool{Lane: r.lane(), ID: strings.Clone(id), Record: strings.Clone(r.partKey(part))}
	switch last := s.lastTool(tool.Lane, id); {
	case last != nil && last.Record == tool.Record:
		return last.Key // the line is written again
	case last == nil && looksRandom(id):
		tool.Key = tool.ID
	default:
		tool.Key = tool.Record
	}
	if len(s.Tools) >= mostAnswered {
		done := slices.IndexFunc(s.Tools, func(t seenTool) bool { return t.Answered })
		if done >= 0 || len(s.Tools) >= mostOpenTools {
			s.Tools = slices.Delete(s.Tools, max(done, 0), max(done, 0)+1)
		}
	}
	s.Tools = append(s.Tools, tool)
	return tool.Key
}

// keyResult gives a result to the first call of the latest message that waits for one with its id.
func (s *ids) keyResult(r *record, result *event.Event) {
	lane := r.lane()
	call := s.lastTool(lane, result.Call)
	if at := slices.IndexFunc(s.Tools, func(t seenTool) bool { return t.ID == result.Call && t.Lane == lane && !t.Answered && !t.Stale }); at >= 0 {
		call = &s.Tools[at]
	}
	switch {
	case call != nil:
		call.Answered, result.Call, result.Key = true, call.Key, call.Key+resultSuffix
	case !looksRandom(result.Call) && r.uuid != "":
		result.Call, result.Key = "", ""
	}
}

// looksRandom reports whether an id, after a prefix such as "msg_", is too long and too varied to
// be a name or a count.
func looksRandom(id string) bool {
	const shortest, fewestSigns = 16, 9
	if at := strings.LastIndexByte(id, '_'); at >= 0 {
		id = id[at+1:]
	} else {
		id = id[strings.IndexByte(id, '-')+1:]
	}
	var seen [2]uint64
	for _, sign := range []byte(id) {
		if isLetter := 'a' <= sign|0x20 && sign|0x20 <= 'z'; !isLetter && sign != '-' && (sign < '0' || sign > '9') {
			return false
		}
		seen[sign/64] |= 1 << (sign % 64)
	}
	return len(id) >= shortest && bits.OnesCount64(seen[0])+bits.OnesCount64(seen[1]) >= fewestSigns
}
