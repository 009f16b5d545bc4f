package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"reins/internal/app"
	"reins/internal/human"
	"reins/internal/insight"
	"reins/store"
)

func (c *cli) noteCommand() *cobra.Command {
	var at, remove count
	var bookmark bool
	command := &cobra.Command{
		Use:     "note SESSION [TEXT...]",
		GroupID: groupKeep,
		Short:   "Put a note on an event, or list a session's notes",
		Long: `Puts a note on the session's last event, or on the one that --at names. Without TEXT it lists the notes.
Notes are found by search (kind:note finds only them) and are in the report. The agent is not told.`,
		Example: "  reins note . 'it went wrong here' --at 412\n  reins note . --bookmark\n  reins note .\n  reins note . --remove 3",
		Args:    cobra.MinimumNArgs(1),
	}
	flags := command.Flags()
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		text, adding := strings.Join(args[1:], " "), len(args) > 1 || bookmark
		switch {
		case len(args) > 1 && (bookmark || flags.Changed("remove")):
			return wrongCall("--bookmark and --remove take no text")
		case (len(args) > 1 || flags.Changed("at")) && !bookmark && strings.TrimSpace(text) == "":
			return wrongCall("the note is empty; --bookmark marks an event without one")
		case flags.Changed("at") && at == 0:
			return wrongCall("--at counts events from 1")
		}
		session, err := a.Resolve(ctx, args[0])
		switch {
		case err != nil:
			return err
		case flags.Changed("remove"):
			return a.Store.Notes.Remove(ctx, session.Key, int64(remove))
		case adding:
			note, err := a.Store.Notes.Add(ctx, session.Key, cmp.Or(int(at), session.LastSeq), text)
			if err != nil {
				return err
			}
			return printResult(c, insight.NewNote(note), "note %d is on %s #%d\n", note.ID, human.ShortID(session.Key.ID), note.Seq)
		}
		notes, err := a.Store.Notes.List(ctx, session.Key)
		if err != nil {
			return err
		}
		return printList(c, notes, insight.NewNote, newTable(">ID", ">EVENT", "WRITTEN", "TEXT"), func(note store.Note) []string {
			return []string{fmt.Sprint(note.ID), fmt.Sprint(note.Seq), localTime(note.CreatedAt), cmp.Or(note.Text, "(bookmark)")}
		})
	})
	flags.Var(&at, "at", "the event; the default is the last")
	flags.BoolVar(&bookmark, "bookmark", false, "mark the event without text")
	flags.Var(&remove, "remove", "remove the note with this id")
	command.MarkFlagsMutuallyExclusive("remove", "at")
	command.MarkFlagsMutuallyExclusive("remove", "bookmark")
	return command
}
