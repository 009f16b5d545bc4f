package agent

import (
	"context"
	"errors"
	"time"

	"reins/internal/event"
	"reins/internal/proc"
	"reins/internal/tmux"
)

// Controller reports an agent's live state and delivers actions to it. Every part is optional: an
// agent with none can only be read. A controller only finds and sends. The journal, the choice of
// channel, the checks before a key or a signal, and the proof from the log are package actions'.
type Controller struct {
	Finder Finder
	// Routers offer the channels other than tmux, best first. Configured commands, hooks and a run
	// add theirs to the list.
	Routers []Router
	// Terminal lets reins read and type into the agent's tmux pane.
	Terminal *tmux.Profile
	// Launcher makes reset, restart, resume and runs possible.
	Launcher    Launcher
	Inheritance Inheritance
	// PlanTool is the tool, if any, whose permission request asks to carry out a plan.
	PlanTool string
	// CallerKey is the key in an MCP call's _meta under which the agent names the session that calls.
	CallerKey string
	// Quit, if set, reports whether the operator has told a session to exit since then. It is for an
	// agent whose log looks the same after that as after a signal.
	Quit func(session string, since time.Time) bool
	// Hooks, if the operator installs them, open one of the Routers' channels.
	Hooks Hooks
}

// Hooks puts reins into an agent's settings and takes it out again, leaving the rest as it is.
type Hooks interface {
	// Settings is the file that they are in.
	Settings() string
	Installed() (bool, error)
	Install() error
	Remove() error
}

// Finder finds an agent's running sessions.
type Finder interface {
	// Find is called about twice a second, so it must be cheap, and safe for concurrent use. A
	// finder that cannot tell which process has which session reports every pair that might be:
	// reins types into none of them until the operator names the pane.
	Find(ctx context.Context, logs Logs) ([]Instance, error)
}

// Logs is what the archive knows, for finders that must match processes to sessions.
type Logs interface {
	// Sessions returns this agent's top-level sessions that were updated since then, newest first.
	Sessions(ctx context.Context, since time.Time) ([]event.Session, error)
	// InDirectory returns the newest of this agent's top-level sessions that began in a directory.
	InDirectory(ctx context.Context, dir string, limit int) ([]event.Session, error)
	// Trace returns the zero value for a session that has no log.
	Trace(ctx context.Context, session string) (Trace, error)
	// Revision rises whenever any session changes. It costs next to nothing.
	Revision(ctx context.Context) (int64, error)
	// Urgent says that an action may depend on the answer, so that an earlier one will not do.
	Urgent() bool
}

// Trace is what a session can be recognised by.
type Trace struct {
	Session event.Session
	// Paths are its logs.
	Paths []string
	// Words are its last few prompts, replies and commands.
	Words []string
}

// Instance is a session as a process or a service runs it.
type Instance struct {
	// Session is the agent's own id. It need not have a log yet. It is empty for a process whose
	// session is not known.
	Session string
	// Process gets the keys and the signals, so it is never a daemon that serves other sessions.
	// It is zero for a session that is remote, or that only such a daemon holds.
	Process proc.ID
	// Shared lists daemons that serve other sessions too. They and their children are never
	// signalled, even if Process started them. When there is one, ending Process does not end the
	// turn, so reins interrupts it first.
	Shared []proc.ID
	// Doubt, if set, says why Process may not be this session's. It then gets no key and no signal.
	Doubt string
	// Headless says that Process has no terminal interface to type into.
	Headless bool
	// Job is the name under which the agent's own daemon runs the session in the background, if it does.
	Job string
	// FindOrigin is set where the command line and environment of Process would not start it again.
	FindOrigin func() (Origin, error)
	// Pending says that an idle agent has a command or a subagent at work, whose end will wake it.
	Pending bool
	Cwd     string
	// State is a live state, StateUnknown, or StateCrashed for the trace of a process that died.
	// StateIdle becomes StateLimited by itself when the log ends on a limit.
	State event.State
	// Since is when the state began. If it is zero, reins uses when it first saw the state.
	Since time.Time
	// Why is the evidence for State, for `reins doctor SESSION`.
	Why string
	// Ask is what a blocked agent asks for.
	Ask Ask
	// Screen is its pane, if the finder had to read that.
	Screen tmux.Screen
	// Address is for the agent's own Router: a socket, a port or the like.
	Address string
}

// Origin is the command line and the environment that a session was started with.
type Origin struct {
	Args []string
	Env  proc.Environ
}

// Origin returns an error once the process has ended.
func (i Instance) Origin() (Origin, error) {
	if i.FindOrigin != nil {
		return i.FindOrigin()
	}
	env, _ := i.Process.Environ()
	args, err := i.Process.Args()
	// A process that is exiting has lost its command line, which must not pass for one with no flags.
	if err == nil && (len(args) == 0 || args[0] == "") {
		err = proc.ErrGone
	}
	return Origin{args, env}, err
}

// Target is the session that an action is for.
type Target struct {
	// Session holds little more than its key if there is no log yet.
	Session event.Session
	// Instance is zero if no finder reported the session.
	Instance Instance
}

// Router offers channels to a session.
type Router interface {
	// Routes returns the channels that reach the target now, best first. It sends nothing. It is
	// also asked about sessions that no finder reported.
	Routes(ctx context.Context, target Target) []Route
}

// Advertiser is a Router that can say, without a session, what it is able to do.
type Advertiser interface {
	Capabilities() []Capability
}

// Capability is what one channel can do for an agent, for `reins doctor`.
type Capability struct {
	Channel event.Channel `json:"channel"`
	Actions []event.Verb  `json:"actions"`
	// When is its condition, if it has one.
	When string `json:"when,omitempty"`
}

// ChannelCommand is a command from the config.
const ChannelCommand event.Channel = "command"

// ErrMayHaveArrived is wrapped by a route's error when the request left and no clear answer came.
// The action then stays sent, and the log decides.
var ErrMayHaveArrived = errors.New("it may have arrived all the same")

// Route is one channel to one session. A nil function is something that it cannot do. A function
// returns once the agent has accepted the action, and an error only if it has not, or may not have.
type Route struct {
	Channel event.Channel
	// Closed, if set, says why the channel cannot be used, and what would open it.
	Closed string
	// Fallback says that the keyboard does better, so that the route only counts where there is
	// none. Its Closed is worded as a remedy.
	Fallback bool
	// AsUser says that the model takes a steer as its user's words. Otherwise this is a side channel.
	AsUser bool
	// States lists the states in which Steer is safe and loses nothing. Nil means all.
	States []event.State
	// Receipt says that a function's success proves delivery, where the log never could.
	Receipt bool
	// LogsAtOnce says that the log mentions a steer as soon as the agent has it, even if the model reads it later.
	LogsAtOnce bool
	// Limit, if set, is how fast the channel takes steers.
	Limit RateLimit
	// Pull lists actions that reins does not carry out: they stay queued until the session's harness
	// or run fetches them with actions.Service.Take. It goes before every other route.
	Pull []event.Verb

	// Steer sends text, which ends in the mark that reins then looks for in the log. The mark is
	// unique, so it also serves as an idempotency key.
	Steer     func(ctx context.Context, text, mark string) error
	Interrupt func(ctx context.Context) error
	// Answer answers Target.Instance.Ask. It fails if that is no longer open. It is given only the parts that it Carries.
	Answer  func(ctx context.Context, answer Answer) error
	Carries AnswerParts
	// Stop tells a daemon that would revive the session to end it. The signals follow.
	Stop func(ctx context.Context) error
	// Restart replaces reins's own way of stopping and starting the agent.
	Restart func(ctx context.Context, prompt string) error
	// Resets says that Restart always starts a fresh context on its prompt, so that a reset can use it.
	Resets bool
}

// RateLimit is what a channel takes without dropping any: Burst messages at once and then one Every
// so often, while fewer than Unread wait for the agent.
type RateLimit struct {
	Burst, Unread int
	Every         time.Duration
}

// Launcher knows an agent's command line.
type Launcher interface {
	// Replayable splits a live process's command line into the program (with its interpreter, if
	// any) and the flags worth keeping: not the prompt, and none that picks a session or makes it
	// headless.
	Replayable(args []string) Invocation
	// Command builds a command line. It adds no flag that loosens the agent's permissions.
	Command(launch Launch) (Command, error)
	// IsTool reports whether a process is a tool that a crashed agent left running for this session.
	IsTool(session string, process proc.Info) bool
}

// Invocation is how an agent was started, without what belongs to one session.
type Invocation struct {
	// Program is empty for the agent's usual command.
	Program []string `json:"program,omitempty"`
	Flags   []string `json:"flags,omitempty"`
	// Background says that the command gives the session to the agent's own daemon, and exits.
	Background bool `json:"background,omitempty"`
}

// Launch asks for a new process.
type Launch struct {
	Invocation
	// Resume is the session to carry on. Without it, a fresh one starts.
	Resume string
	// NewID is a random UUID for a fresh session, for agents that let their caller choose the id.
	NewID string
	// Prompt may be empty unless Headless is set. It must not be read as a flag.
	Prompt string
	// Headless asks for a process that needs no terminal and exits after one turn.
	Headless bool
}

// Command is a process to start, without a shell.
type Command struct {
	Args []string
	// Stdin is the input of a headless process.
	Stdin string
	// PromptOmitted says that Args cannot carry the prompt, so it is sent as a steer once the agent is up.
	PromptOmitted bool
	// Unset names inherited variables that would make the agent misbehave.
	Unset []string
	// Session is the id that the session will have, or "" if only the agent will know.
	Session string
	// Probe, if set, is a quick and harmless command that succeeds only if Args can start.
	Probe []string
	// SignIn, if set, is a regular expression for the screen of an agent that is not logged in.
	SignIn string
}
