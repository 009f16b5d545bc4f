package actions

import (
	"context"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
)

func restartVerb() Verb {
	return Verb{
		Name:    event.VerbRestart,
		Summary: "Start an agent again with a fresh context and a better first prompt",
		Help: `Stops the agent and its tools, and starts it again in the same pane and directory, with its flags and environment.
Without --prompt it gets its first prompt, followed by what you have told it since.`,
		Flags:           []Flag{promptFlag("the new first prompt")},
		Timeout:         3 * time.Minute,
		Fits:            isLive,
		ReplacesProcess: true,
		DropsContext:    true,
		plan:            planRestart,
		prepare:         improveFirstPrompt,
		steps:           map[step]stepFunc{stepNone: sendRestart, stepStopping: relaunch, stepStarted: awaitSuccessor},
		firstPrompt:     ownText,
		prove:           proveSuccessor,
	}
}

func canRestart(r agent.Route) bool { return r.Restart != nil }

func planRestart(ctx context.Context, s *Service, v *view, request Request) (Plan, error) {
	if route, ok := v.route(canRestart); ok {
		return Plan{Channel: route.Channel, Why: "the " + string(route.Channel) + " channel restarts it"}, nil
	}
	if err := replaceable(v); err != nil {
		return Plan{}, err
	}
	return planSuccessor(ctx, s, v, request)
}

// improveFirstPrompt gives a request without a prompt the first one, and the operator's corrections.
func improveFirstPrompt(ctx context.Context, s *Service, v *view, p *progress) error {
	request := &p.Request
	if strings.TrimSpace(request.Text) != "" {
		return nil
	}
	brief, err := s.Brief(ctx, request.Session)
	if err != nil {
		return err
	}
	_, pulled := v.pulls(request.Verb)
	if _, configured := v.route(canRestart); brief.Goal == "" && !configured && !pulled {
		return &Impossible{"the log holds no first prompt", "give one with --prompt"}
	}
	request.Text = brief.Prompt()
	return s.validate(request)
}

func sendRestart(ctx context.Context, j *job) error {
	if route, ok := j.now.route(canRestart); ok {
		return restartThrough(ctx, j, route)
	}
	return relaunch(ctx, j)
}

// restartThrough leaves the whole restart to a channel of the agent's.
func restartThrough(ctx context.Context, j *job, route agent.Route) error {
	prompt, err := j.verb.firstPrompt(ctx, j)
	if err != nil {
		return failed(err)
	}
	return j.send(ctx, route, func(ctx context.Context) error { return route.Restart(ctx, prompt) })
}

func ownText(_ context.Context, j *job) (string, error) {
	if j.entry.Text == "" {
		return "", nil
	}
	return j.wording(j.entry.Text, true), nil
}
