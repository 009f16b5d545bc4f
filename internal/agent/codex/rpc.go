package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/outside"
)

// connection speaks JSON-RPC to the daemon, over a WebSocket on its Unix socket.
type connection struct {
	socket *websocket.Conn
	lastID int
	// unasked holds the daemon's own requests and notifications that came while an answer was awaited.
	unasked []gjson.Result
}

// params are a request's parameters.
type params map[string]any

// talk connects for one short exchange. A connection that stayed would keep threads loaded.
func talk(ctx context.Context, path string, patience time.Duration, exchange func(context.Context, *connection) error) error {
	return daemonCall(path, "act", patience).Do(ctx, func(ctx context.Context) error { return connect(ctx, path, exchange) })
}

func daemonCall(path, name string, limit time.Duration) outside.Call {
	return outside.Call{Peer: "codex " + path, Name: name, Limit: limit}
}

func connect(ctx context.Context, path string, exchange func(context.Context, *connection) error) error {
	// The path is a link to one that is short enough for a socket.
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return fmt.Errorf("the Codex daemon: %w", err)
	}
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}}
	defer transport.CloseIdleConnections()
	socket, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}) //nolint:bodyclose // Dial does
	if err != nil {
		return fmt.Errorf("the Codex daemon: %w", err)
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(64 << 20)
	c := &connection{socket: socket}
	if _, err := c.call(ctx, "initialize", params{"clientInfo": params{"name": "reins", "version": "1"},
		"capabilities": params{"experimentalApi": true}}); err != nil {
		return err
	}
	if err := c.send(ctx, params{"method": "initialized"}); err != nil {
		return err
	}
	return exchange(ctx, c)
}

func (c *connection) send(ctx context.Context, message params) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.socket.Write(ctx, websocket.MessageText, data)
}

var errNoAnswer = errors.New("the Codex daemon did not answer")

// await returns the first message that matches.
func (c *connection) await(ctx context.Context, matches func(gjson.Result) bool) (gjson.Result, error) {
	for _, message := range c.unasked {
		if matches(message) {
			return message, nil
		}
	}
	for {
		_, data, err := c.socket.Read(ctx)
		if err != nil {
			return gjson.Result{}, fmt.Errorf("%w: %w", errNoAnswer, err)
		}
		message := gjson.ParseBytes(data)
		if matches(message) {
			return message, nil
		}
		c.unasked = append(c.unasked, message)
	}
}

func (c *connection) call(ctx context.Context, method string, arguments params) (gjson.Result, error) {
	c.lastID++
	id := fmt.Sprint("reins-", c.lastID)
	if err := c.send(ctx, params{"id": id, "method": method, "params": arguments}); err != nil {
		return gjson.Result{}, fmt.Errorf("the Codex daemon: %w", err)
	}
	answer, err := c.await(ctx, func(m gjson.Result) bool { return m.Get("id").Str == id })
	if failure := answer.Get("error"); failure.Exists() {
		err = fmt.Errorf("the Codex daemon refused %s: %s", method, failure.Get("message").Str)
	}
	return answer.Get("result"), err
}

// act is call for a request that changes something, and so may have done so without an answer.
func (c *connection) act(ctx context.Context, method string, arguments params) error {
	_, err := c.call(ctx, method, arguments)
	if errors.Is(err, errNoAnswer) {
		return fmt.Errorf("%w; %w", err, agent.ErrMayHaveArrived)
	}
	return err
}
