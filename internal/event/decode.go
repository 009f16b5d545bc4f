package event

// Framing is how a stream's bytes divide into records.
type Framing string

// The framings.
const (
	// FramingJSONLines yields each whole, valid JSON object, also from damaged lines.
	FramingJSONLines Framing = "jsonl"
	// FramingLines yields each line that is not blank, without its line ending.
	FramingLines Framing = "lines"
	// FramingDocument yields the whole stream as one record. Each change is a new generation.
	FramingDocument Framing = "document"
)

// Layout tells an agent's own decoder which of its record shapes a stream holds.
type Layout string

// Stream describes one run of raw bytes that belongs to exactly one session: a log file, a side
// file, or a database's rows for that session written as JSON Lines. It is archived with them.
type Stream struct {
	Session SessionKey `json:"-"`
	Layout  Layout     `json:"layout,omitempty"`
	Framing Framing    `json:"framing"`
	// Order sorts a session's streams. Copies of one log share it, wherever they are kept.
	Order string `json:"order,omitempty"`
	// Side marks a file that accompanies the log and is not the log itself.
	Side bool `json:"side,omitempty"`
	// Rows marks bytes that a row source wrote, which are therefore no file. The tail sets it.
	Rows bool `json:"rows,omitempty"`
	// Attachment, if set, says that the bytes are not decoded but are the text of the events that
	// carry this name. It is unique across the agent's sessions.
	Attachment string `json:"-"`
	// Known is what the source learnt from outside the records, such as from the path.
	Known Facts `json:"known,omitzero"`
}

// Format turns one agent's records into events. It reads no file and no clock, and it survives
// any bytes.
type Format interface {
	// Version rises when the same records would decode differently. The archive then derives
	// this agent's sessions again.
	Version() int
	// NewDecoder returns a decoder at the start of a stream. It must be a pointer that
	// encoding/json can save and restore: that is its state, so keep it small and bounded.
	NewDecoder(stream Stream) Decoder
	// Bodies returns, from the record alone, the body of every event that it could yield,
	// indexed by Event.Part.
	Bodies(layout Layout, record string) []Body
}

// ShortIDs is implemented by a format whose agent can give subagents of different sessions one id.
type ShortIDs interface {
	IsShortID(id string) bool
}

// Decoder reads one stream's records in order.
type Decoder interface {
	// Decode adds what the record means to out. It clones any part of the record that it keeps.
	Decode(record string, out *Changes)
}

// Changes is what one record means.
type Changes struct {
	// Place is where the record lies. It is given to the decoder, which may keep it for Event.Earlier.
	Place Place
	// Events are inserted, or replace the event with the same Key in its place.
	Events []Event
	Calls  []ModelCall
	Total  *RunningTotal
	// Retractions take events out of the model's view. They stay in the archive.
	Retractions []Retraction
	Facts       Facts
	// NotUnderstood names unknown or malformed shapes for `reins doctor`, such as `type "x"`.
	// Such a record is also kept as an event of KindOther.
	NotUnderstood []string
}

// Place is a record's bytes in its stream.
type Place struct {
	Offset int64 `json:"offset"`
	Size   int64 `json:"size"`
}

// Retraction names an earlier event that the agent removed or rewound.
type Retraction struct {
	Identity
	// Onward also retracts every event after it so far.
	Onward bool
}
