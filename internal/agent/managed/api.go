package managed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/outside"
	"reins/internal/poll"
)

const (
	requestTimeout = 15 * time.Second
	// A read is repeated readRetries times: after firstRetry, then twice that, or when the service says.
	readRetries = 2
	firstRetry  = 500 * time.Millisecond
	pageSize    = "100"
)

const sessionsPath = "v1/sessions"

func sessionPath(id string) string { return sessionsPath + "/" + url.PathEscape(id) }

// call makes one request whose answer is a JSON object.
func (a *api) call(ctx context.Context, method, path string, query url.Values, body []byte) (gjson.Result, error) {
	var answer []byte
	err := outside.Call{Peer: string(Name), Name: method, Limit: requestTimeout}.Do(ctx, func(ctx context.Context) error {
		response, err := a.open(ctx, method, path, query, body)
		if err != nil {
			return err
		}
		defer response.Close()
		answer, err = io.ReadAll(response)
		return err
	})
	object := gjson.ParseBytes(answer)
	if err == nil && (!gjson.ValidBytes(answer) || !object.IsObject()) {
		err = fmt.Errorf("%s %s: the answer is not a JSON object", method, path)
	}
	return object, err
}

// page reads one page of a list, and tries again after a failure that may pass.
func (a *api) page(ctx context.Context, path string, query url.Values) (gjson.Result, error) {
	for retries := 0; ; retries++ {
		page, err := a.call(ctx, http.MethodGet, path, query, nil)
		code := status(err)
		mayPass := code == 0 || code == http.StatusRequestTimeout || code == http.StatusConflict ||
			code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
		if err == nil || errors.Is(err, errNoKey) || !mayPass || retries == readRetries {
			return page, err
		}
		if poll.Sleep(ctx, cmp.Or(refusalIn(err).retryAfter, firstRetry<<retries)) != nil {
			return page, ctx.Err()
		}
	}
}

// list hands use each page of a list. Only a missing next_page ends it: a page may be empty.
func (a *api) list(ctx context.Context, path string, filter url.Values, use func([]gjson.Result) error) error {
	return a.listFrom(ctx, path, filter, new(string), use)
}

// listFrom is list from the page that token names, if any. It keeps the token at the page that use was last given.
func (a *api) listFrom(ctx context.Context, path string, filter url.Values, token *string, use func([]gjson.Result) error) error {
	query := url.Values{"limit": {pageSize}}
	maps.Copy(query, filter)
	if *token != "" {
		query.Set("page", *token)
	}
	for {
		page, err := a.page(ctx, path, query)
		if err == nil {
			*token = query.Get("page")
			err = use(page.Get("data").Array())
		}
		next := page.Get("next_page").Str
		if err != nil || next == "" {
			return err
		}
		if next == query.Get("page") {
			return fmt.Errorf("GET %s: a page names itself as the next", path)
		}
		query.Set("page", next)
	}
}

// stream calls opened once it is connected, then use for each event, until the stream ends.
func (a *api) stream(ctx context.Context, session string, opened func(), use func(gjson.Result)) error {
	response, err := a.open(ctx, http.MethodGet, sessionPath(session)+"/events/stream", nil, nil)
	if err != nil {
		return err
	}
	defer response.Close()
	opened()
	return eachEvent(response, func(name, data string) error {
		switch {
		case name == "" || name == "ping" || data == "":
		case name == "error" || !gjson.Valid(data):
			return fmt.Errorf("the stream failed: %s", data)
		default:
			use(gjson.Parse(data))
		}
		return nil
	})
}

// outgoing is an event that a client sends.
type outgoing struct {
	Type        string      `json:"type"`
	Content     []textBlock `json:"content,omitempty"`
	ToolUseID   string      `json:"tool_use_id,omitempty"`
	Result      string      `json:"result,omitempty"`
	DenyMessage string      `json:"deny_message,omitempty"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// send tries once. The service has no idempotency key, so a second try could deliver it twice.
func (a *api) send(ctx context.Context, session string, e outgoing) error {
	body, _ := json.Marshal(map[string][]outgoing{"events": {e}}) // it holds only strings
	_, err := a.call(ctx, http.MethodPost, sessionPath(session)+"/events", nil, body)
	network, isNetwork := errors.AsType[*net.OpError](err)
	neverLeft := errors.Is(err, errNoKey) || isNetwork && network.Op == "dial"
	if refused := status(err) != 0 && status(err) < http.StatusInternalServerError; err == nil || neverLeft || refused {
		return err
	}
	return fmt.Errorf("%w; %w", err, agent.ErrMayHaveArrived)
}
