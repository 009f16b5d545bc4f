package guard

import (
	"fmt"
	"time"

	"reins/internal/event"
	"reins/internal/human"
)

func (r Rules) judgeRotation(s Situation) []Verdict {
	threshold := r.RotateAt * float64(s.Window.Tokens)
	justEnded := s.State == event.StateIdle && s.fresh(s.Active)
	if threshold == 0 || s.Window.Guessed || float64(s.Context) < threshold || !s.working() && !justEnded {
		return nil
	}
	v := notice(KeyRotateAt, "rotate-at "+human.ShortID(s.Session.ID), fmt.Sprintf("the context is %s full, at %s of %s tokens",
		s.Window.Percent(s.Context), human.Count(s.Context), human.Count(s.Window.Tokens)))
	recent := 0
	for _, e := range s.Journal {
		if e.Verb == event.VerbReset && e.Origin == event.OriginGuard && s.Now.Sub(e.CreatedAt) < r.Cooldown {
			recent++
		}
	}
	if float64(s.FirstContext) >= threshold || r.Cap > 0 && recent >= r.Cap {
		return s.once(s.Armed, notice(v.Rule, v.Label+" too low", v.Finding+", so soon after a reset that another would not help; raise --rotate-at"))
	}
	return r.afterCooldown(s, s.Active, v.respond(Reset, ""))
}

// backOff is the wait before a try that follows so many others.
func backOff(first time.Duration, tries int) time.Duration { return first << min(tries, 7) }

func (r Rules) judgeCrash(s Situation) []Verdict {
	if !r.Resume || !s.Resumable || s.State != event.StateCrashed {
		return nil
	}
	v := Verdict{Rule: KeyResume, Verb: event.VerbResume, Label: string(KeyResume), Finding: "the process has crashed"}
	if s.Turn.Unfinished() {
		v.Text = "Your process crashed and was started again. Check what your last step left behind, and carry on with the task."
	}
	earlier := s.firings(v.Label, s.capFrom())
	if s.Now.Sub(s.Since) < backOff(2*time.Second, 2*len(earlier)) {
		return nil
	}
	if n := len(earlier); n > 0 && s.Now.Sub(earlier[n-1].UpdatedAt) < backOff(2*time.Second, 2*n) {
		return nil
	}
	return r.capped(s, len(earlier), v)
}

func (r Rules) judgeLimit(s Situation) []Verdict {
	const (
		// grace lets an agent that carries on by itself do so.
		grace = time.Minute
		// firstTry is the wait for a limit whose end is not known.
		firstTry = 5 * time.Minute
	)
	if !r.Continue || s.State != event.StateLimited {
		return nil
	}
	v := Verdict{Rule: KeyContinue, Verb: event.VerbSteer, Label: string(KeyContinue), Finding: "the limit may have lifted",
		Text: "The usage limit should have lifted. Carry on with the task where you left off."}
	if !s.LimitResets.IsZero() {
		v.Label += " " + s.LimitResets.UTC().Format(time.RFC3339)
		v.Finding = "the limit lifted at " + s.LimitResets.In(s.Now.Location()).Format("15:04")
	}
	earlier := s.firings(v.Label, s.capFrom())
	due := s.Active.Add(backOff(firstTry, len(earlier)))
	if n := len(earlier); n > 0 {
		due = latest(due, earlier[n-1].UpdatedAt.Add(backOff(firstTry, n)))
		if earlier[n-1].Status.Open() {
			return nil
		}
	} else if !s.LimitResets.IsZero() {
		due = latest(s.LimitResets, s.Active).Add(grace)
	}
	if s.Now.Before(due) || due.Before(s.Armed.Add(-time.Hour)) {
		return nil
	}
	return r.capped(s, len(earlier), v)
}
