package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
	"reins/internal/outside"
	"reins/internal/proc"
	"reins/internal/safetext"
)

const channelGateway event.Channel = "gateway"

const (
	// remembered is how long a conversation that rests still counts as the gateway's.
	remembered = 7 * 24 * time.Hour
	// callPatience is for the gateway's answer. Its command takes a while to start on top of that.
	callPatience = 30 * time.Second
)

// Control returns the controller of OpenClaw.
func Control(env agent.Env) agent.Controller {
	control := &controller{roots: sync.OnceValue(folders{env}.Roots)}
	return agent.Controller{Finder: control, Routers: []agent.Router{control}}
}

// gateway is the process that runs every session of one state directory.
type gateway struct {
	process     proc.ID
	dir, config string
	port        int64
}

// gatewayOf reads the gateway's lock file, which outlives a crash.
func gatewayOf(dir string) (gateway, bool) {
	data, _ := os.ReadFile(filepath.Join(dir, "tmp", "openclaw-"+strconv.Itoa(os.Getuid()), "gateway.state.lock"))
	if len(data) == 0 {
		return gateway{}, false
	}
	lock := gjson.ParseBytes(data)
	info, err := proc.Find(int(lock.Get("pid").Int()))
	args, _ := info.Args()
	// A later process with the same pid began after the lock was taken.
	if err != nil || !strings.Contains(strings.Join(args, " "), "openclaw") || info.StartedAt().After(lock.Get("createdAt").Time().Add(time.Minute)) {
		return gateway{}, false
	}
	// A copy of the directory has a copy of the lock.
	own, _ := os.Stat(dir)
	named, err := info.Stat(lock.Get("stateDir").Str)
	return gateway{info.ID, dir, lock.Get("configPath").Str, lock.Get("port").Int()}, err == nil && os.SameFile(own, named)
}

type controller struct {
	roots func() []string

	mu       sync.Mutex
	gateways []gateway
	revision int64
	found    []agent.Instance
}

func (c *controller) Find(ctx context.Context, logs agent.Logs) ([]agent.Instance, error) {
	var gateways []gateway
	for _, root := range c.roots() {
		if g, runs := gatewayOf(filepath.Dir(root)); runs {
			gateways = append(gateways, g)
		}
	}
	if len(gateways) == 0 {
		return nil, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	revision, err := logs.Revision(ctx)
	if err == nil && (revision != c.revision || !slices.Equal(gateways, c.gateways)) {
		c.found, err = conversations(ctx, logs, gateways)
		if err == nil {
			c.gateways, c.revision = gateways, revision
		}
	}
	return slices.Clone(c.found), err
}

// conversations returns the newest session of each key, because the gateway knows only keys.
func conversations(ctx context.Context, logs agent.Logs, gateways []gateway) (found []agent.Instance, _ error) {
	sessions, err := logs.Sessions(ctx, time.Now().Add(-remembered))
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(sessions, func(a, b event.Session) int { return b.StartedAt.Compare(a.StartedAt) })
	for _, g := range gateways {
		started, taken := g.process.StartedAt(), map[string]bool{"": true}
		for _, session := range sessions {
			state, why := live.LogState(started, session)
			if taken[session.Address] || state == event.StateIdle && isJob(session.Address) {
				continue
			}
			trace, err := logs.Trace(ctx, session.Key.ID)
			if err != nil {
				return nil, err
			}
			if live.Within(g.dir, trace.Paths) {
				taken[session.Address] = true
				found = append(found, agent.Instance{Session: session.Key.ID, Shared: []proc.ID{g.process}, Cwd: session.Cwd, Address: g.dir,
					State: state, Why: fmt.Sprintf("gateway process %d runs, and %s", g.process.PID, why)})
			}
		}
	}
	return found, nil
}

// isJob reports whether a key is that of a run that is over when its turn is.
func isJob(key string) bool {
	return strings.Contains(":"+key, ":cron:") || strings.Contains(":"+key, ":hook:")
}

func (*controller) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: channelGateway, Actions: []event.Verb{event.VerbSteer, event.VerbInterrupt}, When: "while it runs on this machine"}}
}

func (*controller) Routes(_ context.Context, target agent.Target) []agent.Route {
	if target.Instance.Address == "" {
		return nil
	}
	g, runs := gatewayOf(target.Instance.Address)
	if !runs {
		return nil
	}
	type steer struct {
		Key         string `json:"sessionKey"`
		Message     string `json:"message"`
		QueueMode   string `json:"queueMode"`
		Idempotency string `json:"idempotencyKey"`
	}
	type abort struct {
		Key         string `json:"key"`
		ClearQueued bool   `json:"clearQueued"`
	}
	key := target.Session.Address
	return []agent.Route{{Channel: channelGateway, AsUser: true,
		// Not sessions.steer, which despite its name interrupts.
		Steer: func(ctx context.Context, text, mark string) error {
			return g.call(ctx, "chat.send", steer{key, text, "steer", strings.ReplaceAll(strings.Trim(mark, "[]"), " ", "-")})
		},
		Interrupt: func(ctx context.Context) error { return g.call(ctx, "sessions.abort", abort{key, true}) },
	}}
}

// call runs OpenClaw's own command as the gateway's user would, so that it finds the same
// configuration and credentials. Naming the port keeps it from a remote gateway.
func (g gateway) call(ctx context.Context, method string, params any) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	env, err := g.process.Environ()
	if err != nil {
		return fmt.Errorf("the gateway: %w", err)
	}
	path := env.Get("PATH") + string(filepath.ListSeparator) + os.Getenv("PATH")
	args := []string{"env", "openclaw", "gateway", "call", method, "--json", "--params", string(encoded),
		"--port", strconv.FormatInt(g.port, 10), "--timeout", strconv.FormatInt(callPatience.Milliseconds(), 10)}
	out, failure := outside.Call{Peer: "openclaw gateway", Name: method, Limit: 3 * callPatience}.Run(ctx, args, func(cmd *exec.Cmd) {
		cmd.Env = slices.Concat(env, []string{"PATH=" + path, "OPENCLAW_STATE_DIR=" + g.dir, "OPENCLAW_CONFIG_PATH=" + g.config})
	})
	if failure == nil {
		return nil
	}
	message := cmp.Or(gjson.Get(out.Stdout, "error.message").Str, out.Stderr, failure.Error())
	err = fmt.Errorf("openclaw gateway call %s: %.300s", method, safetext.Line(message))
	if ctx.Err() != nil || errors.Is(failure, outside.ErrSilent) || strings.Contains(message, "timeout") {
		return fmt.Errorf("%w; %w", err, agent.ErrMayHaveArrived)
	}
	return err
}
