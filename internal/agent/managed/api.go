package managed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/anthropics/anthropic-sdk-go/packages/ssestream"
	"github.com/tidwall/gjson"

	"reins/internal/agent"
)

const (
	requestTimeout = 15 * time.Second
	// readRetries is how often the SDK repeats a read. It backs off, and honours Retry-After.
	readRetries = 2
	pageSize    = "100"
)

var errNoKey = errors.New("neither ANTHROPIC_API_KEY nor ANTHROPIC_AUTH_TOKEN is set")

// api makes the SDK's untyped requests: the archive wants each event's own bytes, also of a type
// that the SDK does not know, and the typed services would add megabytes to the program.
type api struct {
	origin string
	client anthropic.Client
	hasKey bool
}

func newAPI(env agent.Env) *api {
	a := &api{origin: cmp.Or(env.Getenv("ANTHROPIC_BASE_URL"), "https://api.anthropic.com"), hasKey: true}
	// Go would send the key along to wherever a redirect points.
	direct := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	options := []option.RequestOption{option.WithBaseURL(a.origin), option.WithHTTPClient(direct), option.WithMaxRetries(readRetries),
		option.WithHeader("anthropic-beta", "managed-agents-2026-04-01"), option.WithQuery("beta", "true")}
	if key := env.Getenv("ANTHROPIC_API_KEY"); key != "" {
		options = append(options, option.WithAPIKey(key))
	} else if token := env.Getenv("ANTHROPIC_AUTH_TOKEN"); token != "" {
		options = append(options, option.WithAuthToken(token))
	} else {
		a.hasKey = false
	}
	if workspace := env.Getenv("ANTHROPIC_WORKSPACE_ID"); workspace != "" {
		options = append(options, option.WithHeader("anthropic-workspace-id", workspace))
	}
	a.client.Options = options
	return a
}

const sessionsPath = "v1/sessions"

func sessionPath(id string) string { return sessionsPath + "/" + url.PathEscape(id) }

// page is one page of a list, or the answer to a send.
func (a *api) page(ctx context.Context, method, path string, body any, options ...option.RequestOption) (gjson.Result, error) {
	if !a.hasKey {
		return gjson.Result{}, errNoKey
	}
	var answer []byte
	options = append(options, option.WithRequestTimeout(requestTimeout))
	if err := a.client.Execute(ctx, method, path, body, &answer, options...); err != nil {
		return gjson.Result{}, err
	}
	page := gjson.ParseBytes(answer)
	if !gjson.ValidBytes(answer) || !page.IsObject() {
		return page, fmt.Errorf("%s %s: the answer is not a JSON object", method, path)
	}
	return page, nil
}

// list hands use each page of a list. Only a missing next_page ends it: a page may be empty.
func (a *api) list(ctx context.Context, path string, filter url.Values, use func([]gjson.Result) error) error {
	query := url.Values{"limit": {pageSize}}
	maps.Copy(query, filter)
	for {
		page, err := a.page(ctx, http.MethodGet, path+"?"+query.Encode(), nil)
		if err == nil {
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
	var response *http.Response
	if err := a.client.Get(ctx, sessionPath(session)+"/events/stream", nil, &response, option.WithMaxRetries(0)); err != nil {
		return err
	}
	events := ssestream.NewStream[json.RawMessage](ssestream.NewDecoder(response), nil)
	defer func() { _ = events.Close() }()
	opened()
	for events.Next() {
		use(gjson.ParseBytes(events.Current()))
	}
	return events.Err()
}

// outgoing is an event that a client sends.
type outgoing struct {
	Type      string      `json:"type"`
	Content   []textBlock `json:"content,omitempty"`
	ToolUseID string      `json:"tool_use_id,omitempty"`
	Result    string      `json:"result,omitempty"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// send tries once. The service has no idempotency key, so a second try could deliver it twice.
func (a *api) send(ctx context.Context, session string, e outgoing) error {
	body := map[string][]outgoing{"events": {e}}
	_, err := a.page(ctx, http.MethodPost, sessionPath(session)+"/events", body, option.WithMaxRetries(0))
	network, isNetwork := errors.AsType[*net.OpError](err)
	neverLeft := errors.Is(err, errNoKey) || isNetwork && network.Op == "dial"
	if refused := status(err) != 0 && status(err) < http.StatusInternalServerError; err == nil || neverLeft || refused {
		return err
	}
	return fmt.Errorf("%w; %w", err, agent.ErrMayHaveArrived)
}

// status returns the HTTP status of a failed request, or zero.
func status(err error) int {
	if failure, ok := errors.AsType[*anthropic.Error](err); ok {
		return failure.StatusCode
	}
	return 0
}

// retryAfter returns how long the service asked us to wait, or zero.
func retryAfter(err error) time.Duration {
	failure, ok := errors.AsType[*anthropic.Error](err)
	if !ok || failure.Response == nil {
		return 0
	}
	wait, _ := time.ParseDuration(failure.Response.Header.Get("Retry-After") + "s") // zero unless it is seconds
	return wait
}
