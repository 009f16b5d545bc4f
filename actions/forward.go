package actions

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/lease"
	"reins/internal/poll"
	"reins/store"
)

// An action for another machine's session is journalled here first, as that machine's. It is then left on the
// hub until the owner has journalled it too, and from then on the row here is a copy of the owner's.

// ChannelFleet is that of an action which went no further than from one machine to another.
const ChannelFleet event.Channel = "fleet"

const (
	// repostEvery makes up for a hub that has lost an action.
	repostEvery = 15 * time.Second
	// briefLife is how long any action but a steer waits for its machine. Later, it would hit other work than was meant.
	briefLife = 5 * time.Minute
	// answerWithin is how long after an action has expired its owner may still say that it got it in time.
	answerWithin = 30 * time.Second
	// usualHandOver is how long an owner that is there may take to get an action from the hub.
	usualHandOver = time.Second
)

// ErrUnreachable is wrapped by the error for a hub or a machine that does not answer.
var ErrUnreachable = errors.New("cannot be reached")

// Fleet is the way to other machines. Each call has a deadline of its own.
type Fleet interface {
	// Check asks the owner's Acceptor.
	Check(ctx context.Context, host event.Host, f Forwarded, rehearse bool) (Checked, error)
	// Post leaves an action on the hub for so long. It calls leaving once the hub is known to be there, before it sends anything.
	Post(ctx context.Context, host event.Host, f Forwarded, life time.Duration, leaving func() error) error
	// Fetch brings an entry up to date from its owner's journal, in the archive too. Until the owner has it, the error is store.ErrNotFound.
	Fetch(ctx context.Context, entry event.Entry) (event.Entry, error)
	// Cancel is Fetch after the owner's Service.Cancel.
	Cancel(ctx context.Context, entry event.Entry) (event.Entry, error)
}

// SetFleet must be called before the service is used on an archive that may have other machines' sessions.
func (s *Service) SetFleet(fleet Fleet) { s.fleet = fleet }

// HostOf returns the machine that has a session, or "" for this one.
func (s *Service) HostOf(ctx context.Context, key event.SessionKey) (event.Host, error) {
	session, err := s.session(ctx, key)
	if err != nil || key.IsZero() || session.Host == "" && session.LastSeq > 0 {
		return "", err
	}
	now, err := s.Recent(ctx)
	if err != nil {
		return "", err
	}
	return now.HostOf(session), nil
}

// outbound is the progress of an action that its owner is not known to have.
type outbound struct {
	Forwarded Forwarded `json:"forwarded"`
	Expires   time.Time `json:"expires"`
	// Left says that the hub may have it, and PostedAt is when the hub last took it.
	Left     bool      `json:"left,omitempty"`
	PostedAt time.Time `json:"posted_at,omitzero"`
}

// OnHub reports whether an action waits for its machine with no need of this one.
func OnHub(entry event.Entry) bool {
	var o outbound
	return entry.Host != "" && json.Unmarshal(entry.Progress, &o) == nil && !o.PostedAt.IsZero()
}

// RefusalOf is what a machine says that takes no actions.
func RefusalOf(host event.Host) *Impossible {
	return &Impossible{fmt.Sprintf("%s takes no actions from other machines", host), "join it again with --accept-actions"}
}

// ask returns the owner's word on a request. If the owner is away, one that can wait for it gets a plan to do so.
func (s *Service) ask(ctx context.Context, machine store.Machine, f Forwarded, rehearse bool) (Checked, error) {
	if s.options.ReadOnly {
		return Checked{}, ErrReadOnly
	}
	if err := f.validateOptions(); err != nil {
		return Checked{}, err
	}
	checked, err := s.fleet.Check(ctx, machine.Host, f, rehearse)
	if !errors.Is(err, ErrUnreachable) {
		return checked, err
	}
	why := err.Error()
	if machine.Gone {
		why += "; " + observe.Silence(machine)
	}
	switch verb := s.verbNamed(f.Verb); {
	case !machine.HeardAt.IsZero() && !machine.AcceptsActions:
		return checked, RefusalOf(machine.Host)
	case verb.Name == event.VerbResume:
		return checked, &Impossible{why, "try again later, or go on with it on this machine with `reins resume --dir`"}
	case verb.Answers || verb.ShowsFirst || verb.Name == event.VerbStart:
		return checked, &Impossible{why, "try again later"}
	}
	return Checked{Plan: Plan{Channel: ChannelFleet, Waits: true, AsUser: true, Why: "it waits, because " + why}, Text: f.Text}, nil
}

func (s *Service) planElsewhere(ctx context.Context, v *view, request Request) (Plan, error) {
	if request.Origin == event.OriginGuard || request.Origin == event.OriginRun {
		return Plan{}, &Impossible{Why: fmt.Sprintf("it is on %s, and a %s acts only on its own machine", v.status.Host, request.Origin)}
	}
	if request.PinToRun {
		return Plan{}, onlyThere(v.status.Host, "--pin")
	}
	request.Text = ""
	checked, err := s.ask(ctx, v.snapshot.Machine(v.status.Host), forwardedOf(request), false)
	return checked.Plan, err
}

func onlyThere(host event.Host, what string) error {
	return &Impossible{fmt.Sprintf("%s does not cross machines, and the session is on %s", what, host), "run the command there"}
}

func (s *Service) submitElsewhere(ctx context.Context, v *view, request Request) (event.Entry, error) {
	if request.Origin == event.OriginGuard || request.Origin == event.OriginRun || request.PinToRun {
		_, err := s.planElsewhere(ctx, v, request)
		return event.Entry{}, err
	}
	if err := s.validate(&request); err != nil {
		return event.Entry{}, err
	}
	if request.Handoff != "" { // its text crosses, and the owner chooses where to keep that
		text, err := os.ReadFile(request.Handoff)
		if err != nil || len(text) > MaxText {
			return event.Entry{}, cmp.Or(err, fmt.Errorf("%w: a handoff for another machine has at most %d bytes", ErrInvalid, MaxText))
		}
		request.HandoffText = string(text)
	}
	return s.forward(ctx, v.snapshot.Machine(v.status.Host), forwardedOf(request), v.session.LastSeq)
}

func (s *Service) startElsewhere(ctx context.Context, request StartRequest) (event.Entry, error) {
	now, err := s.Observe(ctx)
	if err != nil {
		return event.Entry{}, err
	}
	if err := s.validate(&Request{Verb: event.VerbStart, Text: request.Prompt}); err != nil {
		return event.Entry{}, err
	}
	return s.forward(ctx, now.Machine(request.Host), Forwarded{Verb: event.VerbStart, Agent: request.Agent, Session: uuid.NewString(), Text: request.Prompt,
		Start: ForwardedStart{Dir: request.Dir, InHome: inHome(request.Dir), Flags: request.Flags, Worktree: request.Worktree, Branch: request.Branch, Guard: request.Guard}}, 0)
}

// inHome names a directory by its place in this machine's home folder, or is "".
func inHome(dir string) string {
	home, _ := os.UserHomeDir() // without one, nothing is in it
	if rest, err := filepath.Rel(home, dir); err == nil && filepath.IsLocal(rest) {
		return "~/" + rest
	}
	return ""
}

// forward journals an action that its owner has not refused, and tries once to send it.
func (s *Service) forward(ctx context.Context, machine store.Machine, f Forwarded, afterSeq int) (event.Entry, error) {
	checked, err := s.ask(ctx, machine, f, true)
	if err != nil {
		return event.Entry{}, err
	}
	life := briefLife
	if s.verbNamed(f.Verb).Answers {
		f.Ask, life = cmp.Or(f.Ask, checked.Ask), s.patience.reaction
	} else if f.Verb == event.VerbSteer {
		life = DefaultExpiry
	}
	f.ID, f.Agent = rand.Text(), cmp.Or(f.Agent, checked.Agent)
	state, err := json.Marshal(outbound{Forwarded: f, Expires: s.clock.Now().Add(life)})
	if err != nil {
		return event.Entry{}, err
	}
	entry := event.Entry{Host: machine.Host, Forward: f.ID, Session: f.key(), Verb: f.Verb, Origin: event.OriginOperator, Text: checked.Text,
		Status: event.StatusQueued, Channel: ChannelFleet, Reason: cmp.Or(checked.Plan.Why, "it is on its way to "+string(machine.Host)), AfterSeq: afterSeq, Progress: state}
	if err := s.store.Journal.Add(ctx, &entry); err != nil {
		return event.Entry{}, err
	}
	if err := s.sendOutbound(ctx, machine.Host); err != nil {
		return entry, err
	}
	return s.store.Journal.Get(ctx, entry.ID)
}

// outboundLease is held while the actions for a machine are sent, which keeps them in their order.
func (s *Service) outboundLease(host event.Host) lease.Lease {
	return s.store.Lease(fmt.Sprintf("forward-%02x", crc32.ChecksumIEEE([]byte(host))%256))
}

// sendOutbound takes the next step of each action that a machine is not known to have, oldest first.
func (s *Service) sendOutbound(ctx context.Context, host event.Host) error {
	if s.options.ReadOnly {
		return nil
	}
	return s.outboundLease(host).Do(ctx, func(ctx context.Context) error {
		entries, err := s.store.Journal.Outbound(ctx)
		round := outboundRound{Service: s}
		for _, entry := range entries {
			if entry.Host == host && err == nil {
				err = round.step(ctx, entry)
			}
		}
		return err
	})
}

// outboundRound waits only once for an owner or a hub that does not answer, and lets no action pass an earlier one.
type outboundRound struct {
	*Service
	ownerAway bool
	hubAway   error
}

func (r *outboundRound) step(ctx context.Context, entry event.Entry) error {
	var o outbound
	if err := json.Unmarshal(entry.Progress, &o); err != nil {
		return fmt.Errorf("action %d: %w", entry.ID, err)
	}
	if o.Left && !r.ownerAway {
		_, err := r.fleet.Fetch(ctx, entry)
		if err == nil {
			return nil
		}
		r.ownerAway = !errors.Is(err, store.ErrNotFound)
	}
	life := o.Expires.Sub(r.clock.Now())
	switch {
	case life <= 0 && !o.Left:
		return r.saveOutbound(ctx, &entry, o, event.StatusFailed, "it expired before it could be sent")
	case life <= -answerWithin:
		return r.saveOutbound(ctx, &entry, o, event.StatusUnconfirmed, fmt.Sprintf("it has expired, and %s has not said whether it got it in time", entry.Host))
	case life <= 0 || r.clock.Since(o.PostedAt).Abs() < repostEvery:
		return nil
	case r.hubAway == nil:
		r.hubAway = r.fleet.Post(ctx, entry.Host, o.Forwarded, life, func() error {
			o.Left = true
			return r.saveOutbound(ctx, &entry, o, event.StatusQueued, entry.Reason)
		})
	}
	slog.Debug("forwarding", "action", entry.ID, "host", entry.Host, "posted", r.hubAway == nil)
	if r.hubAway != nil {
		return r.saveOutbound(ctx, &entry, o, event.StatusQueued, "it waits, because "+r.hubAway.Error())
	}
	o.PostedAt = r.clock.Now()
	if o.Forwarded.Withdrawn {
		return r.saveOutbound(ctx, &entry, o, event.StatusQueued, fmt.Sprintf("it is withdrawn, unless %s has got it already", entry.Host))
	}
	return r.saveOutbound(ctx, &entry, o, event.StatusQueued, fmt.Sprintf("it waits on the hub for %s", entry.Host))
}

func (s *Service) saveOutbound(ctx context.Context, entry *event.Entry, o outbound, status event.Status, reason string) error {
	state, err := json.Marshal(o)
	if err != nil || entry.Status == status && entry.Reason == reason && string(entry.Progress) == string(state) {
		return err
	}
	entry.Status, entry.Reason, entry.Progress = status, reason, state
	return s.store.Journal.UpdateOutbound(ctx, *entry)
}

// workOutbound sends what any process has journalled for other machines, until ctx ends.
func (s *Service) workOutbound(ctx context.Context, report func(error)) {
	_ = poll.Loop{Changes: s.store.Changes(ctx), Gap: time.Second, Clock: s.clock, Report: report}.Run(ctx, func(time.Duration) (time.Duration, error) { // it ends only with ctx
		entries, err := s.store.Journal.Outbound(ctx)
		wait, sent := slowestLook, map[event.Host]bool{}
		for _, entry := range entries {
			if !sent[entry.Host] {
				err = errors.Join(err, s.sendOutbound(ctx, entry.Host))
			}
			wait, sent[entry.Host] = slowestStep, true
		}
		return wait, err
	})
}

// waitElsewhere is Wait for another machine's action. It asks the owner, since the copy here may be far behind.
func (s *Service) waitElsewhere(ctx context.Context, entry event.Entry, onChange func(event.Entry)) (_ event.Entry, err error) {
	steady, began, told := context.WithoutCancel(ctx), time.Now(), false
	for {
		// Its reason will not change for as long as the hub or the owner is away.
		if heldUp := !OnHub(entry) || time.Since(began) > usualHandOver; heldUp && entry.HostID == 0 && !told && onChange != nil && ctx.Err() == nil {
			told = true
			onChange(entry)
		}
		before := entry
		if entry.HostID == 0 && entry.Status.Open() {
			err = s.sendOutbound(steady, entry.Host)
		}
		if err == nil {
			entry, err = s.store.Journal.Get(steady, entry.ID)
		}
		if err != nil {
			return before, err
		}
		if entry.HostID != 0 {
			if fetched, err := s.fleet.Fetch(ctx, entry); err == nil {
				entry = fetched
			}
		}
		if onChange != nil && (entry.Status != before.Status || entry.Reason != before.Reason) {
			told = true
			onChange(entry)
		}
		if !entry.Status.Open() || poll.Sleep(ctx, min(max(time.Since(began)/8, stepEvery/2), slowestStep/2)) != nil {
			return entry, nil
		}
	}
}

// cancelElsewhere withdraws an action wherever it is by now. On the hub, its withdrawal takes its place.
func (s *Service) cancelElsewhere(ctx context.Context, entry event.Entry) (event.Entry, error) {
	err := s.outboundLease(entry.Host).Do(ctx, func(ctx context.Context) (err error) {
		entry, err = s.store.Journal.Get(ctx, entry.ID)
		var o outbound
		switch {
		case err != nil:
			return err
		case !entry.Status.Open():
			return &Impossible{Why: fmt.Sprintf("action %d is %s, so it cannot be withdrawn", entry.ID, entry.Status)}
		case entry.HostID == 0 && json.Unmarshal(entry.Progress, &o) == nil && !o.Left:
			return s.saveOutbound(ctx, &entry, o, event.StatusCancelled, "withdrawn")
		}
		cancelled, err := s.fleet.Cancel(ctx, entry)
		if err == nil {
			entry = cancelled
		}
		if err == nil || entry.HostID != 0 || errors.As(err, new(*Impossible)) {
			return err
		}
		o.Forwarded.Withdrawn, o.PostedAt = true, time.Time{}
		if err := s.saveOutbound(ctx, &entry, o, entry.Status, entry.Reason); err != nil {
			return err
		}
		if err := (&outboundRound{Service: s, ownerAway: true}).step(ctx, entry); err != nil {
			return err
		}
		entry, err = s.store.Journal.Get(ctx, entry.ID)
		return err
	})
	return entry, err
}
