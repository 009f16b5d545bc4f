package live

import (
	"context"
	"slices"
	"sync"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/tmux"
)

const (
	// mostCandidates bounds the work for one process, in a directory with a long history.
	mostCandidates = 20
	// startUp is how soon after its own start a process has begun its first session.
	startUp = 30 * time.Second
)

// suspect is a process with the sessions that it may have.
type suspect struct {
	*Process
	screen tmux.Screen
	rule   tmux.Rule
	// likely are the sessions that it named, or that were updated in its directory while it ran.
	likely []agent.Trace
	// sure says that it has the one session in likely, and why.
	sure string
}

// survey is one look at a program's processes.
type survey struct {
	program  Program
	logs     agent.Logs
	recent   []event.Session
	reports  map[string]Report
	traces   map[string]agent.Trace
	suspects []*suspect
}

func look(ctx context.Context, program Program, logs agent.Logs, processes []*Process, recent []event.Session) ([]agent.Instance, error) {
	s := survey{program: program, logs: logs, recent: recent, reports: map[string]Report{}, traces: map[string]agent.Trace{}}
	var screens sync.WaitGroup
	for _, process := range processes {
		if process.Role != Server {
			one := &suspect{Process: process}
			s.suspects = append(s.suspects, one)
			screens.Go(func() { one.readScreen(ctx, program.Terminal) })
		}
	}
	if program.Ask != nil {
		for _, report := range program.Ask(ctx, processes, recent) {
			if _, twice := s.reports[report.Session]; !twice || !report.Fallback {
				s.reports[report.Session] = report
			}
		}
	}
	screens.Wait()
	for _, one := range s.suspects {
		if err := s.examine(ctx, one); err != nil {
			return nil, err
		}
	}
	s.eliminate()
	return s.instances(processes), nil
}

func (s *suspect) readScreen(ctx context.Context, profile *tmux.Profile) {
	if s.Role != Interactive {
		return
	}
	if !s.paneSought {
		var err error
		s.pane, err = tmux.PaneOf(ctx, s.ID)
		s.paneSought = err == nil || err == tmux.ErrNoPane //nolint:errorlint // any other error may pass
	}
	if s.pane.IsZero() {
		return
	}
	// While the agent is suspended, the screen is some other program's.
	if now, _ := s.ID.Info(); !now.Foreground() {
		return
	}
	if screen, err := s.pane.Read(ctx); err == nil {
		s.screen, s.rule = screen, profile.Recognise(screen)
	}
}

func (s *suspect) atRest() bool {
	return s.rule.View == tmux.ViewReady || s.rule.View == tmux.ViewDraft
}

func (s *suspect) match(trace agent.Trace, why string) { s.likely, s.sure = []agent.Trace{trace}, why }

// examine finds the sessions that a process may have, and matches it to one if its own evidence is enough.
func (s *survey) examine(ctx context.Context, one *suspect) (err error) {
	if s.program.Registered != nil {
		if id := s.program.Registered(one.Process); id != "" {
			trace, err := s.logs.Trace(ctx, id)
			trace.Session.Key.ID = id
			one.match(trace, "it has registered the session")
			return err
		}
	}
	one.likely, err = s.tracesOf(ctx, one, s.likelyIDs(one))
	if err != nil {
		return err
	}
	if one.Role == Headless {
		one.examineHeadless()
		return nil
	}
	if s.program.Terminal.IsBlank(one.screen) {
		one.likely, one.shown = slices.DeleteFunc(one.likely, func(t agent.Trace) bool { return t.Session.Prompts > 0 }), ""
		return nil
	}
	trace, found := recognise(one.screen, one.likely)
	if !found && s.program.Redraws && one.screen.Text != "" {
		trace, found, err = s.recogniseOlder(ctx, one)
		if err != nil {
			return err
		}
	}
	if found {
		one.shown = trace.Session.Key.ID
		one.match(trace, "its pane shows this conversation")
	} else if at := indexOf(one.likely, one.shown); at == 0 { // and no other has been updated since
		one.match(one.likely[at], "its pane showed this conversation")
	}
	return nil
}

func (s *suspect) examineHeadless() {
	if at := indexOf(s.likely, s.Session); at >= 0 {
		s.match(s.likely[at], "its command line names the session")
	} else if s.Session != "" {
		s.likely = nil // its log is yet to come
	} else if open := slices.DeleteFunc(slices.Clone(s.likely), func(t agent.Trace) bool { return !midTurn(t.Session) }); len(open) > 0 {
		s.likely = open // it would have exited after any other
	}
}

func (s *survey) recogniseOlder(ctx context.Context, one *suspect) (agent.Trace, bool, error) {
	older, err := s.logs.InDirectory(ctx, one.Dir, mostCandidates)
	if err != nil {
		return agent.Trace{}, false, err
	}
	ids := s.likelyIDs(one)
	for id := range s.reports {
		ids = append(ids, id)
	}
	for _, session := range older {
		ids = append(ids, session.Key.ID)
	}
	traces, err := s.tracesOf(ctx, one, ids)
	trace, found := recognise(one.screen, traces)
	return trace, found, err
}

// likelyIDs lists the most recently updated first.
func (s *survey) likelyIDs(one *suspect) []string {
	var ids []string
	for _, session := range s.recent {
		if len(ids) < mostCandidates && !session.UpdatedAt.Before(one.Started) && (session.Cwd == one.Dir || session.Cwd == "") {
			ids = append(ids, session.Key.ID)
		}
	}
	for id, report := range s.reports {
		if report.Holder == one.Process || one.Client && report.Cwd == one.Dir {
			ids = append(ids, id)
		}
	}
	return append(ids, one.Session)
}

// tracesOf leaves out the sessions that the process cannot have.
func (s *survey) tracesOf(ctx context.Context, one *suspect, ids []string) ([]agent.Trace, error) {
	var traces []agent.Trace
	for _, id := range ids {
		report, reported := s.reports[id]
		if id == "" || indexOf(traces, id) >= 0 || reported && !report.Fallback && report.Holder != one.Process && !one.Client {
			continue
		}
		trace, known := s.traces[id]
		if !known {
			var err error
			trace, err = s.logs.Trace(ctx, id)
			if err != nil {
				return nil, err
			}
			trace.Session.Key.ID = id
			s.traces[id] = trace
		}
		if reported && !report.Fallback || one.Keeps(trace) {
			traces = append(traces, trace)
		}
	}
	return traces, nil
}

func indexOf(traces []agent.Trace, id string) int {
	return slices.IndexFunc(traces, func(t agent.Trace) bool { return t.Session.Key.ID == id })
}

// eliminate matches each process that is left with one session, if no other may have that.
func (s *survey) eliminate() {
	claims := func(one *suspect, id string, surely bool) bool {
		return slices.ContainsFunc(s.suspects, func(other *suspect) bool {
			return other != one && (other.sure != "" || !surely) && indexOf(other.likely, id) >= 0
		})
	}
	for _, one := range s.suspects {
		if one.sure == "" {
			one.likely = slices.DeleteFunc(one.likely, func(t agent.Trace) bool { return claims(one, t.Session.Key.ID, true) })
		}
	}
	for _, one := range s.suspects {
		if one.sure == "" && len(one.likely) == 1 && !claims(one, one.likely[0].Session.Key.ID, false) && !one.belies(one.likely[0]) {
			one.sure = "no other session or process fits"
		}
	}
}

// belies reports whether a resting screen lacks the words that it would show if it had the session.
// Such a session is more likely that of a process that has come and gone in the same directory.
func (s *suspect) belies(trace agent.Trace) bool {
	age := trace.Session.StartedAt.Sub(s.Started)
	first := trace.Session.Key.ID == s.Session || age >= 0 && age < startUp
	return s.atRest() && !first && len(marksOf(trace)) > 0
}
