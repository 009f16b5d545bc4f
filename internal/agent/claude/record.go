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
	envelope
	parts   decode.Parts
	calls   []event.ModelCall
	facts   event.Facts
	unknown []string
	// taskInput is the input of a call to one of the task list's tools.
	taskInput gjson.Result
}

// envelope holds the fields that are read from most lines, gathered in one pass.
type envelope struct {
	kind, subtype, uuid, sessionID, cwd    string
	promptSource, denial, requestSessionID string
	earlierSessionID                       string
	time                                   time.Time
	meta, summary, sidechain, apiError     bool
	parentUUID, message, toolUseResult     gjson.Result
	rest                                   decode.Object
}

func readEnvelope(line string) envelope {
	var e envelope
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			e.kind = value.Str
		case "subtype":
			e.subtype = value.Str
		case "uuid":
			e.uuid = value.Str
		case "parentUuid":
			e.parentUUID = value
		case "sessionId":
			e.sessionID = value.Str
		case "session_id":
			e.earlierSessionID = value.Str
		case "requestSessionId":
			e.requestSessionID = value.Str
		case "cwd":
			e.cwd = value.Str
		case "timestamp":
			e.time = jsontext.Time(value)
		case "message":
			e.message = value
		case "toolUseResult":
			e.toolUseResult = value
		case "promptSource":
			e.promptSource = value.Str
		case "toolDenialKind":
			e.denial = value.Str
		case "isMeta":
			e.meta = value.Bool()
		case "isCompactSummary":
			e.summary = value.Bool()
		case "isSidechain":
			e.sidechain = value.Bool()
		case "isApiErrorMessage":
			e.apiError = value.Bool()
		case "version", "gitBranch", "userType", "entrypoint", "slug", "requestId", "promptId", "sourceToolAssistantUUID":
		default:
			e.rest.Add(key.Str, value)
		}
		return true
	})
	return e
}

func parse(line string) *record {
	r := &record{envelope: readEnvelope(line)}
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
	case "custom-title", "agent-name":
		r.facts.Title, r.facts.TitleRank = cmp.Or(r.rest.Keep("customTitle"), r.rest.Keep("agentName")), event.TitleChosen
	case "ai-title":
		r.facts.Title, r.facts.TitleRank = r.rest.Keep("aiTitle"), event.TitleGenerated
	case "cost-state":
		r.facts.Turn = event.TurnEnded
	case "pr-link":
		r.parts.AddText(event.KindSystem, "", "Pull request "+r.rest.Str("prUrl"))
	default:
		if !isBookkeeping(r.kind) {
			r.notUnderstood("type", r.kind, gjson.Parse(line))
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

func (r *record) notUnderstood(field, name string, value gjson.Result) {
	r.unknown = append(r.unknown, decode.Shape(field, name))
	r.parts.AddOther(value)
}

// identify gives the parts that have no id of their own the record's. A fork copies those ids.
func (r *record) identify(line string) {
	for i := range r.parts {
		part := &r.parts[i]
		switch {
		case part.Key != "":
			part.Shared = true
		case r.uuid == "":
			part.Key = decode.Digest(line, strconv.Itoa(i))
		case i == 0:
			part.Key, part.Shared = r.uuid, true
		default:
			part.Key, part.Shared = r.uuid+"/"+strconv.Itoa(i), true
		}
	}
}

type format struct{}

func (format) Version() int { return 1 }

func (format) NewDecoder(stream event.Stream) event.Decoder {
	if stream.Side {
		return &sideDecoder{}
	}
	return &decoder{session: stream.Session.ID, subagent: stream.Layout == layoutSubagent, parentKnown: stream.Known.Parent != ""}
}

func (format) Bodies(_ event.Layout, line string) []event.Body { return parse(line).parts.Bodies() }

// sideDecoder takes a title from custom-title.json or a subagent's meta.json.
type sideDecoder struct{}

func (*sideDecoder) Decode(document string, out *event.Changes) {
	fields := decode.Split(gjson.Parse(document))
	// The log has the chosen title too, and in its order; so this one ranks below it.
	out.Facts = event.Facts{Title: strings.Clone(cmp.Or(fields.Str("customTitle"), fields.Str("description"))), TitleRank: event.TitleGenerated}
}
