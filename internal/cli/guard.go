package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reins/actions"
	"reins/actions/guard"
	"reins/internal/app"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/wire"
)

// settingFlag is a flag that adds its value to a change of a guard.
type settingFlag struct {
	guard.Field
	changes guard.Settings
}

func (f settingFlag) String() string { return "" }
func (f settingFlag) Type() string   { return f.Takes }

func (f settingFlag) Set(value string) error {
	switch value {
	case "":
		return errors.New("it needs a value")
	case "default":
		value = ""
	}
	f.changes[f.Key] = value
	return f.Validate(value)
}

type guardService interface {
	Standing(context.Context, event.SessionKey) (_ guard.Guard, enforced bool, _ error)
	Set(context.Context, event.SessionKey, guard.Settings) (warnings []string, _ error)
	Check(context.Context, event.SessionKey, guard.Settings) (warnings []string, _ error)
	Replay(context.Context, event.SessionKey, guard.Settings) (_ []guard.Firing, warnings []string, _ error)
}

func (c *cli) guardCommand() *cobra.Command {
	var all, replay, forget bool
	changes := guard.Settings{}
	command := &cobra.Command{
		Use:     "guard [SESSION]",
		GroupID: groupAct,
		Short:   "Show or set budgets, breakers and context rotation",
		Long: `Shows a session's rules, after the changes that the flags make. Any running reins enforces them,
on the session and its successors; reins watch does so without a screen.

A RESPONSE is notify, steer, interrupt or reset; --on-limit also takes stop, which ends the process
so that it can be resumed. "off" turns a rule off, and "default" takes a setting away.`,
		Example: `  reins guard . --budget 25 --rotate-at 80% --on-repeats steer
  reins guard --daily-budget 100
  reins guard 3f2a --replay --repeats 3`,
		Args: cobra.MaximumNArgs(1),
	}
	command.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		_, daily := changes[guard.KeyDailyBudget]
		switch {
		case len(args) == 1 && all:
			return wrongCall("give a SESSION or --all, not both")
		case len(args) == 0 && replay:
			return wrongCall("--replay needs a SESSION")
		case len(args) == 0 && !all && (forget || len(changes) > 1 || len(changes) == 1 && !daily):
			return wrongCall("give a SESSION, or --all for every session")
		}
		for _, field := range guard.Fields() {
			if _, given := changes[field.Key]; forget && !given {
				changes[field.Key] = ""
			}
		}
		var session event.Session
		if len(args) == 1 {
			var err error
			session, err = a.ResolveLive(ctx, args[0])
			if err != nil {
				return err
			}
		}
		if replay {
			return c.replayGuard(ctx, a.Relay.AllGuards(), session.Key, changes)
		}
		return c.setGuard(ctx, a.Relay.AllGuards(), session.Key, changes)
	})
	flags := command.Flags()
	flags.SortFlags = false
	addGuardFlags(command, changes)
	flags.BoolVar(&all, "all", false, "the rules of every session, which a session's own override")
	flags.BoolVar(&forget, "clear", false, "take away all earlier settings")
	flags.BoolVar(&replay, "replay", false, "set nothing, and show where the rules would have fired in the session's past")
	return command
}

// addGuardFlags gives a command a flag for each setting.
func addGuardFlags(command *cobra.Command, changes guard.Settings) {
	for _, field := range guard.Fields() {
		flag := command.Flags().VarPF(settingFlag{field, changes}, string(field.Key), "", field.Help)
		if field.Default != guard.Off {
			flag.DefValue = field.Default
		}
		if field.Takes == "" {
			flag.NoOptDefVal = guard.On
		}
	}
}

func (c *cli) setGuard(ctx context.Context, guards guardService, key event.SessionKey, changes guard.Settings) error {
	var warnings []string
	if len(changes) > 0 {
		var err error
		warnings, err = guards.Set(ctx, key, changes)
		if _, impossible := errors.AsType[*actions.Impossible](err); impossible {
			return fmt.Errorf("nothing was set: %w", err)
		} else if err != nil {
			return err
		}
	} else if !c.options.ReadOnly {
		var err error
		warnings, err = guards.Check(ctx, key, nil)
		if err != nil && !errors.As(err, new(*actions.Impossible)) {
			return err
		}
	}
	g, enforced, err := guards.Standing(ctx, key)
	if err != nil {
		return err
	}
	if err := c.printGuard(key, g, enforced); err != nil {
		return err
	}
	for _, meter := range g.Meters {
		if meter.Over() {
			warnings = append(warnings, "the budget is spent already, at "+meter.String())
		}
	}
	if !enforced {
		warnings = append(warnings, "no reins is running, so nothing enforces these rules: start `reins` or `reins watch`")
	}
	c.warnEach(warnings)
	return nil
}

func (c *cli) warnEach(warnings []string) {
	for _, warning := range warnings {
		c.warn("%s", warning)
	}
}

func (c *cli) printGuard(key event.SessionKey, g guard.Guard, enforced bool) error {
	if c.json {
		return wire.WriteLine(c.stdout, newGuardLine(key, g, enforced))
	}
	list := newTable("SETTING", "VALUE", "FROM", "USED")
	for _, field := range guard.Fields() {
		var used string
		if meter, set := g.Meter(field.Key); set {
			used = meter.String()
		}
		list.add(string(field.Key), g.Settings[field.Key], string(g.Sources[field.Key]), used)
	}
	return list.write(c.stdout)
}

type guardLine struct {
	Session  *string           `json:"session"`
	Enforced bool              `json:"enforced"`
	Settings map[string]string `json:"settings"`
	Budgets  []budgetLine      `json:"budgets"`
}

type budgetLine struct {
	Rule  guard.Key `json:"rule"`
	Used  float64   `json:"used"`
	Limit float64   `json:"limit"`
}

func newGuardLine(key event.SessionKey, g guard.Guard, enforced bool) guardLine {
	line := guardLine{Enforced: enforced, Settings: map[string]string{}, Budgets: []budgetLine{}}
	if !key.IsZero() {
		line.Session = &key.ID
	}
	for key, value := range g.Settings {
		line.Settings[strings.ReplaceAll(string(key), "-", "_")] = value
	}
	for _, meter := range g.Meters {
		line.Budgets = append(line.Budgets, budgetLine{meter.Key, meter.Used, meter.Limit})
	}
	return line
}

type firingLine struct {
	Session  string     `json:"session"`
	Seq      int        `json:"seq"`
	Time     time.Time  `json:"time"`
	Rule     guard.Key  `json:"rule"`
	Action   event.Verb `json:"action"`
	Evidence string     `json:"evidence"`
}

func (c *cli) replayGuard(ctx context.Context, guards guardService, key event.SessionKey, changes guard.Settings) error {
	firings, warnings, err := guards.Replay(ctx, key, changes)
	if err != nil {
		return err
	}
	defer c.warnEach(warnings)
	if !c.json && len(firings) == 0 {
		return c.printf("No rule would have fired in %s.\n", human.ShortID(key.ID))
	}
	line := func(f guard.Firing) firingLine {
		return firingLine{key.ID, f.Seq, f.Time.UTC(), f.Rule, f.Verb, f.Finding}
	}
	return printList(c, firings, line, newTable(">SEQ", "TIME", "RULE", "ACTION", "EVIDENCE"), func(f guard.Firing) []string {
		return []string{strconv.Itoa(f.Seq), localTime(f.Time), string(f.Rule), string(f.Verb), f.Finding}
	})
}
