package hermes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/agent/sqlrows"
	"reins/internal/event"
	"reins/internal/outside"
	"reins/internal/proc"
	"reins/internal/safetext"
)

const channelHTTP event.Channel = "http"

// servedSessions reports the sessions that a gateway's API has run since it started. Address is the gateway's home.
func servedSessions(ctx context.Context, processes []*live.Process, recent []event.Session) (reports []live.Report) {
	for _, gateway := range processes {
		if gateway.Role != live.Server {
			continue
		}
		err := sqlrows.Read(ctx, gateway.Folder, func(db *sqlrows.DB, _ sqlrows.Schema) error {
			for _, session := range recent {
				row, err := db.One(ctx, "SELECT source FROM sessions WHERE id = ?", session.Key.ID)
				if err != nil {
					return err
				}
				if row.Text("source") != "api_server" || session.UpdatedAt.Before(gateway.Started) {
					continue
				}
				instance := agent.Instance{Session: session.Key.ID, Cwd: session.Cwd, Address: filepath.Dir(gateway.Folder)}
				instance.State, instance.Why = live.LogState(gateway.Started, session)
				reports = append(reports, live.Report{Instance: instance, Holder: gateway, Fallback: true})
			}
			return nil
		})
		if err != nil {
			slog.Debug("the sessions of a Hermes gateway", "pid", gateway.PID, "error", err)
		}
	}
	return reports
}

// settingsOf returns a gateway's variables. Those of its .env come first, since Hermes lets them win.
func settingsOf(home string, gateway proc.ID) proc.Environ {
	var settings proc.Environ
	file, _ := os.ReadFile(filepath.Join(home, ".env")) // it need not exist
	for _, line := range slices.Backward(strings.Split(string(file), "\n")) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		value, _, _ = strings.Cut(value, " #")
		settings = append(settings, strings.TrimSpace(name)+"="+strings.Trim(strings.TrimSpace(value), `"'`))
	}
	env, _ := gateway.Environ()
	return append(settings, env...)
}

// router offers the API only between turns: what acts on a turn needs its run's id, which only the run's client has.
type router struct{}

func (router) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: channelHTTP, Actions: []event.Verb{event.VerbSteer}, When: "between the turns of a session of its API server"}}
}

func (router) Routes(_ context.Context, target agent.Target) []agent.Route {
	instance := target.Instance
	if instance.Address == "" || len(instance.Shared) == 0 {
		return nil
	}
	settings := settingsOf(instance.Address, instance.Shared[len(instance.Shared)-1])
	key, host := settings.Get("API_SERVER_KEY"), settings.Get("API_SERVER_HOST")
	if host == "" || host == "0.0.0.0" || host == "localhost" {
		host = "127.0.0.1"
	}
	switch {
	case key == "":
		return []agent.Route{{Channel: channelHTTP, Closed: "API_SERVER_KEY is neither in the gateway's environment nor in its .env"}}
	case !net.ParseIP(host).IsLoopback():
		return []agent.Route{{Channel: channelHTTP, Closed: "the gateway's API does not listen on a loopback address"}}
	}
	server := api{net.JoinHostPort(host, cmp.Or(settings.Get("API_SERVER_PORT"), "8642")), key}
	return []agent.Route{{Channel: channelHTTP, AsUser: true, States: []event.State{event.StateIdle, event.StateLimited},
		Steer: func(ctx context.Context, text, mark string) error {
			return outside.Call{Peer: "hermes " + server.address, Name: "run", Limit: 30 * time.Second}.Do(ctx, func(ctx context.Context) error {
				return server.startRun(ctx, instance.Session, text, mark)
			})
		}}}
}

type api struct{ address, key string }

func (a api) startRun(ctx context.Context, session, text, mark string) error {
	body, _ := json.Marshal(map[string]string{"session_id": session, "input": text}) // strings always encode
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+a.address+"/v1/runs", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+a.key)
	request.Header.Set("Idempotency-Key", strings.ReplaceAll(mark, " ", "-"))
	// A transport of its own follows no redirect and asks no proxy.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("%w; %w", err, agent.ErrMayHaveArrived)
		}
		return fmt.Errorf("the API of Hermes at %s: %w", a.address, err)
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 300))
	return fmt.Errorf("the API of Hermes at %s answered %s: %s", a.address, response.Status, safetext.Line(string(answer)))
}
