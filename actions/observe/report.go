package observe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/store"
)

// Report is what a machine tells the others of its processes. It names no process and no pane.
type Report struct {
	AcceptsActions bool `json:"accepts_actions"`
	// Sees lists the agents whose processes it could look for. Their other sessions have exited.
	Sees     []event.Agent `json:"sees"`
	Sessions []Reported    `json:"sessions"`
}

// Reported is a session that runs, or has crashed.
type Reported struct {
	Agent         event.Agent `json:"agent"`
	ID            string      `json:"id"`
	Cwd           string      `json:"cwd,omitempty"`
	State         event.State `json:"state"`
	SinceMillis   int64       `json:"since_ms"`
	Why           string      `json:"why"`
	Ask           wholeAsk    `json:"ask,omitzero"`
	Pending       bool        `json:"pending,omitempty"`
	Background    bool        `json:"background,omitempty"`
	UnknownScreen bool        `json:"unknown_screen,omitempty"`
}

// wholeAsk is an agent.Ask with all of its fields in JSON.
type wholeAsk struct {
	ID            string        `json:"id"`
	Kind          agent.AskKind `json:"kind"`
	Tool          string        `json:"tool,omitempty"`
	Text          string        `json:"text,omitempty"`
	QuestionsJSON string        `json:"questions,omitempty"`
	Options       string        `json:"options,omitempty"`
	Always        string        `json:"always,omitempty"`
}

func (r Reported) key() event.SessionKey { return event.SessionKey{Agent: r.Agent, ID: r.ID} }

// Report describes a snapshot's own sessions. Excluded and forgotten ones are not in it.
func (o *Observer) Report(ctx context.Context, now *Snapshot) (Report, error) {
	const mayHaveCrashed = 200
	var report Report
	for name, err := range now.searched {
		if err == nil {
			report.Sees = append(report.Sees, name)
		}
	}
	slices.Sort(report.Sees)
	sessions, err := o.store.Sessions.List(ctx, store.SessionFilter{Own: true, Limit: mayHaveCrashed})
	if err != nil {
		return report, err
	}
	sessions = slices.DeleteFunc(sessions, func(s event.Session) bool { return now.Status(s).State != event.StateCrashed || now.HostOf(s) != "" })
	for _, key := range now.Running() {
		session, err := o.store.Sessions.GetOrBlank(ctx, key)
		if err != nil {
			return report, err
		}
		sessions = append(sessions, session)
	}
	for _, session := range sessions {
		withheld, err := o.store.Privacy.Withheld(ctx, session.Key)
		if err != nil {
			return report, err
		}
		if withheld || o.store.Privacy.Excludes(session.Cwd) {
			continue
		}
		status := now.Status(session)
		report.Sessions = append(report.Sessions, Reported{Agent: session.Key.Agent, ID: session.Key.ID, Cwd: cmp.Or(session.Cwd, now.seen[session.Key].Cwd),
			State: status.State, SinceMillis: status.Since.UnixMilli(), Why: status.Why, Ask: wholeAsk(status.Ask),
			Pending: status.Pending, Background: status.Background, UnknownScreen: status.UnknownScreen})
	}
	return report, nil
}

// Encode returns the report as JSON. To keep within a size it cuts the longest requests short, and says so in them.
func (r Report) Encode(size int) ([]byte, error) {
	r.Sessions = slices.Clone(r.Sessions)
	for longest := size; longest > 100; longest /= 2 {
		for i := range r.Sessions {
			ask := &r.Sessions[i].Ask
			if len(ask.Text) > longest {
				ask.Text = strings.ToValidUTF8(ask.Text[:longest], "") + cutShort
			}
			if len(ask.QuestionsJSON) > longest {
				ask.QuestionsJSON = ""
			}
		}
		if data, err := json.Marshal(r); err != nil || len(data) <= size {
			return data, err
		}
	}
	return nil, errors.New("too many sessions run for their states to fit in a message")
}

// Shifted returns the report with its times by a clock that is so far ahead.
func (r Report) Shifted(ahead time.Duration) Report {
	r.Sessions = slices.Clone(r.Sessions)
	for i := range r.Sessions {
		r.Sessions[i].SinceMillis += ahead.Milliseconds()
	}
	return r
}

// Validate refuses a report that no reins would make.
func (r Report) Validate() error {
	for _, s := range r.Sessions {
		if s.Agent == "" || s.ID == "" || !s.State.Live() && s.State != event.StateCrashed && s.State != event.StateUnknown {
			return errors.New("a session lacks its name or its state")
		}
	}
	return nil
}

// Save keeps another machine's report in the archive, where every observer finds it.
func (r Report) Save(ctx context.Context, live store.Live, from store.Machine) error {
	var sessions []store.LiveSession
	for _, s := range r.Sessions {
		state, err := json.Marshal(s)
		if err != nil {
			return err
		}
		sessions = append(sessions, store.LiveSession{Session: s.key(), State: state})
	}
	from.AcceptsActions, from.Sees = r.AcceptsActions, r.Sees
	return live.Save(ctx, from, sessions)
}
