// Package loggen writes invented logs in Claude Code's format, for tests, benchmarks and the demo. The same
// seed gives the same bytes.
package loggen

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"
)

// Model is the model that every call names.
const Model = "claude-opus-5"

// Session makes the lines of one log. Each method returns whole lines, with their newlines.
type Session struct {
	ID, Cwd string
	// Now is the time of the last line. Each line is a few seconds later.
	Now time.Time

	random  *rand.Rand
	words   *rand.Zipf
	parent  *string
	context int
}

// NewSession starts a log in the project folder /work/project-N.
func NewSession(seed uint64, start time.Time) *Session {
	const projects = 12
	s := &Session{Cwd: fmt.Sprintf("/work/project-%d", seed%projects), Now: start, random: rand.New(rand.NewPCG(seed, 1))}
	s.words = rand.NewZipf(s.random, 1.2, 2, vocabulary)
	s.ID = UUID(s.random)
	return s
}

// Path returns where Claude Code would keep the log under a home directory.
func (s *Session) Path(home string) string {
	return filepath.Join(home, ".claude", "projects", "-work-"+filepath.Base(s.Cwd), s.ID+".jsonl")
}

type line struct {
	ParentUUID    *string        `json:"parentUuid"`
	IsSidechain   bool           `json:"isSidechain"`
	UserType      string         `json:"userType"`
	Cwd           string         `json:"cwd"`
	SessionID     string         `json:"sessionId"`
	Version       string         `json:"version"`
	GitBranch     string         `json:"gitBranch"`
	Type          string         `json:"type"`
	Subtype       string         `json:"subtype,omitempty"`
	Message       *message       `json:"message,omitempty"`
	UUID          string         `json:"uuid"`
	Timestamp     string         `json:"timestamp"`
	IsSummary     bool           `json:"isCompactSummary,omitempty"`
	Compaction    *compaction    `json:"compactMetadata,omitempty"`
	ToolUseResult *toolUseResult `json:"toolUseResult,omitempty"`
}

type message struct {
	ID         string  `json:"id,omitempty"`
	Role       string  `json:"role"`
	Model      string  `json:"model,omitempty"`
	Content    []block `json:"content"`
	StopReason string  `json:"stop_reason,omitempty"`
	Usage      *usage  `json:"usage,omitempty"`
}

type block struct {
	Type      string            `json:"type"`
	Text      string            `json:"text,omitempty"`
	Thinking  string            `json:"thinking,omitempty"`
	ID        string            `json:"id,omitempty"`
	Name      string            `json:"name,omitempty"`
	Input     map[string]string `json:"input,omitempty"`
	ToolUseID string            `json:"tool_use_id,omitempty"`
	Content   string            `json:"content,omitempty"`
	IsError   bool              `json:"is_error,omitempty"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

type compaction struct {
	Trigger string `json:"trigger"`
	Before  int    `json:"preTokens"`
	After   int    `json:"postTokens"`
}

type toolUseResult struct {
	Stdout       string `json:"stdout,omitempty"`
	OriginalFile string `json:"originalFile,omitempty"`
}

// TimeLayout is how Claude Code writes a time in UTC.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// UUID makes an id that is the same for the same random numbers.
func UUID(random *rand.Rand) string {
	a, b := random.Uint64(), random.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))
}

func (s *Session) encode(l line) []byte {
	s.Now = s.Now.Add(time.Duration(200+s.random.IntN(6000)) * time.Millisecond)
	l.ParentUUID, l.UUID, l.Timestamp = s.parent, UUID(s.random), s.Now.UTC().Format(TimeLayout)
	l.UserType, l.Cwd, l.SessionID, l.Version, l.GitBranch = "external", s.Cwd, s.ID, "2.1.328", "main"
	s.parent = &l.UUID
	text, _ := json.Marshal(l) // only strings and numbers
	return append(text, '\n')
}

func (s *Session) assistant(content block, stopReason string) []byte {
	added := 100 + s.random.IntN(900)
	s.context += added
	return s.encode(line{Type: "assistant", Message: &message{
		ID: fmt.Sprintf("msg_%016x", s.random.Uint64()), Role: "assistant", Model: Model, Content: []block{content}, StopReason: stopReason,
		Usage: &usage{Input: 4, CacheWrite: added, CacheRead: s.context - added, Output: 20 + s.random.IntN(400)},
	}})
}

// Prompt is something that the operator typed.
func (s *Session) Prompt(text string) []byte {
	return s.encode(line{Type: "user", Message: &message{Role: "user", Content: []block{{Type: "text", Text: text}}}})
}

// Reply ends a turn.
func (s *Session) Reply(text string) []byte {
	return s.assistant(block{Type: "text", Text: text}, "end_turn")
}

// Thinking is reasoning within a turn.
func (s *Session) Thinking(text string) []byte {
	return s.assistant(block{Type: "thinking", Thinking: text}, "tool_use")
}

// Tool is a call and its result, on two lines.
func (s *Session) Tool(name string, input map[string]string, result string, failed bool) []byte {
	return s.tool(name, input, block{Content: result, IsError: failed}, toolUseResult{Stdout: result})
}

func (s *Session) tool(name string, input map[string]string, result block, extra toolUseResult) []byte {
	result.Type, result.ToolUseID = "tool_result", fmt.Sprintf("toolu_%016x", s.random.Uint64())
	call := s.assistant(block{Type: "tool_use", ID: result.ToolUseID, Name: name, Input: input}, "tool_use")
	return append(call, s.encode(line{Type: "user", Message: &message{Role: "user", Content: []block{result}}, ToolUseResult: &extra})...)
}

// Compaction is a boundary and its summary, on two lines.
func (s *Session) Compaction(summary string) []byte {
	const left = 12_000
	boundary := s.encode(line{Type: "system", Subtype: "compact_boundary", Compaction: &compaction{"auto", s.context, left}})
	s.context = left
	return append(boundary, s.encode(line{Type: "user", IsSummary: true,
		Message: &message{Role: "user", Content: []block{{Type: "text", Text: summary}}}})...)
}
