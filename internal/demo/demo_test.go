package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reins/actions"
	"reins/internal/agent"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/insight"
	"reins/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type world struct {
	*testing.T
	*app.App
}

// titled returns the newest session with a title, and its state.
func (w world) titled(title string) (event.Session, event.State) {
	w.Helper()
	for _, session := range must(w.Store.Sessions.List(w.Context(), store.SessionFilter{})) {
		if session.Title == title {
			return session, must(w.Actions.Observe(w.Context())).Status(session).State
		}
	}
	w.Fatalf("no session is called %q", title)
	return event.Session{}, ""
}

// do carries an action out, and returns it with the event that proved it.
func (w world) do(title string, request actions.Request) (entry event.Entry, proof store.Event) {
	w.Helper()
	session, _ := w.titled(title)
	request.Session = session.Key
	ctx, cancel := context.WithTimeout(w.Context(), 2*time.Minute)
	defer cancel()
	entry = must(w.Actions.Wait(ctx, must(w.Actions.Submit(ctx, request)).ID, nil))
	if entry.Status != event.StatusDelivered {
		w.Fatalf("%s is %s: %s", entry.Verb, entry.Status, entry.Reason)
	}
	if entry.ProofSeq > 0 {
		proof = must(w.Store.Events.Get(ctx, session.Key, entry.ProofSeq))
	}
	return entry, proof
}

func (w world) await(title string, want event.State) {
	w.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if _, state := w.titled(title); state == want {
			return
		} else if time.Now().After(deadline) {
			w.Fatalf("%s is %s, want %s", title, state, want)
		}
	}
}

// One demo serves every part, since indexing its history is slow under the race detector.
func TestDemo(t *testing.T) {
	scratch, operatorHome := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	t.Setenv("PATH", "") // no tmux, no Node
	d := must(Start(t.Context(), app.Options{Archive: filepath.Join(operatorHome, "named.db"),
		Env: agent.Env{Home: operatorHome, Getenv: func(name string) string { return filepath.Join(operatorHome, name) }}}, false))
	for _, part := range []struct {
		name string
		run  func(world)
	}{{"states", testStates}, {"history", testHistory}, {"steer and interrupt", testSteer}, {"deny", testDeny},
		{"reset", testReset}, {"restart after a crash", testRestart}} {
		t.Run(part.name, func(t *testing.T) { part.run(world{t, d.App}) })
	}
	if err := d.Close(); err != nil {
		t.Fatal(err)
	}
	if left := slices.Concat(must(os.ReadDir(scratch)), must(os.ReadDir(operatorHome))); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}

func testStates(w world) {
	for title, want := range map[string]event.State{billingTitle: event.StateWorking, "slow-orders-query": event.StateBlocked,
		"翻译用户手册 📚": event.StateIdle, "ranking-experiments": event.StateLimited, "upgrade-gradle": event.StateCrashed, "dark-mode": event.StateExited} {
		if session, got := w.titled(title); got != want || session.UpdatedAt.After(time.Now()) {
			w.Errorf("%s is %s as of %s, want %s", title, got, session.UpdatedAt, want)
		}
	}
}

func testHistory(w world) {
	session := must(w.Resolve(w.Context(), "."))
	chain := must(w.Relatives.Chain(w.Context(), session.Key))
	reader := w.Insights
	var sections []string
	for _, section := range must(reader.Digest(w.Context(), chain, insight.Since{})).Sections() {
		sections = append(sections, section.Title)
	}
	want := []string{"Verdict", "Last reply", "Prompts", "Actions", "Notes", "Commits", "Test runs", "Files changed", "Errors", "Limits", "Compactions"}
	if diff := cmp.Diff(want, sections); diff != "" || len(chain) != 2 {
		w.Errorf("a chain of %d sessions shows (-want +got):\n%s", len(chain), diff)
	}
	if since := must(reader.Unseen(w.Context(), chain)); since.Session != session.Key.ID || since.Seq >= session.LastSeq {
		w.Errorf("the operator left at %+v", since)
	}
	var latest time.Time
	for _, e := range must(w.Store.Events.List(w.Context(), session.Key, store.EventFilter{})) {
		if e.Time.Before(latest) {
			w.Errorf("event %d is older than the one before it", e.Seq)
		}
		latest = e.Time
	}
	if memories := must(reader.Memories(w.Context(), chain)); len(memories) != 7 {
		w.Errorf("%d memory writes, want 7", len(memories))
	}
}

func testSteer(w world) {
	_, proof := w.do(billingTitle, actions.Request{Verb: event.VerbSteer, Text: "Leave the coupons alone"})
	if proof.Kind != event.KindPrompt || !strings.HasPrefix(proof.Summary, "Leave the coupons alone") {
		w.Errorf("the steer was proved by %+v", proof)
	}
	if _, proof := w.do(billingTitle, actions.Request{Verb: event.VerbInterrupt}); proof.Kind != event.KindInterrupt {
		w.Errorf("the interrupt was proved by %+v", proof)
	}
	w.await(billingTitle, event.StateIdle)
	w.do(billingTitle, actions.Request{Verb: event.VerbSteer, Text: "Go on"})
	w.await(billingTitle, event.StateWorking)
}

func testDeny(w world) {
	const title = "slow-orders-query"
	if entry, proof := w.do(title, actions.Request{Verb: event.VerbDeny}); proof.Tag != event.TagDenied || !strings.Contains(entry.Text, "psql staging") {
		w.Errorf("denying %q was proved by %+v", entry.Text, proof)
	}
	session, _ := w.titled(title)
	_, err := w.Actions.Submit(w.Context(), actions.Request{Session: session.Key, Verb: event.VerbApprove})
	if _, refused := errors.AsType[*actions.Impossible](err); !refused {
		w.Errorf("approving a request that was denied gives %v", err)
	}
}

func testReset(w world) {
	before, _ := w.titled(billingTitle)
	entry, _ := w.do(billingTitle, actions.Request{Verb: event.VerbReset})
	handoff := string(must(os.ReadFile(entry.Handoff)))
	if !strings.HasPrefix(entry.Handoff, w.Env.Home) || !strings.Contains(handoff, "# Handoff: "+billingTitle) || !strings.Contains(handoff, "Leave the coupons alone") {
		w.Errorf("%s holds:\n%s", entry.Handoff, handoff)
	}
	after, state := w.titled(billingTitle)
	if after.Key.ID != entry.Successor || after.Parent != before.Key.ID || after.Relation != event.RelationReset || !state.Live() {
		w.Errorf("the successor is %s: %+v", state, after)
	}
}

func testRestart(w world) {
	entry, _ := w.do("upgrade-gradle", actions.Request{Verb: event.VerbRestart, Text: "Upgrade Gradle, without jcenter"})
	first := must(w.Store.Events.Get(w.Context(), event.SessionKey{Agent: entry.Session.Agent, ID: entry.Successor}, 1))
	if !strings.HasPrefix(first.Summary, "Upgrade Gradle, without jcenter") {
		w.Errorf("the successor begins with %q", first.Summary)
	}
}

func TestApprovedCallRunsAndIsLoggedAsApproved(t *testing.T) {
	s, now := &stage{home: t.TempDir()}, time.Now()
	s.inventOthers(now)
	blocked := s.actors[0]
	if err := blocked.answer("an earlier request", agent.Answer{Approve: true}, now); err == nil {
		t.Error("an answer to another request was taken")
	}
	if err := blocked.answer(blocked.call, agent.Answer{Approve: true}, now); err != nil {
		t.Fatal(err)
	}
	for i := range 3 {
		blocked.advance(now.Add(time.Duration(i+1) * time.Minute))
	}
	if text := string(blocked.log.unwritten); blocked.state != event.StateIdle || !strings.Contains(text, "user_temporary") || !strings.Contains(text, "2 ms") {
		t.Errorf("it is %s, with the log:\n%s", blocked.state, text)
	}
}

func TestASteerCannotMakeTheAgentWriteElsewhere(t *testing.T) {
	a := &actor{log: &log{cwd: "/scratch/my shop"}}
	for prompt, want := range map[string]string{
		"Write a handoff file at /scratch/my shop/.reins/h.md for a successor": "/scratch/my shop/.reins/h.md",
		"Write a handoff file at /scratch/my shop/.reins/../../../h.md":        "",
		"Write a handoff file at /home/dev/notes.md":                           "",
	} {
		if got := a.handoffIn(prompt); got != want {
			t.Errorf("%q names %q, want %q", prompt, got, want)
		}
	}
}
