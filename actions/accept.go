package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/store"
)

// Acceptor is the owner's side of the actions that other machines forward.
type Acceptor struct {
	Actions *Service
	// Refusal, if set, is the answer to everything.
	Refusal error
	// Home and Cwd are this process's. A start may work below them.
	Home, Cwd string
	// CheckGuard refuses guard settings that are not valid.
	CheckGuard func(map[string]string) error
}

// Check is Service.Check. With rehearse it also makes the checks that only Submit and Start would, and journals nothing.
func (a Acceptor) Check(ctx context.Context, f Forwarded, rehearse bool) (Checked, error) {
	s := a.Actions
	if err := cmp.Or(a.Refusal, f.validateOptions()); err != nil {
		return Checked{}, err
	}
	if f.Verb == event.VerbStart {
		request, err := a.startRequest(ctx, f)
		if err != nil {
			return Checked{}, err
		}
		j, err := s.newStart(request)
		if err != nil {
			return Checked{}, err
		}
		return Checked{Text: f.Text, Agent: j.entry.Session.Agent}, nil
	}
	v, err := a.view(ctx, f.key())
	if err != nil {
		return Checked{}, err
	}
	if !rehearse {
		plan, err := s.plan(ctx, v, f.request())
		return Checked{Plan: plan}, err
	}
	request := f.request()
	request.forward = "rehearsal"
	if err := s.validate(&request); err != nil {
		return Checked{}, err
	}
	entry, err := s.draft(ctx, v, request)
	if err == nil {
		err = s.refuseSecondSuccessor(ctx, entry)
	}
	return Checked{Ask: RequestOf(entry).Ask, Text: entry.Text}, err
}

// Own refuses unless this machine takes actions, and has the session.
func (a Acceptor) Own(ctx context.Context, key event.SessionKey) (event.Session, error) {
	if a.Refusal != nil {
		return event.Session{}, a.Refusal
	}
	v, err := a.view(ctx, key)
	if err != nil {
		return event.Session{}, err
	}
	return v.session, nil
}

// view never leads on to a third machine, and does not tell an excluded session from one that is not there.
func (a Acceptor) view(ctx context.Context, key event.SessionKey) (*view, error) {
	v, err := a.Actions.view(ctx, key)
	if err != nil {
		return nil, err
	}
	if v.elsewhere() || v.session.LastSeq == 0 && !v.seen.Running() && v.record.Process.IsZero() || a.Actions.store.Privacy.Excludes(v.session.Cwd) {
		return nil, &Impossible{Why: "the machine that was asked does not have this session"}
	}
	return v, nil
}

// Accept journals an action that may wait for so much longer, unless it is in the journal already. One that is
// refused is journalled as failed, so that the sender learns why and no second copy of it is carried out.
// After an error it must be called again.
func (a Acceptor) Accept(ctx context.Context, f Forwarded, life time.Duration) error {
	s := a.Actions
	entry, err := s.store.Journal.OwnForwarded(ctx, f.ID)
	if err == nil && f.Withdrawn && a.Refusal == nil {
		if _, err := s.Cancel(ctx, entry.ID); !errors.As(err, new(*Impossible)) { // its row says if it was too late
			return err
		}
		return nil
	}
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	entry = event.Entry{Session: f.key(), Verb: f.Verb, Origin: event.OriginOperator, Text: f.Text, Forward: f.ID,
		Status: event.StatusCancelled, Channel: ChannelFleet, Reason: "withdrawn"}
	if !f.Withdrawn {
		refusal := a.carryOut(ctx, f, life)
		if _, err := s.store.Journal.OwnForwarded(ctx, f.ID); refusal == nil || !errors.Is(err, store.ErrNotFound) {
			return cmp.Or(err, ctx.Err())
		}
		entry.Status, entry.Reason = event.StatusFailed, refusal.Error()
	}
	session, err := s.session(ctx, entry.Session)
	if err != nil {
		return err
	}
	entry.AfterSeq = session.LastSeq
	if err := s.store.Journal.Add(ctx, &entry); !errors.Is(err, store.ErrNotFound) { // nothing is written of a forgotten session
		return err
	}
	return nil
}

func (a Acceptor) carryOut(ctx context.Context, f Forwarded, life time.Duration) error {
	s := a.Actions
	switch err := cmp.Or(a.Refusal, f.validateOptions()); {
	case err != nil:
		return err
	case life <= 0:
		return errors.New("it expired before its machine got it")
	case s.verbNamed(f.Verb).Answers && f.Ask == "":
		return fmt.Errorf("%w: an answer from another machine must name its request", ErrInvalid)
	case f.Verb == event.VerbStart:
		request, err := a.startRequest(ctx, f)
		if err == nil {
			_, err = s.Start(ctx, request)
		}
		return err
	}
	v, err := a.view(ctx, f.key())
	if err != nil {
		return err
	}
	request := f.request()
	request.forward = f.ID
	if f.Verb == event.VerbSteer { // the others have a short life only until they arrive
		request.life = life
	}
	if err := s.validate(&request); err != nil {
		return err
	}
	_, err = s.submit(ctx, v, request)
	return err
}

func (a Acceptor) startRequest(ctx context.Context, f Forwarded) (StartRequest, error) {
	if err := a.CheckGuard(f.Start.Guard); err != nil {
		return StartRequest{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	dir, err := a.startDir(ctx, f.Start)
	return StartRequest{Agent: f.Agent, Dir: dir, Prompt: f.Text, Flags: f.Start.Flags, Worktree: f.Start.Worktree, Branch: f.Start.Branch,
		Guard: f.Start.Guard, forward: f.ID}, err
}

// startDir lets a message choose only among the directories that this machine's operator works in: those
// below the home folder, below where reins was started, or below where an agent has worked.
func (a Acceptor) startDir(ctx context.Context, start ForwardedStart) (string, error) {
	sessions, err := a.Actions.store.Sessions.List(ctx, store.SessionFilter{Own: true})
	if err != nil {
		return "", err
	}
	places := []string{a.Home, a.Cwd}
	for _, session := range sessions {
		places = append(places, session.RepositoryOrCwd())
	}
	places = slices.Compact(slices.Sorted(slices.Values(places)))
	refusal := &Impossible{"that machine has no directory " + start.Dir, "create it there, or name another with --dir"}
	for _, dir := range []string{start.Dir, start.InHome} {
		if rest, inHome := strings.CutPrefix(dir+"/", "~/"); inHome {
			dir = filepath.Join(a.Home, rest)
		}
		dir, err := filepath.EvalSymlinks(dir)
		if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() || !filepath.IsAbs(dir) {
			continue
		}
		if slices.ContainsFunc(places, func(place string) bool {
			place, err := filepath.EvalSymlinks(place)
			return err == nil && place != "/" && filepath.IsAbs(place) && store.InFolder(dir, place)
		}) {
			return dir, nil
		}
		refusal = &Impossible{"that machine does not let others start an agent in " + start.Dir,
			"with --dir, name a directory below its home folder, below where its reins was started, or where an agent has worked"}
	}
	return "", refusal
}
