package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/session"
	"reins/internal/tmux"
)

// several is the flags with which one steer goes to several sessions.
type several struct {
	all            bool
	project, agent string
	also           []string
	// words are the text as it was typed, unless "--" said that it is all text.
	words []string
}

// takesSeveral adds those flags to the command. With --all, an empty word stands for its SESSION.
func (x *actor) takesSeveral(command *cobra.Command) {
	flags, to := command.Flags(), &x.several
	flags.BoolVar(&to.all, "all", false, "send it to every running session, and name no SESSION")
	flags.StringVar(&to.project, "project", "", "with --all, only in this `FOLDER`, or in those with this in their name")
	flags.StringVar(&to.agent, "agent", "", "with --all, only to sessions of this `AGENT`")
	flags.StringArrayVar(&to.also, "also", nil, "send it to this `SESSION` too")
	command.MarkFlagsMutuallyExclusive("all", "also", "pane")
	command.Args = func(cmd *cobra.Command, args []string) error {
		for _, name := range []string{"project", "agent"} {
			if flag := flags.Lookup(name); flag.Changed && (!to.all || flag.Value.String() == "") {
				return fmt.Errorf("--%s narrows --all, and needs both that and a value", name)
			}
		}
		if to.all {
			return cobra.MinimumNArgs(1)(cmd, args)
		}
		return cobra.MinimumNArgs(2)(cmd, args)
	}
	run := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if to.all {
			args = append([]string{""}, args...)
		}
		if cmd.ArgsLenAtDash() < 0 {
			to.words = args[1:]
		}
		return run(cmd, args)
	}
}

// steer sends a text to the sessions that the call means.
func (x *actor) steer(ctx context.Context, a *app.App, name string, request actions.Request) error {
	if err := x.askAboutIDs(ctx, a, name, &request); err != nil {
		return err
	}
	if !x.several.all && len(x.several.also) == 0 {
		return x.act(ctx, a, name, request)
	}
	sessions, err := x.recipients(ctx, a, name, request)
	if err != nil {
		return err
	}
	entries, errs := make([]event.Entry, len(sessions)), make([]error, len(sessions))
	var sending sync.WaitGroup
	for i, s := range sessions {
		request.Session = s.Key
		mine := request
		sending.Go(func() { entries[i], errs[i] = x.submit(ctx, a, s, mine) })
	}
	sending.Wait()
	if errors.Is(errs[0], actions.ErrInvalid) {
		return errs[0]
	}
	return x.reportEach(a, sessions, request, entries, errs)
}

// reportEach prints one result a session, and fails unless all succeeded.
func (x *actor) reportEach(a *app.App, sessions []event.Session, request actions.Request, entries []event.Entry, errs []error) error {
	undelivered := 0
	for i, e := range entries {
		if errs[i] != nil { // it was refused, so it is in no journal
			e = event.Entry{Session: sessions[i].Key, Verb: request.Verb, Origin: event.OriginOperator, Text: request.Text,
				Status: event.StatusFailed, Reason: errs[i].Error(), CreatedAt: a.Store.Clock().Now()}
		}
		if err := x.report(a, e); err != nil {
			undelivered++
			if !e.Status.Open() {
				x.warn("%s: %s", human.ShortID(e.Session.ID), err)
			}
		}
	}
	if undelivered > 0 {
		return fmt.Errorf("the steer has not reached %d of %s", undelivered, human.Plural(len(entries), "session"))
	}
	return nil
}

// recipients finds all the sessions before any is sent to, so that a wrong name sends nothing.
func (x *actor) recipients(ctx context.Context, a *app.App, name string, request actions.Request) (sessions []event.Session, _ error) {
	if x.several.all {
		return x.runningSessions(ctx, a)
	}
	for _, name := range append([]string{name}, x.several.also...) {
		s, err := x.resolve(ctx, a, name, request)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(sessions, func(other event.Session) bool { return other.Key == s.Key }) {
			sessions = append(sessions, s)
		}
	}
	return sessions, nil
}

func (x *actor) runningSessions(ctx context.Context, a *app.App) (sessions []event.Session, _ error) {
	agent, err := agentNamed(a.Agents, x.several.agent)
	if err != nil {
		return nil, err
	}
	a.HearOthers(ctx)
	now, err := a.Actions.Observe(ctx)
	if err != nil {
		return nil, err
	}
	inProject := x.projectFilter(x.several.project)
	for _, key := range now.RunningAnywhere() {
		s, err := a.Store.Sessions.GetOrBlank(ctx, key)
		if err != nil {
			return nil, err
		}
		s = now.Complete(s)
		if (agent == "" || key.Agent == agent) && inProject(s) {
			sessions = append(sessions, s)
		}
	}
	if len(sessions) == 0 {
		return nil, errors.New("no running session fits, so nothing was sent; `reins sessions --live` lists those that run")
	}
	return sessions, nil
}

// askAboutIDs asks what was meant if the text's first words, unquoted, are the ids of sessions.
func (x *actor) askAboutIDs(ctx context.Context, a *app.App, name string, request *actions.Request) error {
	n := 0
	for n < len(x.several.words)-1 && namesSession(ctx, a, x.several.words[n]) {
		n++
	}
	if n == 0 {
		return nil
	}
	ids, text := x.several.words[:n], strings.Join(x.several.words[n:], " ")
	toAll, asText := []string{name}, []string{name, request.Text}
	if x.several.all {
		toAll, asText = nil, []string{"--all", request.Text}
	}
	for _, id := range ids {
		if len(toAll) > 0 {
			toAll = append(toAll, "--also")
		}
		toAll = append(toAll, id)
	}
	ways := fmt.Sprintf("%s is a session's id, so this can mean two things:\n  1  send the rest to it: reins steer %s\n  2  the id is part of the text: reins steer %s",
		ids[0], tmux.Quote(append(toAll, text)), tmux.Quote(asText))
	if !isTerminal(x.stdin) || x.several.all {
		return wrongCall("%s\nNothing was sent.", ways)
	}
	x.warn("%s", ways)
	answer, err := x.ask(ctx, "Which? [1/2] ")
	switch strings.TrimSpace(answer) {
	case "1":
		x.several.also = append(x.several.also, ids...)
		request.Text, err = x.textOrStdin(text)
	case "2":
	default:
		err = errors.Join(err, errors.New("nothing was sent"))
	}
	return err
}

// namesSession takes a word for an id if it is a whole one, or a start of one that is no ordinary word, as "add" is.
func namesSession(ctx context.Context, a *app.App, word string) bool {
	if word == session.Here {
		return false
	}
	s, err := a.Resolver.ResolveLive(ctx, word)
	if _, ambiguous := errors.AsType[*session.Ambiguous](err); err != nil && !ambiguous {
		return false
	}
	return s.Key.ID == word || session.FullName(s.Key) == word || len(word) >= 8 || len(word) >= 4 && strings.ContainsAny(word, "0123456789")
}
