package managed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"reins/internal/agent"
	"reins/internal/agent/managed/managedtest"
	"reins/internal/event"
	"reins/store"
	"reins/tail"
)

const sessionID = "sesn_1"

// rig is an archive that reads a stand-in for the service, which has one session.
type rig struct {
	t       *testing.T
	folder  string
	server  *managedtest.Server
	agent   agent.Agent
	archive *store.Store
	tailer  *tail.Tailer
	key     event.SessionKey
}

func newRig(t *testing.T, adjust func(*agent.Env)) *rig {
	r := &rig{t: t, folder: t.TempDir(), key: event.SessionKey{Agent: Name, ID: sessionID}}
	r.server = managedtest.Start(t, r.folder)
	r.server.Append(sessionID, `{"id":"`+sessionID+`"}`, say("user.message", "Begin"))
	env := r.server.Env()
	if adjust != nil {
		adjust(&env)
	}
	r.agent = New(env)
	// Only a stream can bring news, since the sessions are not listed again.
	r.source().pace = pace{poll: time.Hour, gather: time.Millisecond, shortest: time.Millisecond, longest: 20 * time.Millisecond}
	var err error
	r.archive, err = store.Open(t.Context(), filepath.Join(t.TempDir(), "reins.db"), store.Formats{Name: r.agent.Format})
	must(t, err)
	t.Cleanup(func() { must(t, r.archive.Close()) })
	r.tailer = tail.New(r.archive, []agent.Agent{r.agent})
	return r
}

func (r *rig) source() *source { return r.agent.Sources[0].(*source) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func say(kind, text string) string {
	return fmt.Sprintf(`{"type":%q,"content":[{"type":"text","text":%q}]}`, kind, text)
}

func (r *rig) watch() {
	ctx, stop := context.WithCancel(r.t.Context())
	var watching sync.WaitGroup
	watching.Go(func() { r.tailer.Watch(ctx, nil) })
	r.t.Cleanup(func() {
		stop()
		watching.Wait()
	})
}

func (r *rig) catchUp() []tail.Failure {
	report, err := r.tailer.CatchUp(r.t.Context(), nil)
	must(r.t, err)
	return report.Failures
}

func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("still waiting for %s; the archive has %q", what, r.texts())
		}
	}
}

func (r *rig) texts() (texts []string) {
	events, err := r.archive.Events.List(r.t.Context(), r.key, store.EventFilter{})
	if !errors.Is(err, store.ErrNotFound) {
		must(r.t, err)
	}
	for _, e := range events {
		texts = append(texts, e.Summary)
	}
	return texts
}

func (r *rig) archivedBytes() int64 {
	stream, _, err := r.archive.Ingest.LastStream(r.t.Context(), r.server.URL, sessionID)
	must(r.t, err)
	return stream.Size
}

func TestFollowingSurvivesDroppedStreamsEmptyPagesAndRefusals(t *testing.T) {
	r := newRig(t, nil)
	r.watch()
	r.await("a stream", func() bool { return r.server.Streams.Load() == 1 })
	want := []string{"Begin"}
	for n := range 40 {
		want = append(want, fmt.Sprint("reply ", n))
		r.server.Append(sessionID, say("agent.message", want[n+1]))
		if n%5 == 4 {
			r.await("every event in order", func() bool { return slices.Equal(r.texts(), want) })
		}
	}
	if r.server.Refusals.Load() == 0 {
		t.Error("no request was refused")
	}
}

func TestADeletedSessionEndsAndStays(t *testing.T) {
	r := newRig(t, nil)
	r.watch()
	r.await("a stream", func() bool { return r.server.Streams.Load() == 1 })
	must(t, os.Remove(filepath.Join(r.folder, sessionID+".jsonl")))
	r.await("the end", func() bool {
		session, err := r.archive.Sessions.Get(t.Context(), r.key)
		return err == nil && session.Turn == event.TurnEnded && session.Prompts == 1
	})
}

func TestANewSessionIsFound(t *testing.T) {
	r := newRig(t, nil)
	r.source().pace.poll = 20 * time.Millisecond
	r.watch()
	r.await("a stream", func() bool { return r.server.Streams.Load() == 1 })
	r.key.ID = "sesn_2"
	r.server.Append(r.key.ID, `{"id":"sesn_2"}`, say("user.message", "Later"))
	r.await("the new session", func() bool { return slices.Equal(r.texts(), []string{"Later"}) })
}

func TestEventsOfOneInstantAreArchivedOnce(t *testing.T) {
	r := newRig(t, nil)
	sameInstant := func(id string) string {
		return `{"id":"` + id + `","type":"session.status_running","processed_at":"2100-01-01T00:00:00.5Z"}`
	}
	r.server.Append(sessionID, sameInstant("a"))
	r.catchUp()
	before := r.archivedBytes()
	r.server.Append(sessionID, sameInstant("b"))
	r.catchUp()
	r.catchUp()
	if added, want := r.archivedBytes()-before, int64(len(sameInstant("b"))+1); added != want {
		t.Errorf("%d bytes were added, want %d", added, want)
	}
}

func TestNothingIsAskedUnlessEnabledAndGivenAKey(t *testing.T) {
	withKey := func(key string) func(*agent.Env) {
		return func(env *agent.Env) {
			variables := map[string]string{"ANTHROPIC_BASE_URL": env.Getenv("ANTHROPIC_BASE_URL"), "ANTHROPIC_API_KEY": key}
			env.Getenv = func(name string) string { return variables[name] }
		}
	}
	for name, c := range map[string]struct {
		adjust   func(*agent.Env)
		requests int64
		failure  string
	}{
		"not enabled": {func(env *agent.Env) { env.Remote = nil }, 0, "[]"},
		"no key":      {withKey(""), 0, "ANTHROPIC_API_KEY"},
		"wrong key":   {withKey("wrong"), 1, "invalid x-api-key"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.adjust)
			if failures := fmt.Sprint(r.catchUp()); !strings.Contains(failures, c.failure) || r.server.Requests.Load() != c.requests {
				t.Errorf("%d requests, want %d; failures %s, want %s", r.server.Requests.Load(), c.requests, failures, c.failure)
			}
		})
	}
}

func TestBackOffGrowsToItsLimitAndHonoursRetryAfter(t *testing.T) {
	for failures, longest := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, 1000: 2 * time.Minute} {
		if wait := usualPace().backOff(failures, nil); wait < longest/2 || wait > longest {
			t.Errorf("after %d failures: %v, want %v to %v", failures, wait, longest/2, longest)
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "300")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	_, refusal := (&api{origin: server.URL, header: http.Header{}, hasKey: true}).call(t.Context(), http.MethodGet, sessionsPath, nil, nil)
	if wait := usualPace().backOff(0, refusal); wait != 5*time.Minute {
		t.Errorf("waits %v, want 5m", wait)
	}
}

func TestPollingLetsTheServiceRest(t *testing.T) {
	r := newRig(t, nil)
	r.catchUp()
	before, began := r.server.Requests.Load(), time.Now()
	for range 50 {
		_, err := r.tailer.Poll(t.Context())
		must(t, err)
	}
	const mostInARead = 4
	if asked := r.server.Requests.Load() - before; asked > mostInARead*int64(1+time.Since(began)/time.Second) {
		t.Errorf("%d requests in %v", asked, time.Since(began))
	}
}

func TestAThreadIsReadOnFromItsLastPage(t *testing.T) {
	r := newRig(t, nil)
	r.key.ID = "sthr_1"
	r.server.Append("sesn_2", `{"id":"sesn_2","agent":{"multiagent":{}}}`, `{"type":"session.status_running"}`)
	r.server.Append(r.key.ID, `{"id":"sthr_1","session_id":"sesn_2","parent_thread_id":"sthr_0"}`)
	var want []string
	requestsAfter := func(replies int) int64 {
		for range replies {
			want = append(want, fmt.Sprint("reply ", len(want)))
			r.server.Append(r.key.ID, say("agent.message", want[len(want)-1]))
		}
		before := r.server.Requests.Load() - r.server.Refusals.Load()
		if failures := r.catchUp(); len(failures) > 0 || !slices.Equal(r.texts(), want) {
			t.Fatalf("got %q, %v", r.texts(), failures)
		}
		return r.server.Requests.Load() - r.server.Refusals.Load() - before
	}
	if first, next := requestsAfter(60), requestsAfter(1); next > first/2 {
		t.Errorf("one more event took %d requests, and the first 60 took %d", next, first)
	}
}

func TestAModelWithNoPriceCostsWhatTheServiceStates(t *testing.T) {
	r := newRig(t, nil)
	r.server.Append(sessionID, `{"type":"session.updated","agent":{"model":{"id":"unpriced"}}}`,
		`{"type":"span.model_request_end","model_usage":{"input_tokens":1000,"output_tokens":100}}`,
		`{"type":"session.usage","usage":{"input_tokens":1000,"output_tokens":100,"list_cost":{"amount":"125","currency":"USD"}}}`)
	r.catchUp()
	session, err := r.archive.Sessions.Get(t.Context(), r.key)
	must(t, err)
	if got := session.Usage.Total(); got.LoggedNanoUSD != event.NanoUSD(1.25) || got.Tokens.Total() != 1100 {
		t.Errorf("got %+v", got)
	}
}
