package actions

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"reins/internal/event"
	"reins/store"
)

// Submit journals an action and returns without waiting for it: follow with Wait, or leave it to
// Work. Approve and deny never queue, so they are sent before it returns. An action that is not
// possible is not journalled, and gives an *Impossible.
func (s *Service) Submit(ctx context.Context, request Request) (event.Entry, error) {
	if err := cmp.Or(s.validate(&request), s.resolveDir(&request)); err != nil {
		return event.Entry{}, err
	}
	v, err := s.view(ctx, request.Session)
	if err != nil {
		return event.Entry{}, err
	}
	v = v.movedTo(request.Dir)
	if v.elsewhere() && v.session.TopLevel() {
		return s.submitElsewhere(ctx, v, request)
	}
	return s.submit(ctx, v, request)
}

func (s *Service) submit(ctx context.Context, v *view, request Request) (event.Entry, error) {
	entry, err := s.draft(ctx, v, request)
	if err != nil {
		return event.Entry{}, err
	}
	if err := s.add(ctx, &entry); err != nil {
		return event.Entry{}, err
	}
	if request.Terminal != nil {
		s.terminals.Store(entry.ID, request.Terminal)
	}
	if !s.verbNamed(request.Verb).Answers {
		return entry, nil
	}
	if err := s.lease(entry.Session).Do(ctx, func(ctx context.Context) error { return s.stepAll(ctx, entry.Session) }); err != nil {
		return entry, err
	}
	return s.store.Journal.Get(ctx, entry.ID)
}

// draft returns the entry that a request would get.
func (s *Service) draft(ctx context.Context, v *view, request Request) (event.Entry, error) {
	plan, err := s.plan(ctx, v, request)
	if err != nil {
		return event.Entry{}, err
	}
	if err := refuseLostFlags(plan, request); err != nil {
		return event.Entry{}, err
	}
	if plan.NeedsTerminal && request.Terminal == nil {
		return event.Entry{}, &Impossible{"there is no tmux to start the agent in", fmt.Sprintf("install tmux, or run `reins %s` in a terminal", request.Verb)}
	}
	return s.newEntry(ctx, v, request, plan)
}

func (s *Service) validate(request *Request) (err error) {
	switch {
	case s.verbNamed(request.Verb).TakesText && strings.TrimSpace(request.Text) == "":
		return fmt.Errorf("%w: the %s is empty", ErrInvalid, request.Verb)
	case len(request.Text) > MaxText:
		return fmt.Errorf("%w: the text is over the limit of %d bytes; put it in a file and name that", ErrInvalid, MaxText)
	case !utf8.ValidString(request.Text) || strings.ContainsRune(request.Text, 0):
		return fmt.Errorf("%w: the text is not UTF-8 text", ErrInvalid)
	case !slices.Contains([]Timing{NextStep, Now, AfterTurn}, request.Timing):
		return fmt.Errorf("%w: there is no timing %q", ErrInvalid, request.Timing)
	case request.Handoff == "":
		return nil
	}
	request.Handoff, err = filepath.Abs(request.Handoff)
	if err != nil {
		return err
	}
	if info, err := os.Stat(request.Handoff); err != nil {
		return fmt.Errorf("%w: handoff: %w", ErrInvalid, err)
	} else if !info.Mode().IsRegular() || info.Size() == 0 {
		return fmt.Errorf("%w: handoff %s is empty or not a file", ErrInvalid, request.Handoff)
	}
	return nil
}

func (s *Service) newEntry(ctx context.Context, v *view, request Request, plan Plan) (event.Entry, error) {
	p := progress{Request: request, Process: v.status.Process, Expires: s.clock.Now().Add(cmp.Or(request.life, DefaultExpiry)),
		Token: strings.ToLower(rand.Text()[:event.TokenLength])}
	var channel event.Channel
	if plan.Channel == ChannelRun {
		channel = ChannelRun
	} else if prepare := s.verbNamed(request.Verb).prepare; prepare != nil {
		if err := prepare(ctx, s, v, &p); err != nil {
			return event.Entry{}, err
		}
	}
	state, err := json.Marshal(p)
	return event.Entry{Session: request.Session, Verb: request.Verb, Origin: cmp.Or(request.Origin, event.OriginOperator),
		Text: p.Request.Text, Evidence: request.Evidence, Status: event.StatusQueued, Channel: channel, Reason: plan.Why,
		AfterSeq: v.session.LastSeq, Progress: state, Forward: request.forward}, err
}

// add journals an entry, unless it would start a second successor.
func (s *Service) add(ctx context.Context, entry *event.Entry) error {
	if !s.verbNamed(entry.Verb).ReplacesProcess {
		return s.store.Journal.Add(ctx, entry)
	}
	return s.lease(entry.Session).Do(ctx, func(ctx context.Context) error {
		if err := s.refuseSecondSuccessor(ctx, *entry); err != nil {
			return err
		}
		return s.store.Journal.Add(ctx, entry)
	})
}

func (s *Service) refuseSecondSuccessor(ctx context.Context, entry event.Entry) error {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Session: entry.Session, Open: true})
	i := slices.IndexFunc(open, func(e event.Entry) bool { return s.verbNamed(e.Verb).ReplacesProcess })
	if i < 0 || !s.verbNamed(entry.Verb).ReplacesProcess {
		return err
	}
	remedy := fmt.Sprintf("finish it with `reins actions --wait %d`, or withdraw it with `reins actions --cancel %[1]d`", open[i].ID)
	if entry.Forward != "" { // the sender has another number for it
		remedy = "`reins actions --open` lists it"
	}
	return &Impossible{fmt.Sprintf("a %s of this session is under way", open[i].Verb), remedy}
}

// Cancel withdraws an action that is queued, or a reset that still waits for its handoff.
func (s *Service) Cancel(ctx context.Context, id int64) (event.Entry, error) {
	entry, err := s.store.Journal.Get(ctx, id)
	if err != nil {
		return entry, err
	}
	if s.options.ReadOnly {
		return entry, ErrReadOnly
	}
	if entry.Host != "" {
		return s.cancelElsewhere(ctx, entry)
	}
	err = s.lease(entry.Session).Do(ctx, func(ctx context.Context) error {
		j, err := s.loadJob(ctx, id)
		if err != nil {
			return err
		}
		entry = j.entry
		if entry.Status != event.StatusQueued && (!entry.Status.Open() || j.Step != stepAsked) {
			return &Impossible{Why: fmt.Sprintf("action %d is %s, so it cannot be withdrawn", id, entry.Status), Remedy: "`reins actions --open` lists those that are open"}
		}
		err = j.finish(ctx, event.StatusCancelled, "withdrawn")
		entry = j.entry
		return err
	})
	return entry, err
}

// Take hands over, each once, the queued actions of these kinds that a session's harness or run
// fetches for itself (agent.Route.Pull). Being taken is their delivery.
func (s *Service) Take(ctx context.Context, session event.SessionKey, channel event.Channel, verbs ...event.Verb) ([]event.Entry, error) {
	if s.options.ReadOnly {
		return nil, ErrReadOnly
	}
	var taken []event.Entry
	err := s.lease(session).Do(ctx, func(ctx context.Context) error {
		q, err := s.loadQueue(ctx, session)
		if err != nil {
			return err
		}
		for _, j := range q.jobs {
			if j.entry.Status != event.StatusQueued || j.entry.Channel == ChannelRun || !slices.Contains(verbs, j.entry.Verb) || j.expired() {
				continue
			}
			j.entry.Channel = channel
			if err := j.finish(ctx, event.StatusDelivered, "it was fetched"); err != nil {
				return err
			}
			taken = append(taken, j.entry)
		}
		return nil
	})
	return taken, err
}
