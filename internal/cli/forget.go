package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/session"
	"reins/store"
)

// forgetResult is the output of `reins forget`.
type forgetResult struct {
	Forgotten   []string   `json:"forgotten"`
	Runs        []int64    `json:"runs"`
	Deleted     []string   `json:"deleted_files"`
	Checkpoints int        `json:"deleted_checkpoints"`
	Logs        []string   `json:"remaining_logs"`
	Copies      []heldCopy `json:"copies"`
}

type heldCopy struct {
	Session string `json:"session"`
	Of      string `json:"of"`
	Events  int    `json:"events"`
}

// eraser chooses sessions and erases them.
type eraser interface {
	Resolve(ctx context.Context, name string) (event.Session, error)
	WasForgotten(ctx context.Context, id string) (bool, error)
	OlderThan(context.Context, time.Time) ([]event.SessionKey, error)
	InExcludedProjects(context.Context) ([]event.SessionKey, error)
	PlanErasure(context.Context, []event.SessionKey) (app.Erasure, error)
	Erase(context.Context, app.Erasure) error
}

type forgetter struct {
	*actor
	olderThan moment
	excluded  bool
}

func (c *cli) forgetCommand() *cobra.Command {
	f := &forgetter{actor: &actor{cli: c}}
	command := &cobra.Command{
		Use:     "forget [SESSION...]",
		GroupID: groupKeep,
		Short:   "Erase sessions from the archive for good",
		Long: `Removes sessions with their subagents, notes and journal from the archive's tables, index and free pages,
and keeps them from being indexed again. It names any fork that still holds a copy. An agent's own log
is left; the files that reins wrote for the session, such as a native log or a handoff, are deleted, and so
are its checkpoints. In a fleet, what this machine sent of the session is also erased on the hub and on every other machine.`,
		Example: "  reins forget 3f2a\n  reins forget --older-than 90d --yes",
		RunE: func(cmd *cobra.Command, names []string) error {
			if (len(names) > 0) == (f.olderThan.text != "" || f.excluded) {
				return wrongCall("name the sessions, or choose them with --older-than or --excluded")
			}
			return c.withApp(func(ctx context.Context, a *app.App, names []string) error {
				if a.ReadOnly {
					return actions.ErrReadOnly
				}
				if err := a.Store.Unwritable(); err != nil {
					return err
				}
				if err := f.forget(ctx, a, a.Store.Privacy.Scrub, names); err != nil {
					return err
				}
				return c.tellFleetOfForgetting(ctx, a)
			})(cmd, names)
		},
	}
	command.Flags().Var(&f.olderThan, "older-than", "the sessions that have logged nothing since then, such as 90d, 3mo or 2026-01-31")
	command.Flags().BoolVar(&f.excluded, "excluded", false, "the sessions that were archived before the config excluded their project")
	command.MarkFlagsMutuallyExclusive("older-than", "excluded")
	f.asksFirst(command)
	return command
}

func (f *forgetter) forget(ctx context.Context, a eraser, scrub func(context.Context) error, names []string) error {
	keys, err := f.choose(ctx, a, names)
	if err != nil {
		return err
	}
	plan, err := a.PlanErasure(ctx, keys)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		err = scrub(ctx) // an earlier one may have been cut short
	} else {
		if err := f.ask(ctx, plan); err != nil {
			return err
		}
		err = a.Erase(ctx, plan)
	}
	if err != nil {
		return err
	}
	return f.print(plan)
}

func (f *forgetter) choose(ctx context.Context, a eraser, names []string) (keys []event.SessionKey, _ error) {
	switch {
	case f.excluded:
		return a.InExcludedProjects(ctx)
	case f.olderThan.text != "":
		f.warn("--older-than %s takes the sessions that have logged nothing since %s", f.olderThan.text, f.olderThan.spelledOut())
		return a.OlderThan(ctx, f.olderThan.start)
	}
	for _, name := range names {
		// Asked first, so that a repeated command does not take the id for the start of another.
		forgotten, err := a.WasForgotten(ctx, name)
		if err != nil {
			return nil, err
		}
		named, err := a.Resolve(ctx, name)
		if _, several := errors.AsType[*session.Ambiguous](err); forgotten && named.Key.ID != name &&
			(err == nil || several || errors.Is(err, store.ErrNotFound)) {
			f.warn("session %s is forgotten already", name)
			continue
		} else if err != nil {
			return nil, err
		}
		keys = append(keys, named.Key)
	}
	return keys, nil
}

func (f *forgetter) ask(ctx context.Context, plan app.Erasure) error {
	const mostShown = 20
	if f.yes {
		return nil
	}
	list := newTable("SESSION", "AGENT", "UPDATED", ">EVENTS", "TITLE")
	for _, s := range plan.Sessions[:min(len(plan.Sessions), mostShown)] {
		list.add(human.ShortID(s.Key.ID), string(s.Key.Agent), localTime(s.UpdatedAt), fmt.Sprint(s.LastSeq), s.Title)
	}
	if more := len(plan.Sessions) - mostShown; more > 0 {
		list.add(fmt.Sprintf("%d more", more))
	}
	if err := list.write(f.stderr); err != nil {
		return err
	}
	for _, run := range plan.Runs {
		f.warn("the record of run %d goes too", run)
	}
	for _, path := range plan.Files {
		f.warn("%s is deleted too", path)
	}
	for _, kept := range plan.Checkpoints {
		f.warn("%s in %s will be deleted too", human.Plural(len(kept.Refs), "checkpoint"), kept.Tree)
	}
	return f.confirm(ctx, fmt.Sprintf("Forget %s for good?", human.Plural(len(plan.Sessions), "session")))
}

func (f *forgetter) print(plan app.Erasure) error {
	result := forgetResult{Forgotten: []string{}, Runs: append([]int64{}, plan.Runs...), Deleted: append([]string{}, plan.Files...),
		Logs: append([]string{}, plan.Logs...), Copies: []heldCopy{}}
	for _, session := range plan.Sessions {
		result.Forgotten = append(result.Forgotten, session.Key.ID)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "forgot %s\n", human.Plural(len(plan.Sessions), "session"))
	for _, path := range plan.Files {
		fmt.Fprintf(&text, "deleted %s\n", path)
	}
	for _, kept := range plan.Checkpoints {
		result.Checkpoints += len(kept.Refs)
		fmt.Fprintf(&text, "deleted %s in %s\n", human.Plural(len(kept.Refs), "checkpoint"), kept.Tree)
	}
	for _, s := range plan.Sessions {
		if s.Host != "" && s.TopLevel() {
			fmt.Fprintf(&text, "%s still has session %s; forget it there to erase it on every machine\n", s.Host, human.ShortID(s.Key.ID))
		}
	}
	for _, h := range plan.Holders {
		result.Copies = append(result.Copies, heldCopy{h.Session.ID, h.Of.ID, h.Events})
		if h.Events > 0 {
			fmt.Fprintf(&text, "session %s still holds a copy of %s of %s\n", h.Session.ID, human.Plural(h.Events, "event"), human.ShortID(h.Of.ID))
		} else {
			fmt.Fprintf(&text, "session %s is related to %s, and may quote it\n", h.Session.ID, human.ShortID(h.Of.ID))
		}
	}
	if len(plan.Logs) == 1 {
		fmt.Fprintf(&text, "the agent's own log is still there: %s\n", plan.Logs[0])
	} else if len(plan.Logs) > 1 {
		fmt.Fprintf(&text, "%d files of the agents' own are still there, such as %s\n", len(plan.Logs), plan.Logs[0])
	}
	return printResult(f.cli, result, "%s", text.String())
}
