// Package recovery offers to bring back the sessions that went down with the machine, or to let them go.
package recovery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reins/actions/observe"
	"reins/internal/event"
	"reins/internal/human"
	"reins/tui/look"
	"reins/tui/render"
	"reins/tui/ui"
)

// Sessions finds the lost sessions.
type Sessions interface {
	ui.Planner
	Lost(context.Context) ([]observe.Lost, error)
	Offered(context.Context, event.SessionKey) error
}

type feature struct {
	env      *ui.Env
	sessions Sessions
	looked   bool
}

// New returns the keys, and the offer that comes once the logs are read.
func New(env *ui.Env, sessions Sessions) ui.Feature {
	f := &feature{env: env, sessions: sessions}
	dismiss := func() { env.Send(ui.Submit{Request: env.Request(env.Open.Key(), event.VerbDismiss)}) }
	return ui.Feature{Handle: f.handle, Keys: ui.Group(ui.GroupAct,
		ui.BindIn(ui.Pane, "resume_all", "V", "resume all that crashed or went down with the machine", f.ask).Acting(),
		ui.BindIn(ui.Pane, "dismiss", "Z", "dismiss a crashed session", dismiss).HintWhen(env.Fits(event.VerbDismiss), 3, "dismiss").Acting())}
}

// found is the lost sessions, and what resuming them would lose.
type found struct {
	lost    []observe.Lost
	warning string
}

func (f *feature) find(ctx context.Context) (found, error) {
	lost, err := f.sessions.Lost(ctx)
	keys := make([]event.SessionKey, len(lost))
	for i, l := range lost {
		keys[i] = l.Key
	}
	return found{lost, ui.WarnOfLostFlags(ctx, f.sessions, event.VerbResume, keys)}, err
}

func (f *feature) handle(message ui.Message) {
	if _, states := message.(ui.StatesChanged); !states || f.looked || f.env.ReadOnly {
		return
	}
	f.looked = true
	ui.Load(f.env, nil, f.find, func(got found) {
		if !slices.ContainsFunc(got.lost, func(l observe.Lost) bool { return l.News }) || ui.Is(f.env.Focused(), ui.Dialog|ui.Typing) {
			return
		}
		f.offer(got.lost, got.warning)
	})
}

func (f *feature) ask() {
	ui.Load(f.env, &f.env.Preparing, f.find, func(got found) {
		if len(got.lost) == 0 {
			f.env.Say("no session was cut off")
			return
		}
		f.offer(got.lost, got.warning)
	})
}

func (f *feature) offer(lost []observe.Lost, warning string) {
	lines := []string{"These crashed, or were running when the machine went down. " + f.env.KeyFor("resume_all") + " asks again later.", ""}
	if warning != "" {
		lines = append(lines, warning, "")
	}
	for _, l := range lost {
		lines = append(lines, fmt.Sprintf("%s · %s · %s", look.Cut(render.Title(l.Session), 30), l.Key.Agent, f.env.Path(l.ListedUnder())))
	}
	all := func(verb event.Verb) func() {
		return func() {
			for _, l := range lost {
				request := f.env.Request(l.Key, verb)
				request.Terminal = nil // they cannot share it
				request.DropFlags = warning != ""
				f.env.Send(ui.Submit{Request: request})
			}
		}
	}
	// The menu may come unasked, so it takes no key that a hurried hand is likely to press.
	f.env.Offer(f.env.Menu("Resume "+human.Plural(len(lost), "session")+"?", strings.Join(lines, "\n"),
		ui.Choice{Key: "V", Label: "resume all", Run: all(event.VerbResume)},
		ui.Choice{Key: "Z", Label: "dismiss all", Run: all(event.VerbDismiss)}))
	f.env.Perform(func(ctx context.Context) error {
		for _, l := range lost {
			if err := f.sessions.Offered(ctx, l.Key); err != nil {
				return err
			}
		}
		return nil
	}, func() {})
}
