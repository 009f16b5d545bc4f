package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"reins/internal/agent/native"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/wire"
)

func (c *cli) emitCommand() *cobra.Command {
	var id string
	command := &cobra.Command{
		Use:     "emit --session ID",
		GroupID: groupKeep,
		Short:   "Append your own harness's events to a session's log",
		Long: `Reads JSON Lines from stdin, in the shape that "reins events --json" prints, and appends them to the
session's native log. Only "kind" is needed. A line whose "key" is in the log already is left out,
so it is safe to send again. The events are on disk when the command returns.

A bad line is refused by number and cause, the others are appended, and the exit code is 1.`,
		Example: `  echo '{"kind":"reply","text":"Done.","key":"turn-7","model":"gpt-5.5","usage":{"input":900,"output":40}}' |
    reins emit --session nightly`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.emit(cmd.Context(), id) },
	}
	command.Flags().StringVar(&id, "session", "", "the session's whole `ID`; a new one starts a session")
	return command
}

func (c *cli) emit(ctx context.Context, id string) error {
	env := c.options.Env
	if id == "" {
		return wrongCall("name the session with --session ID; any id of your own will do")
	}
	if err := native.CheckID(id); err != nil {
		return wrongCall("--session: %w", err)
	}
	if env.Home+env.Getenv("XDG_DATA_HOME") == "" {
		return errors.New("neither HOME nor XDG_DATA_HOME is set, so there is no place for the log; set one of them")
	}
	if err := c.checkReadBack(ctx, event.SessionKey{Agent: native.Name, ID: id}); err != nil {
		return err
	}
	emitter := native.Emitter{Folder: native.Folder(env), Session: id, Cwd: c.options.Cwd,
		OnRefusal: func(number int, cause error) { c.warn("line %d: %s", number, cause) },
		OnUnknown: func(number int, field string) {
			c.warn("line %d: the field %q is kept, but means nothing to reins", number, field)
		}}
	var done native.Emitted
	finished := make(chan error, 1)
	go func() {
		var err error
		done, err = emitter.Emit(c.stdin)
		finished <- err
	}()
	select {
	case <-ctx.Done(): // a read of stdin cannot be cancelled
		return ctx.Err()
	case err := <-finished:
		if err == nil && c.json {
			err = wire.WriteLine(c.stdout, done)
		}
		if err == nil && done.Refused > 0 {
			err = fmt.Errorf("refused %s, and appended %d; correct the lines named above, and send only those again", human.Plural(done.Refused, "line"), done.Appended)
		}
		return err
	}
}

// checkReadBack refuses a forgotten session. The log is the harness's memory, so nothing else that
// is wrong with the archive stops it.
func (c *cli) checkReadBack(ctx context.Context, key event.SessionKey) error {
	forgotten := false
	a, err := c.open(ctx)
	if err == nil {
		if a.Store.Privacy.Excludes(a.Cwd) {
			c.warn("the config excludes %s, so a session that runs there is logged, but not archived", a.Cwd)
		}
		forgotten, err = a.Store.Privacy.Forgotten(ctx, key)
		err = errors.Join(err, a.Close())
	}
	if err != nil {
		c.warn("%s", err)
	}
	if forgotten {
		return fmt.Errorf("session %q was forgotten, and would never be read again; choose another id", key.ID)
	}
	return nil
}
