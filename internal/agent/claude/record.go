package claude

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// record is one line of a log, and all that it means by itself.
type record struct {
	decode.Record
	envelope
	calls []event.ModelCall
	// taskInput is the input of a call to one of the task list's tools.
	taskInput gjson.Result
	// echoOf names the subagent whose record this one repeats in its parent's log.
	echoOf string
}

// lane tells apart the conversations whose lines are mixed in one log.
func (r *record) lane() string {
	if r.sidechain {
		return cmp.Or(r.echoOf, "sidechain")
	}
	return ""
}

// envelope holds a line's members, and those that are read from most lines.
type envelope struct {
	fields                decode.Object
	kind, uuid, sessionID string
	time                  time.Time
	sidechain             bool
}

func readEnvelope(line string) envelope {
	fields := decode.Split(gjson.Parse(line))
	return envelope{fields: fields, kind: fields.Str("type"), uuid: fields.Str("uuid"), sessionID: fields.Str("sessionId"),
		time: jsontext.Time(fields.Get("timestamp")), sidechain: fields.Get("isSidechain").Bool()}
}

func parse(line string) *record {
	r := &record{envelope: readEnvelope(line)}
	if r.time.IsZero() && r.fields.Str("timestamp") != "" {
		r.Unknown = append(r.Unknown, "a timestamp that is not RFC 3339")
	}
	r.Facts.Settings.Mode = r.fields.Keep("permissionMode")
	switch r.kind {
	case "assistant":
		r.parseAssistant()
	case "user":
		r.parseUser()
	case "system":
		r.parseSystem(line)
	case "attachment":
		r.parseAttachment()
	case "progress":
		r.parseProgress()
	case "queue-operation":
		r.parseQueued()
	case "custom-title", "agent-name":
		r.Facts.Title, r.Facts.TitleRank = cmp.Or(r.fields.Keep("customTitle"), r.fields.Keep("agentName")), event.TitleChosen
	case "ai-title":
		r.Facts.Title, r.Facts.TitleRank = r.fields.Keep("aiTitle"), event.TitleGenerated
	case "cost-state":
		r.Facts.Turn = event.TurnEnded
	case "continued-in":
		if next := r.fields.Keep("continuedInSessionId"); next != "" && next != r.sessionID {
			r.Facts.ContinuedIn = []string{next}
		}
	case "pr-link":
		r.AddText(event.KindSystem, "", "Pull request "+r.fields.Str("prUrl"))
	default:
		if !isBookkeeping(r.kind) {
			r.AddUnknown(decode.Shape("type", r.kind), gjson.Parse(line))
		}
	}
	return r
}

// isBookkeeping knows the types that say nothing of the conversation, or say it a second time.
func isBookkeeping(kind string) bool {
	switch kind {
	case "queue-operation", "api-request", "api-request-shape", "api-request-blob", "last-prompt", "mode", "permission-mode",
		"tools-used", "atis-latch", "file-history-snapshot", "file-history-delta", "summary", "frame-link":
		return true
	}
	return false
}

// identify gives the parts that have no id of their own the record's. A fork copies those ids.
func (r *record) identify(line string) {
	for i := range r.Parts {
		part := &r.Parts[i]
		switch {
		case part.Key != "":
			part.Shared = true
		case r.uuid == "":
			part.Key = decode.Digest(line, strconv.Itoa(i))
		default:
			part.Key, part.Shared = r.partKey(i), true
		}
	}
}

func (r *record) partKey(part int) string {
	if part == 0 {
		return r.uuid
	}
	return r.uuid + "/" + strconv.Itoa(part)
}

func newDecoder(stream event.Stream) event.Decoder {
	// Earlier releases archived a workflow's journal as a session of that name.
	if stream.Layout == layoutJournal || stream.Session.ID+".jsonl" == journalFile {
		return &silentDecoder{}
	}
	if stream.Side {
		return &sideDecoder{}
	}
	return &decoder{session: stream.Session.ID, subagent: stream.Layout == layoutSubagent, parentKnown: stream.Known.Parent != ""}
}

type format struct{ event.Format }

// IsShortID knows the seven or eight hex digits by which versions up to early 2.1 name a subagent.
func (format) IsShortID(id string) bool {
	const longest = 8
	return len(id) <= longest
}

// silentDecoder is for a file that is archived, but says nothing that the logs do not.
type silentDecoder struct{}

func (*silentDecoder) Decode(string, *event.Changes) {}

// sideDecoder takes a title from custom-title.json or a subagent's meta.json.
type sideDecoder struct{}

func (*sideDecoder) Decode(document string, out *event.Changes) {
	fields := decode.Split(gjson.Parse(document))
	// The log has the chosen title too, and in its order; so this one ranks below it.
	out.Facts = event.Facts{Title: strings.Clone(cmp.Or(fields.Str("customTitle"), fields.Str("description"))), TitleRank: event.TitleGenerated}
}
