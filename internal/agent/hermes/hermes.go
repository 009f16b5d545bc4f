// Package hermes reads the state database of Hermes Agent.
package hermes

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/agent/sqlrows"
	"reins/internal/event"
)

// Name is the agent's name.
const Name event.Agent = "hermes"

const databaseName = "state.db"

// New returns the Hermes agent.
func New(env agent.Env) agent.Agent {
	return agent.Agent{Name: Name, Title: "Hermes", Sources: []agent.Source{source{env}}, Format: decode.Format(2, decode.Zero[decoder], parse)}
}

type source struct{ env agent.Env }

// Roots names files, because the folder also holds the program, its skills and its caches.
func (s source) Roots() []string {
	home := s.env.Folder("HERMES_HOME", ".hermes")
	roots := []string{filepath.Join(home, databaseName)}
	profiles, _ := os.ReadDir(filepath.Join(home, "profiles")) // most installations have none
	for _, profile := range profiles {
		if !profile.Type().IsRegular() {
			roots = append(roots, filepath.Join(home, "profiles", profile.Name(), databaseName))
		}
	}
	return roots
}

func (source) Matches(path string) bool { return filepath.Base(path) == databaseName }

func (source) Recognises(path string, head []byte) bool { return sqlrows.Recognises(path, head, fits) }

func fits(schema sqlrows.Schema) bool {
	return schema["sessions"].Has("id", "source", "started_at") &&
		schema["messages"].Has("id", "session_id", "role", "content", "timestamp")
}

func (source) Read(ctx context.Context, path string, feed agent.Feed) error {
	return sqlrows.Read(ctx, path, func(db *sqlrows.DB, schema sqlrows.Schema) error {
		if !fits(schema) {
			return errors.New("it lacks the sessions and messages tables of Hermes")
		}
		watches := []sqlrows.Watch{
			{Table: "messages", Session: "session_id", Columns: "t.session_id, t.timestamp"},
			{Table: "sessions", Session: "id", Updated: true, Columns: schema["sessions"].Select("t",
				append(sessionColumns(), "message_count", "rewind_count", "transcript_revision")...)},
		}
		if usage := schema[usageTable]; usage.Has("session_id", "model") {
			watches = append(watches, sqlrows.Watch{Table: usageTable, Session: "session_id", Updated: true,
				Columns: usage.Select("t", usageColumns()...)})
		}
		return sqlrows.EachSession(ctx, db, schema, feed, Name, watches, func(session sqlrows.Session[cursor]) error {
			return (&reader{session}).read(ctx)
		})
	})
}

type cursor struct {
	// Last is the newest message that was read.
	Last place `json:"last"`
	// Prompt is the newest message of the user, whose text Hermes may yet expand.
	Prompt promptPlace `json:"prompt"`
	// Window lists the messages that the model still sees, so that their removal is noticed.
	Window []member `json:"window,omitempty"`
	// Expanded maps the key that an expanded prompt would have to the one that it was given.
	Expanded map[string]string `json:"expanded,omitempty"`
	// Summarised says that a summary has come since the window was last checked.
	Summarised bool `json:"summarised,omitempty"`
	// Session and Usage are digests of the last lines of their kind.
	Session string `json:"session,omitempty"`
	Usage   string `json:"usage,omitempty"`
}

// reader brings one session up to date.
type reader struct{ sqlrows.Session[cursor] }

func (r *reader) read(ctx context.Context) error {
	session, err := r.session(ctx)
	if err != nil {
		return err
	}
	if r.Out.At.Session == "" {
		// The messages need to know when the session began, but its end must follow them.
		r.Out.AddIfChanged(sessionLine(session.With("ended_at", nil).With("end_reason", nil)), &r.Out.At.Session)
	}
	if err := r.readMessages(ctx); err != nil {
		return err
	}
	r.Out.AddIfChanged(sessionLine(session), &r.Out.At.Session)
	usage, err := r.usage(ctx, session)
	if err != nil {
		return err
	}
	r.Out.AddIfChanged(usage, &r.Out.At.Usage)
	return r.Out.Flush(ctx)
}
