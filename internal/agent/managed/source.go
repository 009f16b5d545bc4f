package managed

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/agent/sqlrows"
	"reins/internal/event"
	"reins/internal/jsontext"
)

// source reads the service. Its api is nil unless the config enables it.
type source struct {
	api  *api
	pace pace
}

func (*source) Roots() []string { return nil }

func (*source) Matches(string) bool { return false }

func (*source) Recognises(string, []byte) bool { return false }

func (s *source) Origin() string {
	if s.api == nil {
		return ""
	}
	return s.api.origin
}

func (s *source) Read(ctx context.Context, _ string, feed agent.Feed) error {
	_, err := s.catchUp(ctx, feed)
	return err
}

// catchUp lists the sessions, reads those that may have changed, and returns them all.
func (s *source) catchUp(ctx context.Context, feed agent.Feed) (sessions []gjson.Result, err error) {
	err = s.api.list(ctx, sessionsPath, url.Values{"include_archived": {"true"}}, func(page []gjson.Result) error {
		for _, session := range page {
			if err := s.readSession(ctx, feed, session, nil); err != nil && status(err) != http.StatusNotFound {
				return err
			}
		}
		sessions = append(sessions, page...)
		return nil
	})
	return sessions, err
}

type cursor struct {
	// Since is when the last listed event was processed. Seen holds the events archived from then on.
	Since time.Time            `json:"since,omitzero"`
	Seen  map[string]time.Time `json:"seen,omitempty"`
	// Page is the token of the last page of a thread, whose events cannot be asked for by time.
	Page string `json:"page,omitempty"`
	// Header is a digest of the last line about the session itself.
	Header string `json:"header,omitempty"`
	// Settled is a digest of the session as it was listed when its events were last read.
	Settled string `json:"settled,omitempty"`
}

// news is what a stream has delivered. With none, a session is read only if its listing changed.
type news struct{ events []gjson.Result }

func isActive(session gjson.Result) bool {
	return session.Get("status").Str == "running" || session.Get("status").Str == "rescheduling"
}

func (s *source) readSession(ctx context.Context, feed agent.Feed, session gjson.Result, streamed *news) error {
	path := sessionPath(session.Get("id").Str)
	return s.readLog(ctx, feed, session, streamed, func(l *log) error {
		filter := url.Values{"order": {"asc"}}
		if !l.At.Since.IsZero() {
			filter.Set("created_at[gte]", l.At.Since.Format(time.RFC3339Nano))
		}
		if err := s.api.list(ctx, path+"/events", filter, l.listed(ctx)); err != nil {
			return err
		}
		if streamed != nil || !session.Get("agent.multiagent").IsObject() {
			return nil
		}
		return s.api.list(ctx, path+"/threads", nil, func(threads []gjson.Result) error {
			return s.readThreads(ctx, feed, path, threads)
		})
	})
}

// readThreads makes a session of each subagent's thread.
func (s *source) readThreads(ctx context.Context, feed agent.Feed, path string, threads []gjson.Result) error {
	for _, thread := range threads {
		id := thread.Get("id").Str
		if thread.Get("parent_thread_id").Str == "" {
			continue // its events are the session's
		}
		err := s.readLog(ctx, feed, thread, nil, func(l *log) error {
			events := path + "/threads/" + url.PathEscape(id) + "/events"
			err := s.api.listFrom(ctx, events, nil, &l.At.Page, l.listed(ctx))
			if status(err) == http.StatusBadRequest && l.At.Page != "" { // the token has expired
				l.At.Page = ""
				err = s.api.listFrom(ctx, events, nil, &l.At.Page, l.listed(ctx))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// log is the archived events of a session or a thread.
type log struct{ *sqlrows.Writer[cursor] }

func (s *source) readLog(ctx context.Context, feed agent.Feed, object gjson.Result, streamed *news, list func(*log) error) error {
	out, err := sqlrows.Resume[cursor](ctx, feed, event.SessionKey{Agent: Name, ID: object.Get("id").Str})
	if err != nil {
		return err
	}
	listing := decode.Digest(object.Get("[updated_at,status,archived_at,title,usage]").Raw)
	if streamed == nil && listing == out.At.Settled && !isActive(object) {
		return nil
	}
	l := &log{out}
	if l.At.Header == "" {
		l.AddIfChanged(header(object).With("ended", nil), &l.At.Header)
	}
	err = list(l)
	if streamed == nil && err == nil {
		l.At.Settled = listing
		l.AddIfChanged(header(object), &l.At.Header)
	} else if streamed != nil && (err == nil || status(err) == http.StatusNotFound) {
		// The list gives the order. What it lacks still, or has lost with the session, comes after.
		for _, e := range streamed.events {
			l.add(e)
		}
		err = nil
	}
	if err != nil {
		return err
	}
	return l.Flush(ctx)
}

// header leaves out the agent's definition and the session's resources, which may hold secrets.
func header(object gjson.Result) sqlrows.Row {
	row := sqlrows.Row{}.With("type", headerType).With("created_at", object.Get("created_at").Str).
		With("title", object.Get("title").Str).With("model", modelOf(object)).With("session_id", object.Get("session_id").Str)
	if object.Get("session_id").Exists() {
		row = row.With("title", object.Get("agent.name").Str)
	}
	if region := object.Get("agent.model.inference_geo").Str; region != "" {
		row = row.With("inference_geo", region)
	}
	if hasEnded(object) {
		row = row.With("ended", true)
	}
	return row
}

func (l *log) listed(ctx context.Context) func([]gjson.Result) error {
	return func(page []gjson.Result) error {
		for _, e := range page {
			l.add(e)
			if at := jsontext.Time(e.Get("processed_at")); at.After(l.At.Since) {
				l.At.Since = at
			}
		}
		maps.DeleteFunc(l.At.Seen, func(_ string, at time.Time) bool { return at.Before(l.At.Since) })
		return l.Flush(ctx)
	}
}

// add passes over an event that still waits to be processed: it is listed again once it is.
func (l *log) add(e gjson.Result) {
	id, at := e.Get("id").Str, jsontext.Time(e.Get("processed_at"))
	if _, seen := l.At.Seen[id]; seen || at.IsZero() || at.Before(l.At.Since) {
		return
	}
	if l.At.Seen == nil {
		l.At.Seen = map[string]time.Time{}
	}
	l.At.Seen[id] = at
	l.AddJSON(e.Raw)
}

func hasEnded(object gjson.Result) bool {
	return object.Get("archived_at").Str != "" || object.Get("status").Str == "terminated"
}
