package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/lease"
	"reins/internal/session"
	"reins/store"
)

// ChannelFiles is how an undo is delivered when there is no agent to tell.
const ChannelFiles event.Channel = "files"

func undoVerb() Verb {
	return Verb{
		Name:    event.VerbUndo,
		Summary: "Put the files back to before a turn, and tell the agent",
		Help: `Takes back what the last turn that changed files did to them, after showing what that means.
Your own edits since, ignored files and commits stay. A second undo takes back the first; --to goes
further back. It needs checkpoints, which are on for start and run: see guard --checkpoints.`,
		Example:    "  reins undo .\n  reins undo 3f2a --to 2 --yes",
		Flags:      []Flag{{Name: "to", Help: "go back to before this `TURN`, counted from 1", Field: func(r *Request) *string { return &r.To }}},
		Timeout:    time.Minute,
		Fits:       func(s event.Session, status observe.Status) bool { return atWork(s, status) == "" },
		ShowsFirst: true,
		plan:       planUndo,
		prepare:    wordUndo,
		steps:      map[step]stepFunc{stepNone: prepareUndo, stepRestoring: restoreFiles, stepRestored: tellOfUndo},
		prove:      proveSteer,
	}
}

// atWork says how an agent may be changing files now, or is "".
func atWork(s event.Session, status observe.Status) string {
	switch {
	case status.State == event.StateWorking:
		return "the agent is working"
	case status.State == event.StateBlocked:
		return "the agent is in the middle of a turn"
	case status.Pending:
		return "a command or a subagent of the agent's is still working"
	case status.State == event.StateUnknown && s.Turn.Unfinished():
		return "the log ends in the middle of a turn, so the agent may be working"
	}
	return ""
}

// atRest refuses while the session, or one that has taken its place, is at work.
func atRest(ctx context.Context, s *Service, v *view) error {
	const remedy = "wait for it, or end its work with `reins interrupt` or `reins stop`"
	if why := atWork(v.session, v.status); why != "" {
		return &Impossible{why, remedy}
	}
	if v.session.LastSeq == 0 {
		return &Impossible{Why: "the session has logged nothing yet"}
	}
	chain, err := session.RelativesIn(s.store.Sessions).Chain(ctx, v.session.Key)
	if i := slices.IndexFunc(chain, func(other event.Session) bool { return v.snapshot.Sighting(other.Key).Busy() }); i >= 0 {
		return &Impossible{"the agent is working, in session " + human.ShortID(chain[i].Key.ID), remedy}
	}
	return err
}

// noneOpen refuses while an undo is open. Whoever tries that one again would take it back.
func noneOpen(ctx context.Context, s *Service, v *view) error {
	open, err := s.store.Journal.List(ctx, store.EntryFilter{Session: v.session.Key, Open: true})
	i := slices.IndexFunc(open, func(e event.Entry) bool { return e.Verb == event.VerbUndo })
	if i < 0 {
		return err
	}
	why := "an earlier undo is not finished"
	if FilesAreBack(open[i]) {
		why = "an earlier undo has put the files back, and only its notice to the agent is still open"
	}
	return &Impossible{why, "`reins actions --open` says what it waits for"}
}

// undoTurn is 0 for the last turn that changed files.
func undoTurn(request Request) (int, error) {
	turn, err := strconv.Atoi(request.To)
	if request.To != "" && (err != nil || turn < 1) {
		return 0, fmt.Errorf("%w: --to takes the number of a turn, from 1 up, not %q", ErrInvalid, request.To)
	}
	return turn, nil
}

func planUndo(ctx context.Context, s *Service, v *view, request Request) (Plan, error) {
	turn, err := undoTurn(request)
	if err := cmp.Or(err, noneOpen(ctx, s, v), atRest(ctx, s, v)); err != nil {
		return Plan{}, err
	}
	if s.options.Checkpoints == nil {
		return Plan{}, &Impossible{Why: "the session has no checkpoints", Remedy: "`reins guard --all --checkpoints` keeps them from now on"}
	}
	undo, err := s.options.Checkpoints.PlanUndo(ctx, v.session, turn)
	if err != nil {
		return Plan{}, &Impossible{Why: err.Error()}
	}
	return Plan{Channel: ChannelFiles, Why: undo.Summary(), Details: undo.Lines(), Fingerprint: undo.Fingerprint()}, nil
}

// wordUndo writes what the agent will be told, and binds the action to that.
func wordUndo(ctx context.Context, s *Service, v *view, p *progress) error {
	turn, _ := undoTurn(p.Request) // planUndo has checked it
	undo, err := s.options.Checkpoints.PlanUndo(ctx, v.session, turn)
	p.Request.Text, p.Request.Shown = undo.Notice(), cmp.Or(p.Request.Shown, undo.Fingerprint())
	return err
}

// SavedBy returns the git ref of the files as they were before an undo, or "".
func SavedBy(entry event.Entry) string { return progressOf(entry).Undo.Saved }

// FilesAreBack reports whether an action is an undo that has at most the agent left to tell.
func FilesAreBack(entry event.Entry) bool {
	at := progressOf(entry).Step
	return entry.Verb == event.VerbUndo && (at == stepRestored || at == stepSent)
}

func prepareUndo(ctx context.Context, j *job) error {
	turn, err := undoTurn(j.Request)
	if err := cmp.Or(err, atRest(ctx, j.Service, j.now)); err != nil {
		return failed(err)
	}
	if j.queue.has(func(other *job) bool { return other.Step == stepRestoring }) {
		return failed(errors.New("an earlier undo is not finished"))
	}
	j.Undo, err = j.options.Checkpoints.PrepareUndo(ctx, j.now.session, turn, j.Request.Shown)
	if err != nil {
		return failed(err)
	}
	if err := j.begin(ctx, stepRestoring, ChannelFiles, "the files are being put back"); err != nil {
		return err
	}
	return restoreFiles(ctx, j)
}

func restoreFiles(ctx context.Context, j *job) error {
	if why := atWork(j.now.session, j.now.status); why != "" { // only after a kill
		return j.wait(ctx, "the rest of the files wait, because "+why)
	}
	if err := j.Undo.CarryOut(ctx, j.now.session); err != nil {
		return cmp.Or(lease.Check(ctx), failed(err))
	}
	// The agent is told at the next step, with a fresh look at its state.
	return j.begin(ctx, stepRestored, ChannelFiles, filesAreBack)
}

const filesAreBack = "the files are back, and reins has checked them"

func tellOfUndo(ctx context.Context, j *job) error {
	route, why, err := j.now.steerRoute(ctx, NextStep)
	if err == nil && j.expired() {
		err = errors.New("no channel opened in time")
	}
	if err != nil {
		j.entry.Channel = ChannelFiles
		return j.finish(ctx, event.StatusDelivered, fmt.Sprintf("%s; the agent was not told, since %v", filesAreBack, err))
	}
	if route.Steer == nil {
		return j.wait(ctx, filesAreBack+"; the agent has yet to be told: "+why)
	}
	return say(ctx, j, j.entry.Text, stepSent)
}

// checkpointBeforeTurn keeps what the operator has edited apart from the turn that a text is about to begin.
func checkpointBeforeTurn(ctx context.Context, j *job) {
	const longestDelay = 3 * time.Second
	if j.options.Checkpoints == nil || j.Checkpointed || !j.now.resting() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, longestDelay)
	defer cancel()
	j.Checkpointed = true
	if err := j.options.Checkpoints.BeforeTurn(ctx, j.now.session); err != nil {
		slog.Debug("no checkpoint before a steer", "action", j.entry.ID, "timed_out", ctx.Err() != nil)
	}
}
