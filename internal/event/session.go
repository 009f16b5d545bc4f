// Package event is the vocabulary that every other package shares. It imports nothing of ours.
package event

import (
	"cmp"
	"slices"
	"time"
)

// Agent names a kind of agent, such as "claude".
type Agent string

// SessionKey identifies a session by its agent's own id.
type SessionKey struct {
	Agent Agent
	ID    string
}

// IsZero reports whether k names no session.
func (k SessionKey) IsZero() bool { return k == SessionKey{} }

// State is what a session's process is doing.
type State string

// The states of a session.
const (
	StateWorking State = "working"
	StateBlocked State = "blocked"
	StateIdle    State = "idle"
	StateLimited State = "limited"
	StateExited  State = "exited"
	StateCrashed State = "crashed"
	StateUnknown State = "unknown"
)

// Live reports whether a process stands behind the state.
func (s State) Live() bool {
	return s == StateWorking || s == StateBlocked || s == StateIdle || s == StateLimited
}

// Relation is how a session descends from its parent.
type Relation string

// The relations of a session to its parent.
const (
	RelationSubagent     Relation = "subagent"
	RelationFork         Relation = "fork"
	RelationContinuation Relation = "continuation"
	RelationReset        Relation = "reset"
	RelationRestart      Relation = "restart"
)

// Succeeds reports whether the child carries on its parent's work in its place.
func (r Relation) Succeeds() bool {
	return r == RelationContinuation || r == RelationReset || r == RelationRestart
}

// Turn is where the log leaves the conversation. It says nothing about the process.
type Turn string

// The places where a log can end.
const (
	TurnOpen     Turn = "open"    // the model or a tool has yet to answer
	TurnWaiting  Turn = "waiting" // the log itself says that a person must answer
	TurnClosed   Turn = "closed"
	TurnProposed Turn = "proposed" // closed on a plan, which the operator is asked to approve
	TurnAborted  Turn = "aborted"  // closed by an interrupt, which this agent also logs when a signal ends it
	TurnLimited  Turn = "limited"  // closed by a structured rate or usage limit error
	TurnEnded    Turn = "ended"    // the agent recorded a clean exit
	TurnCut      Turn = "cut"      // it recorded an exit in the middle of a turn, as on SIGTERM
)

// Unfinished reports whether the last turn never came to its end.
func (t Turn) Unfinished() bool { return t == TurnOpen || t == TurnWaiting || t == TurnCut }

// TitleRank orders the sources of a title; a lower rank never replaces a higher one.
type TitleRank int

// The sources of a title, weakest first.
const (
	TitleFromCommand TitleRank = iota - 1 // or from a teammate's message, in a session with no prompt
	TitleFromPrompt
	TitleGenerated
	TitleChosen
)

// Facts are what a log says about its session. A zero field says nothing.
type Facts struct {
	Title     string    `json:"title,omitempty"`
	TitleRank TitleRank `json:"title_rank,omitempty"`
	// Began is when this session's own log began, which copied history can predate. The first stays.
	Began time.Time `json:"began,omitzero"`
	// Cwd is where the session started: the first one stays.
	Cwd      string   `json:"cwd,omitempty"`
	Model    string   `json:"model,omitempty"`
	Parent   string   `json:"parent,omitempty"`
	Relation Relation `json:"relation,omitempty"`
	// ContinuedIn lists the sessions that took this one's place, where only this log says so.
	ContinuedIn []string `json:"continued_in,omitempty"`
	// Branches are the git branches that the agent logged for its directory, and Remote names its origin.
	Branches []string `json:"branches,omitempty"`
	Remote   string   `json:"remote,omitempty"`
	// Address is what the agent's own API calls this conversation, where that is not the session id.
	Address       string `json:"address,omitempty"`
	ContextTokens int64  `json:"context_tokens,omitempty"`
	// ContextWindow is set only when the log states it.
	ContextWindow int64     `json:"context_window,omitempty"`
	Turn          Turn      `json:"turn,omitempty"`
	LimitResets   time.Time `json:"limit_resets,omitzero"`
	PlanUsage     PlanUsage `json:"plan_usage,omitzero"`
	Settings      Settings  `json:"settings,omitzero"`
	// Todos is the whole current list; empty but not nil clears it.
	Todos []Todo `json:"todos,omitempty"`
}

// Merge applies later facts to f.
func (f *Facts) Merge(later Facts) {
	if later.Title != "" && later.TitleRank >= f.TitleRank {
		f.Title, f.TitleRank = later.Title, later.TitleRank
	}
	if f.Began.IsZero() {
		f.Began = later.Began
	}
	if f.Cwd == "" {
		f.Cwd = later.Cwd
	}
	if later.Parent != "" {
		f.Parent, f.Relation = later.Parent, later.Relation
	}
	// A limit with no known end does not inherit the end of the one before.
	if !later.LimitResets.IsZero() || later.Turn == TurnLimited {
		f.LimitResets = later.LimitResets
	}
	f.ContinuedIn, f.Branches = appendNew(f.ContinuedIn, later.ContinuedIn), appendNew(f.Branches, later.Branches)
	if later.Todos != nil {
		f.Todos = later.Todos
	}
	if later.PlanUsage.Limits != nil && !later.PlanUsage.At.Before(f.PlanUsage.At) {
		f.PlanUsage = later.PlanUsage
	}
	f.Settings.Merge(later.Settings)
	replaceIfSet(&f.Turn, later.Turn)
	replaceIfSet(&f.Model, later.Model)
	replaceIfSet(&f.Remote, later.Remote)
	replaceIfSet(&f.Address, later.Address)
	replaceIfSet(&f.ContextTokens, later.ContextTokens)
	replaceIfSet(&f.ContextWindow, later.ContextWindow)
}

func appendNew(list, more []string) []string {
	for _, item := range more {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func replaceIfSet[T comparable](field *T, value T) {
	var zero T
	if value != zero {
		*field = value
	}
}

// Checkout is where a directory lies in git. It is zero outside any repository.
type Checkout struct {
	// Repository is the root of the main working tree, which all its worktrees share.
	Repository string
	// Worktree is the root of the linked worktree, and empty in the main one.
	Worktree string
}

// Session is one conversation as the archive knows it.
// Its numbers are its own, without children or copied history.
type Session struct {
	Key SessionKey
	// Host is the machine whose log of it goes furthest, or empty for this one. Another machine's paths are only shown.
	Host Host
	Facts
	Checkout
	Events      int
	Prompts     int
	ToolCalls   int
	ToolErrors  int
	Compactions int
	// LastSeq is the position of the last event, copied history included.
	LastSeq   int
	Usage     Usage
	StartedAt time.Time
	UpdatedAt time.Time
	// ApproxTimes says that the log has no times, so these are when its lines were first seen.
	ApproxTimes bool
	// Revision rises whenever anything derived for this session changes.
	Revision int64
}

// ParentKey returns the parent session, or the zero key.
func (s Session) ParentKey() SessionKey {
	if s.Parent == "" {
		return SessionKey{}
	}
	return SessionKey{Agent: s.Key.Agent, ID: s.Parent}
}

// TopLevel reports whether the session is anything but a subagent.
func (s Session) TopLevel() bool { return s.Relation != RelationSubagent }

// RepositoryOrCwd is what sessions are grouped by, so that those in a repository's worktrees stand with it.
func (s Session) RepositoryOrCwd() string { return cmp.Or(s.Repository, s.Cwd) }

// ListedUnder is the directory that names the session in a list: its own, or for one in a worktree the repository's.
func (s Session) ListedUnder() string {
	if s.Worktree != "" {
		return s.Repository
	}
	return s.Cwd
}
