package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"reins/internal/loggen"
)

const (
	model = "claude-opus-4-5"
	// freshContext is the size of the system prompt and the tools.
	freshContext = 14_000
)

// object is a piece of a record. The format is Claude Code's, and is only written here.
type object map[string]any

// log writes one session's log. Records gather until flush.
type log struct {
	id, cwd, path string
	// parent is set for a subagent.
	parent string
	// now is the time of the next record.
	now     time.Time
	context int
	random  *rand.Rand

	lastUUID  string
	unwritten []byte
	// files are the real files that go with the records, by path.
	files map[string]string
}

func (s *stage) newLog(project string, now time.Time) *log {
	l := &log{cwd: filepath.Join(s.home, project), now: now, context: freshContext, files: map[string]string{},
		random: rand.New(rand.NewPCG(uint64(len(s.logs)), 7))}
	l.id = loggen.UUID(l.random)
	l.path = filepath.Join(s.home, ".claude", "projects", project, l.id+".jsonl")
	s.logs = append(s.logs, l)
	return l
}

func (s *stage) newSubagentLog(parent *log, description string) *log {
	l := s.newLog(filepath.Base(parent.cwd), parent.now)
	l.id, l.parent = "a"+l.id[:7], parent.id
	stem := filepath.Join(filepath.Dir(parent.path), parent.id, "subagents", "agent-"+l.id)
	l.path, l.files[stem+".meta.json"] = stem+".jsonl", fmt.Sprintf(`{"agentType":"Explore","description":%q}`, description)
	return l
}

func (l *log) add(kind string, record object) {
	record["type"], record["sessionId"] = kind, l.id
	if l.parent != "" {
		record["sessionId"], record["agentId"], record["isSidechain"] = l.parent, l.id, true
	}
	line, _ := json.Marshal(record) // only text, numbers and lists of them
	l.unwritten = append(append(l.unwritten, line...), '\n')
}

// say adds a record that is part of the conversation.
func (l *log) say(kind string, record object) {
	record["parentUuid"], l.lastUUID = l.lastUUID, loggen.UUID(l.random)
	record["uuid"], record["cwd"], record["timestamp"] = l.lastUUID, l.cwd, l.now.UTC().Format(loggen.TimeLayout)
	l.add(kind, record)
}

func (l *log) user(text string, record object) {
	record["message"] = object{"role": "user", "content": text}
	l.say("user", record)
}

func (l *log) assistant(block object, stopReason string) {
	added := 700 + l.random.IntN(3300)
	l.context += added
	l.say("assistant", object{"message": object{"id": "msg_" + loggen.UUID(l.random)[:8], "role": "assistant", "model": model, "content": []object{block},
		"stop_reason": stopReason, "usage": object{"input_tokens": 4, "cache_creation_input_tokens": added,
			"cache_read_input_tokens": l.context - added, "output_tokens": 80 + l.random.IntN(700)}}})
}

func (l *log) title(text string) { l.add("custom-title", object{"customTitle": text}) }

func (l *log) prompt(text string) {
	if l.parent != "" {
		l.user(text, object{})
		return
	}
	l.user(text, object{"promptSource": "typed"})
}

// promptMidTurn is a prompt that reached the model between two steps.
func (l *log) promptMidTurn(text string) {
	l.say("attachment", object{"attachment": object{"type": "queued_command", "commandMode": "prompt", "prompt": text}})
}

func (l *log) call(tool string, input object) (id string) {
	id = "toolu_" + loggen.UUID(l.random)[:8]
	l.assistant(object{"type": "tool_use", "id": id, "name": tool, "input": input}, "tool_use")
	return id
}

func (l *log) result(call, text string, failed bool, record object) {
	record["message"] = object{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": call, "content": text, "is_error": failed}}}
	l.say("user", record)
}

// interrupt ends the turn, and refuses the call that is open, if any.
func (l *log) interrupt(call string) {
	if call != "" {
		l.result(call, "The user doesn't want to proceed with this tool use.", true, object{"toolDenialKind": "user-rejected"})
	}
	l.user("[Request interrupted by user]", object{})
}

func (l *log) compact(summary string) {
	left := freshContext + 3000 + l.random.IntN(2000)
	l.say("system", object{"subtype": "compact_boundary", "compactMetadata": object{"trigger": "auto", "preTokens": l.context, "postTokens": left}})
	l.context = left
	l.user(summary, object{"isCompactSummary": true})
}

func (l *log) limit(resets time.Time) {
	l.say("assistant", object{"isApiErrorMessage": true, "error": "rate_limit", "quotaLimits": object{"resetsAt": resets.Unix()},
		"message": object{"model": "<synthetic>", "role": "assistant",
			"content": []object{{"type": "text", "text": "You've hit your usage limit · resets " + resets.Format("15:04")}}}})
}

func (l *log) exit() { l.add("cost-state", object{}) }

func (l *log) flush() error {
	if len(l.unwritten) == 0 {
		return nil
	}
	err := os.MkdirAll(l.cwd, 0o700)
	for path, text := range l.files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
	}
	clear(l.files)
	if err != nil {
		return err
	}
	err = loggen.AppendFile(l.path, l.unwritten)
	l.unwritten = nil
	return err
}
