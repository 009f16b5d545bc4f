package opencode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/live"
	"reins/internal/event"
	"reins/internal/jsontext"
	"reins/internal/outside"
	"reins/internal/proc"
	"reins/internal/safetext"
)

const channelHTTP event.Channel = "http"

const (
	lookPatience = 3 * time.Second
	actPatience  = 30 * time.Second
)

// address returns where a process serves its API on this machine, or "". Without --port a terminal
// interface listens nowhere, and a server picks a port that its command line does not tell.
func address(line live.Line) string {
	port, err := strconv.ParseUint(line.Value(`--port`), 10, 16)
	if err != nil || port == 0 {
		return ""
	}
	host := line.Value(`--hostname`)
	if host == "" || host == "0.0.0.0" || host == "localhost" {
		host = "127.0.0.1"
	}
	if !net.ParseIP(host).IsLoopback() {
		return ""
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10))
}

// api is the HTTP API of one process.
type api struct {
	address string
	// env holds its password, if it has one.
	env proc.Environ
}

func (a api) request(ctx context.Context, method, path string, body any) (gjson.Result, error) {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body) // maps of strings always encode
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+a.address+path, bytes.NewReader(data))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	if password := a.env.Get("OPENCODE_SERVER_PASSWORD"); password != "" {
		request.SetBasicAuth(cmp.Or(a.env.Get("OPENCODE_SERVER_USERNAME"), "opencode"), password)
	}
	// A transport of its own follows no redirect and asks no proxy.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		if method == http.MethodPost && ctx.Err() != nil {
			err = fmt.Errorf("%w; %w", err, agent.ErrMayHaveArrived)
		}
		return gjson.Result{}, fmt.Errorf("OpenCode at %s: %w", a.address, err)
	}
	defer response.Body.Close()
	data, err = io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("OpenCode at %s answered %s: %.300s", a.address, response.Status, safetext.Line(string(data)))
	}
	return gjson.ParseBytes(data), err
}

func (a api) get(ctx context.Context, path string) (gjson.Result, error) {
	return a.request(ctx, http.MethodGet, path, nil)
}

func (a api) post(ctx context.Context, path string, body any) error {
	return a.call("post", actPatience).Do(ctx, func(ctx context.Context) error {
		_, err := a.request(ctx, http.MethodPost, path, body)
		return err
	})
}

func (a api) call(name string, limit time.Duration) outside.Call {
	return outside.Call{Peer: "opencode " + a.address, Name: name, Limit: limit}
}

// askServers gets the word of each process that has a port. For one that does not answer, the
// screen and the log decide.
func askServers(ctx context.Context, processes []*live.Process, recent []event.Session) (reports []live.Report) {
	for _, p := range processes {
		if p.Address == "" {
			continue
		}
		server := api{p.Address, p.Env}
		busy, err := outside.Read(ctx, server.call("status", lookPatience), server.busy)
		if err != nil {
			continue
		}
		for _, session := range recent {
			instance, isBusy := busy[session.Key.ID]
			if !isBusy {
				// An idle session is in no process's list.
				if p.Role != live.Server || session.Cwd != p.Dir || session.UpdatedAt.Before(p.Started) {
					continue
				}
				instance.State = event.StateIdle
			}
			instance.Session, instance.Cwd, instance.Address = session.Key.ID, session.Cwd, p.Address
			instance.Why = fmt.Sprintf("the API at %s says that it is %s", p.Address, instance.State)
			reports = append(reports, live.Report{Instance: instance, Holder: p, Fallback: !isBusy})
		}
	}
	return reports
}

// busy returns the state of each session that is at work or waits for an answer.
func (a api) busy(ctx context.Context) (map[string]agent.Instance, error) {
	statuses, err := a.get(ctx, "/session/status")
	busy := map[string]agent.Instance{}
	for id, status := range statuses.Map() {
		if status.Get("type").Str != "idle" {
			busy[id] = agent.Instance{State: event.StateWorking}
		}
	}
	if err != nil || len(busy) == 0 {
		return nil, err
	}
	for _, id := range slices.Collect(maps.Keys(busy)) {
		if root := a.root(ctx, id); busy[root].State == "" { // a subagent works on after its parent's turn
			busy[root] = agent.Instance{State: event.StateIdle, Pending: true}
		}
	}
	for _, kind := range []agent.AskKind{agent.AskQuestion, agent.AskPermission} {
		requests, err := a.get(ctx, "/"+string(kind))
		if err != nil {
			return nil, err
		}
		for _, request := range slices.Backward(requests.Array()) { // the first is the one on the screen
			busy[a.root(ctx, request.Get("sessionID").Str)] = agent.Instance{State: event.StateBlocked, Ask: askOf(kind, request)}
		}
	}
	return busy, nil
}

// root returns the top-level session that a subagent works for, or else the session itself.
func (a api) root(ctx context.Context, id string) string {
	session, _ := a.get(ctx, sessionPath(id))
	if parent := session.Get("parentID").Str; parent != "" {
		return a.root(ctx, parent)
	}
	return id
}

func askOf(kind agent.AskKind, request gjson.Result) agent.Ask {
	return agent.Ask{ID: request.Get("id").Str, Kind: kind, Tool: request.Get("permission").Str,
		Text: cmp.Or(request.Get("metadata.command").Str, permissionText(request.Get("patterns"), request.Get("metadata")))}.WithQuestions(request.Get("questions"))
}

// permissionText is empty for a request that names only "*", as that of an MCP tool does. The log has its arguments.
func permissionText(patterns, metadata gjson.Result) string {
	text := strings.TrimSpace(jsontext.Flatten(patterns) + "\n" + jsontext.Flatten(metadata))
	if text == "*" {
		return ""
	}
	return text
}

func sessionPath(id string) string { return "/session/" + url.PathEscape(id) }

type router struct{}

func (router) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: channelHTTP, When: "if it was started with --port",
		Actions: []event.Verb{event.VerbSteer, event.VerbInterrupt, event.VerbApprove, event.VerbDeny, event.VerbAnswer}}}
}

func (router) Routes(_ context.Context, target agent.Target) []agent.Route {
	instance := target.Instance
	switch {
	case instance.Session == "" || instance.Doubt != "": // the wrong process would run the session a second time
		return nil
	case instance.Address == "":
		return []agent.Route{{Channel: channelHTTP, Closed: "OpenCode was started without --port, so it has no API"}}
	}
	owner := instance.Process
	if owner.IsZero() {
		owner = instance.Shared[len(instance.Shared)-1]
	}
	env, _ := owner.Environ()
	server, path := api{instance.Address, env}, sessionPath(instance.Session)
	return []agent.Route{{
		Channel: channelHTTP, AsUser: true,
		// A rejected request ends the turn, and a steer that waited behind it is never answered.
		States:    []event.State{event.StateIdle, event.StateWorking, event.StateLimited},
		Steer:     func(ctx context.Context, text, _ string) error { return server.prompt(ctx, path, text) },
		Interrupt: func(ctx context.Context) error { return server.post(ctx, path+"/abort", nil) },
		Answer:    func(ctx context.Context, answer agent.Answer) error { return server.answer(ctx, instance.Ask, answer) },
		Carries:   agent.AnswerParts{Always: true, Choices: true},
	}}
}

func (a api) answer(ctx context.Context, ask agent.Ask, answer agent.Answer) error {
	path, reply := "/"+string(ask.Kind)+"/"+url.PathEscape(ask.ID)+"/reply", "reject"
	switch {
	case len(answer.Choices) > 0:
		var answers [][]string
		for _, choice := range answer.Choices {
			answers = append(answers, choice.Values())
		}
		return a.post(ctx, path, map[string][][]string{"answers": answers})
	case answer.Always:
		reply = "always"
	case answer.Approve:
		reply = "once"
	}
	return a.post(ctx, path, map[string]string{"reply": reply})
}

// prompt names the session's agent and model. Without them the defaults apply, and a steer would
// take a session out of plan mode.
func (a api) prompt(ctx context.Context, path, text string) error {
	session, err := outside.Read(ctx, a.call("session", actPatience), func(ctx context.Context) (gjson.Result, error) { return a.get(ctx, path) })
	if err != nil {
		return err
	}
	var body struct {
		Parts   []map[string]string `json:"parts"`
		Agent   string              `json:"agent,omitempty"`
		Model   map[string]string   `json:"model,omitempty"`
		Variant string              `json:"variant,omitempty"`
	}
	body.Parts, body.Agent = []map[string]string{{"type": "text", "text": text}}, session.Get("agent").Str
	if model := session.Get("model"); model.IsObject() {
		body.Model, body.Variant = map[string]string{"providerID": model.Get("providerID").Str, "modelID": model.Get("id").Str}, model.Get("variant").Str
	}
	return a.post(ctx, path+"/prompt_async", body)
}
