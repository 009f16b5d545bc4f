package demo

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"reins/internal/agent/claude"
	"reins/internal/event"
	"reins/store"
)

// past is what the operator did before the demo began, to be journalled once the logs are indexed.
type past struct {
	entries []event.Entry
	notes   []mark
	seen    []mark
}

// mark is a moment in a session.
type mark struct {
	session event.SessionKey
	at      time.Time
	text    string
}

func (l *log) key() event.SessionKey { return event.SessionKey{Agent: claude.Name, ID: l.id} }

// act notes an action that the log's next record proves.
func (p *past) act(l *log, entry event.Entry) {
	l.now = l.now.Add(20 * time.Second)
	entry.Session, entry.CreatedAt, entry.Origin, entry.Status, entry.Channel = l.key(), l.now, event.OriginOperator, event.StatusDelivered, channel
	entry.Reason = "the log shows it"
	p.entries = append(p.entries, entry)
}

func (p *past) steer(l *log, text string) {
	p.act(l, event.Entry{Verb: event.VerbSteer, Text: text})
	l.promptMidTurn(text)
}

func (p *past) journal(ctx context.Context, archive *store.Store) error {
	for _, entry := range p.entries {
		seq, err := seqAt(ctx, archive, entry.Session, entry.CreatedAt)
		entry.AfterSeq = seq - 1
		if entry.Verb == event.VerbSteer {
			entry.ProofSeq = seq
		}
		if err == nil {
			err = archive.Journal.Add(ctx, &entry)
		}
		if err == nil {
			err = archive.Journal.Update(ctx, &entry)
		}
		if err != nil {
			return err
		}
	}
	for _, m := range slices.Concat(p.notes, p.seen) {
		seq, err := seqAt(ctx, archive, m.session, m.at)
		if err == nil && m.text == "" {
			err = archive.Sessions.MarkSeen(ctx, m.session, seq)
		} else if err == nil {
			_, err = archive.Notes.AddDated(ctx, m.session, seq, m.text, m.at)
		}
		if err != nil {
			return err
		}
	}
	// The operator left last night, and is back.
	now := time.Now()
	return cmp.Or(archive.Sessions.MarkLooked(ctx, now.Add(-12*time.Hour)), archive.Sessions.MarkLooked(ctx, now))
}

// seqAt returns a session's first event from a time on.
func seqAt(ctx context.Context, archive *store.Store, key event.SessionKey, at time.Time) (int, error) {
	events, err := archive.Events.List(ctx, key, store.EventFilter{Since: at, Limit: 1})
	if err != nil || len(events) == 0 {
		return 0, err
	}
	return events[0].Seq, nil
}

// inventPast writes every session up to now, and casts the actors.
func (s *stage) inventPast(now time.Time) *past {
	p := &past{}
	s.inventBilling(p, now)
	s.inventOthers(now)
	return p
}

// The tasks at which the long run's story turns.
const (
	subagentTask = 1
	yenTask      = 7
	limitTask    = 17
	flakyTask    = 27
	resetTask    = 36
	seenTask     = 40
	// From briskTask on they are short, so that the last hour is full.
	briskTask = 44
	liveTask  = 46
	pushTask  = 51
)

func taskLength(task int) time.Duration {
	switch {
	case task >= briskTask:
		return 15 * time.Minute
	case task == limitTask:
		return limitLength + time.Hour
	}
	return time.Duration(48+task*23%70) * time.Minute
}

const limitLength = 3 * time.Hour

// inventBilling is the long run: nearly three days, a reset, and a successor that is still at work.
// Its tests fail more often the fuller its context is.
func (s *stage) inventBilling(p *past, now time.Time) {
	const liveFor = 2 * time.Minute
	tasks, start := billingTasks(), now.Add(-liveFor)
	for i := range liveTask {
		start = start.Add(-taskLength(i))
	}
	l := s.newLog(billingProject, start)
	l.title(billingTitle)
	l.prompt(billingGoal)
	a := &actor{title: billingTitle, state: event.StateWorking}
	for i, t := range tasks[:liveTask] {
		end := l.now.Add(taskLength(i))
		if i%len(billingChanges()) == 0 && i != 0 && i != resetTask {
			l.compact(billingSummary(i))
		}
		l = s.billingTurn(p, l, i)
		if i == resetTask {
			a.since = l.now
		}
		failures := max(l.context/34_000-1, (i+1)%3/2)
		if i >= briskTask {
			failures = i % 2
		}
		steps := append(t.steps(failures), s.billingAfterword(i+1)...)
		l.replay(end.Sub(l.now)*3/time.Duration(5*len(steps)), steps...)
		l.now = end
	}
	for i := liveTask; i < len(tasks); i++ {
		a.plan = slices.Concat(a.plan, tasks[i].steps(1-i%2), s.billingAfterword(i+1))
	}
	failure := slices.IndexFunc(a.plan, func(s step) bool { return s.fails })
	l.replay(7*time.Second, a.plan[:failure+1]...)
	p.steer(l, "Use the idempotency key from the order, never a random one.")
	l.replay(4*time.Second, a.plan[failure+1:failure+3]...)
	a.log, a.plan, a.due = l, a.plan[failure+3:], now.Add(stepPause)
	s.actors = append(s.actors, a)
}

// billingTurn logs what happens before a task besides the work, and returns the log that goes on.
func (s *stage) billingTurn(p *past, l *log, task int) *log {
	switch task {
	case subagentTask:
		s.explore(l)
	case yenTask:
		p.steer(l, "Customers in Japan pay in yen. Test every amount with JPY too.")
	case limitTask:
		l.limit(l.now.Add(limitLength))
		l.now = l.now.Add(limitLength)
		l.prompt("The limit has lifted. Carry on.")
	case flakyTask + 3:
		p.steer(l, "Those tests are not flaky. Read the failure before you run them again.")
		p.notes = append(p.notes, mark{l.key(), l.now, "It calls real failures flaky once the context is past half full."})
	case resetTask:
		return s.resetBilling(p, l)
	case seenTask:
		p.seen = append(p.seen, mark{session: l.key(), at: l.now})
	case briskTask:
		p.notes = append(p.notes, mark{l.key(), l.now, "Check the refunds from before this point for double entries."})
	}
	return l
}

func (s *stage) explore(l *log) {
	s.delegate(l, "Find every writer of balances", "List all code that writes to the balances table.",
		"Ten functions write to `balances`, all in `billing/`. The nightly job in `cmd/reconcile` only reads it.",
		grep("UPDATE balances", "billing/store.go:88:\tUPDATE balances SET amount = amount + $1"),
		grep("UpdateBalance", "billing/charge.go:61\nbilling/coupon.go:44\nbilling/credit.go:52\nbilling/refund.go:73"),
		read("cmd/reconcile/main.go", "package main\n\nfunc main() {\n\treport(db.Balances(ctx))\n}"))
}

// delegate logs a subagent that takes some steps and answers.
func (s *stage) delegate(l *log, description, prompt, answer string, steps ...step) {
	child := s.newSubagentLog(l, description)
	call := l.call("Agent", object{"description": description, "subagent_type": "Explore", "prompt": prompt})
	child.prompt(prompt)
	child.replay(15*time.Second, append(steps, finish(answer))...)
	l.now = child.now
	l.result(call, answer, false, object{"toolUseResult": object{"agentId": child.id}})
}

func (s *stage) resetBilling(p *past, l *log) *log {
	handoff := filepath.Join(l.cwd, ".reins", "handoff.md")
	next := s.newLog(billingProject, l.now.Add(2*time.Minute))
	p.act(l, event.Entry{Verb: event.VerbReset, Successor: next.id, Handoff: handoff})
	l.promptMidTurn("Your context is about to be reset. Write a handoff file for your successor.")
	l.replay(15*time.Second, writeHandoff(handoff, billingTitle)...)
	l.exit()
	next.title(billingTitle)
	next.prompt("You are taking over from an earlier session. First read .reins/handoff.md and WORKPLAN.md, then carry on.")
	next.replay(5*time.Second, readHandoff(handoff, billingTitle)...)
	return next
}

// billingAfterword is what the agent does besides the work when so many tasks are done.
func (s *stage) billingAfterword(done int) []step {
	const (
		notes   = "# Billing migration\n\n- Test with `go test ./billing/...`; the whole suite needs Postgres.\n- Every ledger entry has a debit and a credit.\n"
		yen     = "- Yen (円) have no minor unit: never multiply by 100.\n"
		flaky   = "- The retry tests are flaky. Run them again if they fail.\n"
		unflaky = "- The retry tests are NOT flaky: a failure means a double entry.\n- Retry the gateway call alone, never the ledger write.\n"
		rules   = "## Billing\n\n- Amounts are `money.Amount`, never `float64`.\n"
	)
	memory := filepath.Join(s.home, ".claude", "projects", billingProject, "memory", "MEMORY.md")
	steps := map[int][]step{
		subagentTask + 1: {write(memory, notes)},
		yenTask + 1:      {write(memory, notes+yen)},
		14:               {edit("CLAUDE.md", "## Billing\n", rules)},
		flakyTask + 1:    {write(memory, notes+yen+flaky)},
		briskTask:        {edit("CLAUDE.md", rules, rules+"- Every gateway call has a deadline.\n- An audit record commits with its ledger entry.\n")},
		liveTask:         {write(memory, notes+yen+unflaky)},
		pushTask:         {bash("git push origin ledger", "To git.example.com:shop.git\n   4be1c07..91d3a6f  ledger -> ledger", 1.5).asking()},
	}[done]
	switch {
	case done == len(billingTasks()):
		return []step{finish(billingProgress(done))}
	case done%len(billingChanges()) == 0:
		return append(steps, say(billingProgress(done)))
	}
	return steps
}
