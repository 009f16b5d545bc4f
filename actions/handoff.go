package actions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/store"
)

const correctionsHeading = "## The operator's corrections, oldest first"

const handoffFolder = ".reins"

// handoffPath returns the operator's file, or makes the folder for a new one. That is in the project,
// where the agent may write and its successor may read, and git ignores it.
func handoffPath(j *job) (string, error) {
	if j.Request.Handoff != "" {
		return j.Request.Handoff, nil
	}
	if j.now.dir() == "" {
		return "", errors.New("the session's directory is not known")
	}
	dir := filepath.Join(j.now.dir(), handoffFolder)
	err := os.Mkdir(dir, 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return "", fmt.Errorf("the handoff has nowhere to go: %w", err)
	}
	return filepath.Join(dir, fmt.Sprintf("handoff-%s-%s.md", j.entry.CreatedAt.UTC().Format("20060102-150405"), j.Token)), nil
}

func handoffRequest(path string) string {
	return "Your context is about to be reset. Write a handoff file at " + path + " for a successor who will know nothing " +
		"of this conversation: the goal, what is done, what is in progress, the next steps, decisions and their reasons, " +
		"what failed, and how to check the work. Then end your turn and start nothing new."
}

// openingPrompt is the first thing that a reset's successor reads.
func openingPrompt(ctx context.Context, j *job) (string, error) {
	prompt := "You are taking over from an earlier session whose context was reset. First read the handoff file " + j.entry.Handoff
	var present []string
	for _, name := range []string{"WORKPLAN.md", "CHANGELOG.md", "claude-progress.txt", "feature_list.json", "feature-list.json", "prd.json"} {
		if _, err := os.Stat(filepath.Join(j.now.dir(), name)); err == nil {
			present = append(present, name)
		}
	}
	if len(present) > 0 {
		prompt += " and then " + strings.Join(present, ", ")
	}
	prompt += " before you do anything else. Then carry on with the work."
	if j.Request.Handoff == "" {
		return prompt, nil
	}
	// The operator's own file is left as it is, so the corrections travel beside it.
	brief, err := j.Brief(ctx, j.entry.Session)
	if len(brief.Corrections) > 0 {
		prompt += "\n\n" + correctionsHeading + "\n" + bullets(brief.Corrections)
	}
	return prompt, err
}

// completeHandoff adds text and then the operator's corrections to the handoff, and puts it on disk for good.
func completeHandoff(ctx context.Context, j *job, text string) error {
	brief, err := j.Brief(ctx, j.entry.Session)
	if err != nil {
		return err
	}
	if len(brief.Corrections) > 0 {
		text += "\n\n" + correctionsHeading + "\n\n" + bullets(brief.Corrections)
	}
	if old, _ := os.ReadFile(j.entry.Handoff); strings.HasSuffix(string(old), text) {
		text = "" // a process that was killed got this far
	}
	file, err := os.OpenFile(j.entry.Handoff, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return failed(err)
	}
	_, err = file.WriteString(text)
	return failed(errors.Join(err, file.Sync(), file.Close()))
}

// HandoffFromLog builds a handoff for an agent that wrote none. A reset adds the corrections to it.
func (s *Service) HandoffFromLog(ctx context.Context, key event.SessionKey) (string, error) {
	const maxFiles, maxErrors, maxErrorRunes, maxReplyRunes = 100, 5, 600, 3000
	session, err := s.session(ctx, key)
	if err != nil {
		return "", err
	}
	brief, briefErr := s.Brief(ctx, key)
	earlier, earlierErr := s.earlierHandoff(ctx, session)
	edits, editsErr := s.lastBodies(ctx, key, store.EventFilter{Kinds: []event.Kind{event.KindToolCall}, Class: event.ToolEdit, Limit: 10 * maxFiles})
	failures, failuresErr := s.lastBodies(ctx, key, store.EventFilter{Errors: true, Limit: maxErrors})
	replies, repliesErr := s.lastBodies(ctx, key, store.EventFilter{Kinds: []event.Kind{event.KindReply}, Limit: 1})
	if err := errors.Join(briefErr, earlierErr, editsErr, failuresErr, repliesErr); err != nil {
		return "", err
	}
	var todos []string
	for _, todo := range session.Todos {
		if todo.Status != event.TodoDone {
			todos = append(todos, fmt.Sprintf("%s (%s)", todo.Text, todo.Status))
		}
	}
	files := editedPaths(edits)
	text := "# Handoff\n\nreins built this from the log of session " + key.ID + ", whose agent wrote none. Check it against the files.\n"
	for _, section := range [][2]string{
		{"Goal", brief.Goal}, {"The handoff that this session began with", earlier}, {"Open todos", bullets(todos)},
		{"Files changed, latest first", bullets(files[:min(len(files), maxFiles)])},
		{"Last errors", bullets(texts(failures, maxErrorRunes))}, {"Last reply", strings.Join(texts(replies, maxReplyRunes), "")},
	} {
		if section[1] != "" {
			text += "\n## " + section[0] + "\n\n" + strings.TrimSpace(section[1]) + "\n"
		}
	}
	return text, nil
}

func (s *Service) earlierHandoff(ctx context.Context, session event.Session) (string, error) {
	if session.Relation != event.RelationReset {
		return "", nil
	}
	entries, err := s.Entries(ctx, session.ParentKey())
	if i := slices.IndexFunc(entries, func(e event.Entry) bool { return e.Host == "" && e.Successor == session.Key.ID }); i >= 0 {
		return entries[i].Handoff, err
	}
	return "", err
}

// lastBodies returns the content of the last events that match, leaving out calls that failed.
func (s *Service) lastBodies(ctx context.Context, key event.SessionKey, filter store.EventFilter) ([]event.Body, error) {
	filter.Last = true
	events, err := s.store.Events.List(ctx, key, filter)
	var bodies []event.Body
	for _, e := range events {
		if e.Outcome != nil && e.Outcome.Error {
			continue
		}
		body, err := s.store.Events.Body(ctx, e)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body)
	}
	return bodies, err
}

func editedPaths(bodies []event.Body) []string {
	var paths []string
	for _, body := range slices.Backward(bodies) {
		for _, edit := range body.Edits {
			if !slices.Contains(paths, edit.Path) {
				paths = append(paths, edit.Path)
			}
		}
	}
	return paths
}

func texts(bodies []event.Body, limit int) []string {
	var all []string
	for _, body := range bodies {
		all = append(all, shorten(strings.TrimSpace(body.Text), limit))
	}
	return all
}

// OwnHandoff returns the handoff file that reins made for a reset on this machine, and never one of the operator's.
func OwnHandoff(entry event.Entry) string {
	if entry.Host != "" || RequestOf(entry).Handoff != "" || filepath.Base(filepath.Dir(entry.Handoff)) != handoffFolder {
		return ""
	}
	return entry.Handoff
}
