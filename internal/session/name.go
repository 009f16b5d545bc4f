package session

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reins/internal/event"
	"reins/internal/safetext"
)

// Here is the name of the session in the working directory, or of the caller's own.
const Here = "."

// Ambiguous is the error for a name that fits several sessions.
type Ambiguous struct {
	Name       string
	Candidates []event.Session
}

func (e *Ambiguous) Error() string {
	const mostShown = 10
	var text strings.Builder
	fmt.Fprintf(&text, "%q fits %d sessions; name one of them:", e.Name, len(e.Candidates))
	for _, s := range e.Candidates[:min(len(e.Candidates), mostShown)] {
		fmt.Fprintf(&text, "\n  %s  %s  %.60s", s.Key.ID, s.Key.Agent, safetext.Line(s.Title))
		if !s.StartedAt.IsZero() {
			fmt.Fprintf(&text, "  (began %s)", s.StartedAt.Local().Format(time.DateTime))
		}
	}
	return text.String()
}

// FullName is the name that fits only this session.
func FullName(key event.SessionKey) string { return string(key.Agent) + ":" + key.ID }

// Named returns the sessions that a name fits, in their order. The name is an id or the start of
// one, either of which may follow "AGENT:". A whole id rules out those that only start with it.
func Named(name string, sessions []event.Session) []event.Session {
	return fit(readings(name), sessions)
}

func fit(readings []event.SessionKey, sessions []event.Session) []event.Session {
	for _, reading := range readings {
		fitting := slices.DeleteFunc(slices.Clone(sessions), func(s event.Session) bool {
			return reading.Agent != "" && s.Key.Agent != reading.Agent || !strings.HasPrefix(s.Key.ID, reading.ID)
		})
		if len(fitting) > 0 {
			return preferring(fitting, func(s event.Session) bool { return s.Key.ID == reading.ID })
		}
	}
	return nil
}

// readings returns what a name may stand for, the likelier first. An id can itself hold a colon.
func readings(name string) []event.SessionKey {
	all := []event.SessionKey{{ID: name}}
	if agent, id, found := strings.Cut(name, ":"); found {
		all = append(all, event.SessionKey{Agent: event.Agent(agent), ID: id})
	}
	return all
}

// preferring returns the sessions that pass, or all if none does.
func preferring(sessions []event.Session, passes func(event.Session) bool) []event.Session {
	if !slices.ContainsFunc(sessions, passes) {
		return sessions
	}
	return slices.DeleteFunc(sessions, func(s event.Session) bool { return !passes(s) })
}
