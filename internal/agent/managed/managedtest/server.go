// Package managedtest is a local stand-in for the Managed Agents API.
//
// It serves a folder of files "<id>.jsonl", each a session or a thread on the first line and then
// its events. It is awkward on purpose: pages are short, every list starts with an empty page, every
// fifth read gets a 429, and a stream is cut after three events.
package managedtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/jsontext"
)

const (
	key            = "made-up"
	pageSize       = 4
	refuseEvery    = 5
	eventsInStream = 3
)

// Server is the stand-in.
type Server struct {
	*httptest.Server
	// Requests counts all of them, Refusals the 429s, and Streams those that are open now.
	Requests, Refusals, Streams atomic.Int64
	// SendStatus, if set, is the answer to a send. With one of 500 or more it takes effect all the same.
	SendStatus atomic.Int64

	t      testing.TB
	folder string
	mu     sync.Mutex
	sent   []string
	asked  map[string]bool
}

// Start serves a folder until the test ends.
func Start(t testing.TB, folder string) *Server {
	s := &Server{t: t, folder: folder, asked: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/sessions", s.listObjects)
	mux.HandleFunc("GET /v1/sessions/{session}/threads", s.listObjects)
	mux.HandleFunc("GET /v1/sessions/{id}/events", s.listEvents)
	mux.HandleFunc("GET /v1/sessions/{session}/threads/{id}/events", s.listEvents)
	mux.HandleFunc("GET /v1/sessions/{id}/events/stream", s.stream)
	mux.HandleFunc("POST /v1/sessions/{id}/events", s.receive)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		switch {
		case r.Header.Get("x-api-key") != key:
			fail(w, http.StatusUnauthorized, "invalid x-api-key")
		case r.Header.Get("anthropic-beta") != "managed-agents-2026-04-01" || r.URL.Query().Get("beta") != "true":
			fail(w, http.StatusBadRequest, "this is a beta")
		case r.Method == http.MethodGet && s.refuses(r):
			w.Header().Set("Retry-After", "0.001")
			fail(w, http.StatusTooManyRequests, "slow down")
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// refuses never turns one address away twice in a row.
func (s *Server) refuses(r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	address := r.URL.String()
	s.asked[address] = !s.asked[address] && s.Requests.Load()%refuseEvery == 0
	if s.asked[address] {
		s.Refusals.Add(1)
	}
	return s.asked[address]
}

// Env returns an environment that enables the agent and points it at the server.
func (s *Server) Env() agent.Env {
	variables := map[string]string{"ANTHROPIC_BASE_URL": s.URL, "ANTHROPIC_API_KEY": key}
	return agent.Env{Home: s.folder, Getenv: func(name string) string { return variables[name] }, Remote: []event.Agent{"managed-agents"}}
}

// Sent returns the events that clients have sent.
func (s *Server) Sent() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sent)
}

// Append adds lines to a session's file. An event gets an id and the time, unless it has them.
func (s *Server) Append(id string, lines ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := os.OpenFile(filepath.Join(s.folder, id+".jsonl"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		s.t.Error(err)
		return
	}
	defer file.Close()
	for _, line := range lines {
		now := time.Now().UTC()
		line = withDefault(line, "id", fmt.Sprint("sevt_", now.UnixNano(), len(s.read(id))))
		if _, err := fmt.Fprintln(file, withDefault(line, "processed_at", now.Format(time.RFC3339Nano))); err != nil {
			s.t.Error(err)
		}
	}
}

func withDefault(object, name, value string) string {
	if gjson.Get(object, name).Exists() {
		return object
	}
	return fmt.Sprintf("{%q:%q,%s", name, value, object[1:])
}

// read returns the whole lines of a file, or nothing if it is gone.
func (s *Server) read(id string) (lines []string) {
	text, _ := os.ReadFile(filepath.Join(s.folder, id+".jsonl"))
	for line := range bytes.Lines(text) {
		line = bytes.Trim(line, "\ufeff\r\n")
		if json.Valid(line) {
			lines = append(lines, string(line))
		}
	}
	return lines
}

func fail(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":"api_error","message":%q}}`, message)
}

func writePage(w http.ResponseWriter, r *http.Request, items []string) {
	from, err := strconv.Atoi(r.URL.Query().Get("page"))
	from = min(from, len(items))
	to := min(from+pageSize, len(items))
	if err != nil {
		to = 0
	}
	next := "null"
	if to < len(items) {
		next = strconv.Quote(strconv.Itoa(to))
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"data":[%s],"next_page":%s}`, strings.Join(items[from:to], ",\n"), next)
}

// listObjects lists the sessions, or one session's threads, with the status that their events give.
func (s *Server) listObjects(w http.ResponseWriter, r *http.Request) {
	entries, _ := os.ReadDir(s.folder)
	var objects []string
	for _, entry := range entries {
		lines := s.read(strings.TrimSuffix(entry.Name(), ".jsonl"))
		if len(lines) == 0 || gjson.Get(lines[0], "session_id").Str != r.PathValue("session") {
			continue
		}
		status, updated := "idle", ""
		for _, line := range lines {
			updated = cmp.Or(gjson.Get(line, "processed_at").Str, updated)
			if now, found := strings.CutPrefix(gjson.Get(line, "type").Str, "session.status_"); found {
				status = now
			}
		}
		objects = append(objects, withDefault(withDefault(lines[0], "status", status), "updated_at", updated))
	}
	writePage(w, r, objects)
}

func (s *Server) listEvents(w http.ResponseWriter, r *http.Request) {
	lines := s.read(r.PathValue("id"))
	if len(lines) == 0 {
		fail(w, http.StatusNotFound, "no such session")
		return
	}
	since, _ := time.Parse(time.RFC3339Nano, r.URL.Query().Get("created_at[gte]"))
	events := slices.DeleteFunc(lines[1:], func(line string) bool {
		return jsontext.Time(gjson.Get(line, "processed_at")).Before(since)
	})
	if r.URL.Query().Get("order") == "desc" {
		slices.Reverse(events)
	}
	writePage(w, r, events)
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	next := len(s.read(id))
	if next == 0 {
		fail(w, http.StatusNotFound, "no such session")
		return
	}
	s.Streams.Add(1)
	defer s.Streams.Add(-1)
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, "event: ping\ndata: {}\n\n")
	for last := next + eventsInStream; r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
		lines := s.read(id)
		if len(lines) == 0 {
			fmt.Fprintf(w, "event: session.deleted\ndata: {\"type\":\"session.deleted\",\"id\":\"sevt_deleted\",\"processed_at\":%q}\n\n",
				time.Now().UTC().Format(time.RFC3339Nano))
			return
		}
		for ; next < min(len(lines), last); next++ {
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", gjson.Get(lines[next], "type").Str, lines[next])
		}
		if next == last {
			fmt.Fprint(w, "event: agent.message\ndata: {\"type\":\"agent.mess")
		}
		_ = http.NewResponseController(w).Flush()
		if next == last {
			panic(http.ErrAbortHandler)
		}
	}
}

// receive logs what is sent, and then the change of status that the service would make.
func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	for _, e := range gjson.GetBytes(body, "events").Array() {
		s.mu.Lock()
		s.sent = append(s.sent, e.Raw)
		s.mu.Unlock()
		if status := s.SendStatus.Load(); status != 0 && status < http.StatusInternalServerError {
			continue
		}
		status := `{"type":"session.status_running"}`
		if e.Get("type").Str == "user.interrupt" {
			status = `{"type":"session.status_idle","stop_reason":{"type":"end_turn"}}`
		}
		s.Append(r.PathValue("id"), e.Raw, status)
	}
	if status := s.SendStatus.Load(); status != 0 {
		w.Header().Set("Retry-After", "0.001")
		fail(w, int(status), "try again")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"data":[]}`)
}
