package actions

import (
	"context"
	"fmt"
	"hash/crc32"
	"sync"
	"sync/atomic"
	"time"

	"reins/actions/checkpoint"
	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/clock"
	"reins/internal/event"
	"reins/internal/lease"
	"reins/store"
)

// Options are the parts that a Service works with.
type Options struct {
	Store  *store.Store
	Agents []agent.Agent
	// ReadOnly turns every action off.
	ReadOnly bool
	// CatchUp reads what the logs have gained into the archive.
	CatchUp func(ctx context.Context) error
	// StandBy, if set, leaves a reins running on the archive for as long as the agents that Start began do.
	StandBy func(archive string) error
	// Restore, if set, puts back whichever of a session's files are deleted. It runs before every
	// resume, since a log can outlive its subagents' logs and its tool results. With a dir, they go
	// where the agent looks for a session of that directory.
	Restore func(ctx context.Context, session event.SessionKey, dir string) error
	// Checkpoints, if set, is what undo works with, and takes a checkpoint before a steer wakes an agent.
	Checkpoints *checkpoint.Service
}

// Service observes agents and acts on them. It is safe for concurrent use.
type Service struct {
	*observe.Observer
	options  Options
	store    *store.Store
	clock    *clock.Clock
	verbs    []Verb
	patience patience
	owner    Owner
	fleet    Fleet
	// terminals holds each Request.Terminal by its entry's id, since the journal cannot.
	terminals sync.Map
	// workers counts the calls of Work that are under way.
	workers atomic.Int32
	// searched holds, by the id of an unconfirmed action, how much of the log was searched for its proof.
	searched sync.Map
}

// patience is how long things may take on a busy machine before reins concludes anything.
type patience struct {
	// logLag is how far the log may be behind the process.
	logLag time.Duration
	// reaction is how long an agent that is free to react may take to do so.
	reaction time.Duration
	startUp  time.Duration
	// stop is the time between SIGTERM and SIGKILL.
	stop time.Duration
}

// New returns a service. It starts nothing.
func New(options Options) *Service {
	return &Service{options: options, store: options.Store, clock: options.Store.Clock(), verbs: Verbs(),
		Observer: observe.New(options.Store, options.Agents),
		patience: patience{logLag: 2 * time.Second, reaction: 30 * time.Second, startUp: 90 * time.Second, stop: 10 * time.Second}}
}

// ReadOnly reports whether actions are turned off.
func (s *Service) ReadOnly() bool { return s.options.ReadOnly }

// ErrReadOnly refuses whatever would act while --read-only is set.
var ErrReadOnly = &Impossible{Why: "reins is read-only", Remedy: "run it without --read-only"}

// Entries returns a session's actions and notices, oldest first. Entry.AfterSeq places each in the
// timeline, and store.Store.Changes signals when they change.
func (s *Service) Entries(ctx context.Context, session event.SessionKey) ([]event.Entry, error) {
	return s.store.Journal.List(ctx, store.EntryFilter{Session: session})
}

// Notice journals a line for a session's timeline. Nothing reaches the agent.
func (s *Service) Notice(ctx context.Context, session event.SessionKey, origin event.Origin, text, evidence string) (event.Entry, error) {
	logged, err := s.session(ctx, session)
	if err != nil {
		return event.Entry{}, err
	}
	entry := event.Entry{Session: session, Verb: event.VerbNotice, Origin: origin, Text: text, Evidence: evidence,
		Status: event.StatusNoted, AfterSeq: logged.LastSeq}
	err = s.store.Journal.Add(ctx, &entry)
	return entry, err
}

// lease is held while any of a session's actions takes a step. Sessions share a bounded number of files.
func (s *Service) lease(key event.SessionKey) lease.Lease {
	return s.store.Lease(fmt.Sprintf("act-%02x", crc32.ChecksumIEEE([]byte(key.ID))%256))
}

func (s *Service) catchUp(ctx context.Context) error {
	if s.options.CatchUp == nil {
		return nil
	}
	return s.options.CatchUp(ctx)
}

func (s *Service) session(ctx context.Context, key event.SessionKey) (event.Session, error) {
	return s.store.Sessions.GetOrBlank(ctx, key)
}
