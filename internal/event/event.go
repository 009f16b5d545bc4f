package event

import "time"

// Kind is what sort of thing happened.
type Kind string

// The kinds of event.
const (
	KindPrompt     Kind = "prompt"
	KindReply      Kind = "reply"
	KindThinking   Kind = "thinking"
	KindToolCall   Kind = "tool_call"
	KindToolResult Kind = "tool_result"
	KindCompaction Kind = "compaction"
	KindInterrupt  Kind = "interrupt"
	KindError      Kind = "error"
	KindLimit      Kind = "limit"
	KindSystem     Kind = "system"
	KindOther      Kind = "other"
)

// KindNote is what a search calls a note of the operator. No log has one, so it is not among Kinds.
const KindNote Kind = "note"

// Kinds lists every kind. The archive stores a kind as its index here, so only append.
func Kinds() []Kind {
	return []Kind{KindPrompt, KindReply, KindThinking, KindToolCall, KindToolResult, KindCompaction,
		KindInterrupt, KindError, KindLimit, KindSystem, KindOther}
}

// Tag refines a kind.
type Tag string

// The tags, each with the kind that it refines.
const (
	TagTask         Tag = "task"         // prompt: from a parent to its subagent, so not counted as the operator's
	TagCommand      Tag = "command"      // system: a slash or shell command of the operator, or its output
	TagPeer         Tag = "peer"         // system: text that reached the model by a side channel
	TagHook         Tag = "hook"         // system: text from a hook
	TagNotification Tag = "notification" // system: a background task or subagent reports
	TagSummary      Tag = "summary"      // system: what the compaction before it left for the model
	TagContext      Tag = "context"      // system: instructions or files that the agent gave its model
	TagDenied       Tag = "denied"       // tool_result: the call was refused, not run
	TagApproved     Tag = "approved"     // tool_result: a person allowed the call
	TagSkipped      Tag = "skipped"      // tool_result: the call was not run, because one made with it failed
	TagRetry        Tag = "retry"        // error: the agent tries again by itself
)

// ToolClass says what a tool does, whatever its agent calls it.
type ToolClass string

// The classes of tool. The zero value is any other tool.
const (
	ToolShell    ToolClass = "shell"
	ToolEdit     ToolClass = "edit"
	ToolRead     ToolClass = "read"
	ToolSearch   ToolClass = "search"
	ToolTodo     ToolClass = "todo"
	ToolSubagent ToolClass = "subagent"
	ToolQuestion ToolClass = "question"
	ToolWait     ToolClass = "wait" // polls a background task, so repeating it is normal
)

// Identity makes two sightings of one thing the same thing.
type Identity struct {
	// Key is unique in the session; a later sighting replaces an earlier one. An event may
	// leave it empty, and is then known by its record's bytes and how often they have occurred.
	Key string
	// Shared says that Key is unique across the agent's sessions, so that another session that
	// holds it holds a copy: shown in both, found once and paid for once.
	Shared bool
	// Copied says that the record itself is marked as a copy or an echo, so that any unmarked
	// sighting owns it.
	Copied bool
}

// Event is one thing that happened, as a decoder reports it.
type Event struct {
	Identity
	// Part is the index of this event's body in what Format.Bodies returns for the same record.
	Part int
	// Time may be zero: the event then takes the time of the one before it.
	Time time.Time
	// AssumedOffset is that of the zone which Time was read in, where the log names none.
	AssumedOffset time.Duration
	Kind          Kind
	Tag           Tag
	Error         bool
	// Tool and Class describe a call. A result without them takes them from its Call.
	Tool  string
	Class ToolClass
	// Call is, for a result, the Key of its call. Both must agree on Shared.
	Call string
	// Child is the id of the subagent session that this call or result belongs to.
	Child string
	// Sidechain marks a subagent's event that is logged inside its parent's session.
	Sidechain bool
	// Echo marks a sidechain's event that the subagent's own log has too. That log owns it if it is
	// there, and the parent never counts it among its prompts or tool calls.
	Echo bool
	// Earlier, if set, is the place of the earlier record that Part refers to. It is for an event that
	// only a later record shows to have happened.
	Earlier Place
	// Attachment names the side file (Stream.Attachment) that holds this event's whole text.
	Attachment string
	// Branch is, for a prompt, the place in the conversation that it follows. A later prompt with
	// the same Branch means that everything from this one up to that one was rewound.
	Branch string
	// Compaction is set for KindCompaction, where the log tells.
	Compaction Compaction
	Body
}

// Compaction describes what a compaction did to the context window.
type Compaction struct {
	TokensBefore int64
	TokensAfter  int64
	// KeepFrom is the Key of the first earlier event that the model still sees.
	KeepFrom string
}

// Body is an event's content. It is never stored: it is read again from the raw record.
type Body struct {
	// Text is everything that can be searched and printed. For a call it holds all of the input.
	Text string
	// Subject is a call's main argument: the command, path, pattern or task.
	Subject string
	// Dir is where a call's command starts, if the log tells. It may be relative to the session's directory.
	Dir string
	// Script is the shell script of a call that counts as an edit, but may run other commands too.
	Script string
	Edits  []Edit
	Todos  []Todo
	// Asked is the input of a call that asks the operator something, as JSON.
	Asked string
}

// Edit is one change to one file.
type Edit struct {
	Path string
	// Old is replaced by New. A whole new file has no Old.
	Old, New string
	// Patch is used instead where the log has diff lines, each starting with ' ', '+', '-' or '@'.
	Patch string
}

// TodoStatus is how far a todo has come.
type TodoStatus string

// The statuses of a todo.
const (
	TodoPending TodoStatus = "pending"
	TodoActive  TodoStatus = "in_progress"
	TodoDone    TodoStatus = "completed"
)

// Todo is one item of the agent's own task list.
type Todo struct {
	Text   string     `json:"text"`
	Status TodoStatus `json:"status"`
}
