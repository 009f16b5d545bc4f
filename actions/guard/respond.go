package guard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"reins/actions"
	"reins/actions/observe"
	"reins/internal/event"
	"reins/store"
)

// withdraw takes back what other rules began before the budget ran out, such as a rotation. The halt
// must not wait for that: what is not withdrawn is tried at the next look, or halted once it works.
func (e *enforcer) withdraw(ctx context.Context, key event.SessionKey) {
	const longestWait = 300 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	open, _ := e.store.Journal.List(ctx, store.EntryFilter{Session: key, Open: true})
	for _, entry := range open {
		if wakesAgent(entry) {
			_, err := e.actions.Cancel(ctx, entry.ID)
			slog.Debug("a spent budget withdraws an action", "action", entry.ID, "withdrawn", err == nil)
		}
	}
}

// carryOut journals a verdict. An action that is refused leaves a notice in its place.
func (e *enforcer) carryOut(ctx context.Context, s Situation, rules Rules, v Verdict) error {
	if v.Verb != event.VerbNotice {
		// A crash may take the pane with it, but only a session that ran in one is resumable.
		entry, err := e.actions.Submit(ctx, actions.Request{Session: s.Session, Verb: v.Verb, Origin: event.OriginGuard,
			Text: v.Text, Evidence: v.Evidence(), Source: actions.FromAgentOrLog, InPlace: v.Verb != event.VerbResume, DropFlags: rules.DropFlags})
		if err == nil && v.Verb == event.VerbInterrupt {
			// Every moment may cost a model call, so its first step is taken here.
			oneStep, cancel := context.WithCancel(ctx)
			cancel()
			_, err = e.actions.Wait(oneStep, entry.ID, nil)
		}
		refusal, refused := errors.AsType[*actions.Impossible](err)
		if !refused {
			return err
		}
		if tell, err := e.refusalIsNews(ctx, s, rules, v); !tell {
			return err
		}
		v.Text = fmt.Sprintf("%s, but reins could not %s the agent: %s", v.Finding, v.Verb, refusal)
	}
	_, err := e.actions.Notice(ctx, s.Session, event.OriginGuard, v.Text, v.Evidence())
	return err
}

// refusalIsNews leaves out a refusal that was just told, and one that came of a change of state.
func (e *enforcer) refusalIsNews(ctx context.Context, s Situation, rules Rules, v Verdict) (bool, error) {
	told := s.firings(v.Label, s.Now.Add(-max(rules.Cooldown, time.Minute)))
	if slices.ContainsFunc(told, func(entry event.Entry) bool { return entry.Verb == event.VerbNotice }) {
		return false, nil
	}
	snapshot, err := e.actions.Observe(ctx)
	if err != nil {
		return false, err
	}
	return snapshot.Status(e.watches[s.Session].family.session()).State == s.State, nil
}

// audit says in the timeline which rules cannot work in a session, since defaults are armed without
// a check and a session may change its model or its terminal. It also enrols it for resuming.
func (e *enforcer) audit(ctx context.Context, w *watch, rules Rules, s Situation, status observe.Status) error {
	session, enrolled := w.family.session(), slices.Contains(e.resumable, s.Session)
	if ended(s.State) {
		if enrolled && !s.replacing() && (s.State == event.StateExited || !rules.Resume || s.Now.Sub(s.Active) > day) {
			return e.store.Guards.SetResumable(ctx, s.Session, false)
		}
		return nil
	}
	current := audit{rules, status.Process, session.Model, len(w.family.usage()), s.Now.Truncate(time.Minute)}
	if current == w.audited || s.replacing() || !s.State.Live() && !s.fresh(s.Active) {
		return nil
	}
	flaws, err := e.flaws(ctx, w.family, rules, status)
	if err != nil {
		return err
	}
	resumable := rules.Resume
	for _, flaw := range flaws {
		resumable = resumable && !slices.Contains(flaw.keys, KeyResume)
		v := notice(flaw.keys[0], fmt.Sprintf("%s unarmed", flaw.keys[0]), flaw.Error())
		if !slices.ContainsFunc(s.firings(v.Label, time.Time{}), func(told event.Entry) bool { return told.Evidence == v.Evidence() }) {
			if err := e.carryOut(ctx, s, rules, v); err != nil {
				return err
			}
		}
	}
	w.audited = current
	if resumable != enrolled {
		return e.store.Guards.SetResumable(ctx, s.Session, resumable)
	}
	return nil
}
