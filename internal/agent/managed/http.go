package managed

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"reins/internal/agent"
)

var errNoKey = errors.New("neither ANTHROPIC_API_KEY nor ANTHROPIC_AUTH_TOKEN is set")

// api makes the few requests that reins needs. A test compares them with those of the official SDK,
// which would make every build and every start slower.
type api struct {
	origin string
	header http.Header
	hasKey bool
}

func newAPI(env agent.Env) *api {
	a := &api{origin: cmp.Or(env.Getenv("ANTHROPIC_BASE_URL"), "https://api.anthropic.com"), hasKey: true, header: http.Header{
		"Accept": {"application/json"}, "Anthropic-Version": {"2023-06-01"}, "Anthropic-Beta": {"managed-agents-2026-04-01"}}}
	if key := env.Getenv("ANTHROPIC_API_KEY"); key != "" {
		a.header.Set("X-Api-Key", key)
	} else if token := env.Getenv("ANTHROPIC_AUTH_TOKEN"); token != "" {
		a.header.Set("Authorization", "Bearer "+token)
	} else {
		a.hasKey = false
	}
	if workspace := env.Getenv("ANTHROPIC_WORKSPACE_ID"); workspace != "" {
		a.header.Set("Anthropic-Workspace-Id", workspace)
	}
	return a
}

// refusal is an answer with the status of an error.
type refusal struct {
	status     int
	retryAfter time.Duration
	text       string
}

func (r refusal) Error() string { return r.text }

// refusalIn returns the zero refusal for any other error.
func refusalIn(err error) refusal {
	found, _ := errors.AsType[refusal](err)
	return found
}

func status(err error) int { return refusalIn(err).status }

// open makes one request, and returns the body of the answer unless that is a refusal.
func (a *api) open(ctx context.Context, method, path string, query url.Values, body []byte) (io.ReadCloser, error) {
	if !a.hasKey {
		return nil, errNoKey
	}
	address := strings.TrimSuffix(a.origin, "/") + "/" + path + strings.TrimSuffix("?beta=true&"+query.Encode(), "&")
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = a.header.Clone()
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	// Go would send the key along to wherever a redirect points.
	direct := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := direct.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusBadRequest {
		return response.Body, nil
	}
	defer response.Body.Close()
	const longestReason = 4 << 10
	reason, _ := io.ReadAll(io.LimitReader(response.Body, longestReason))   // the status says enough without it
	wait, _ := time.ParseDuration(response.Header.Get("Retry-After") + "s") // zero unless it is seconds
	return nil, refusal{response.StatusCode, wait, fmt.Sprintf("%s %q: %s %s", method, request.URL.Redacted(), response.Status, reason)}
}

// eachEvent hands use the name and the data of each server-sent event.
func eachEvent(stream io.Reader, use func(name, data string) error) error {
	const longestLine = 32 << 20
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, longestLine)
	var name string
	var data []string
	for lines.Scan() {
		field, value, _ := strings.Cut(lines.Text(), ":")
		switch value := strings.TrimPrefix(value, " "); {
		case field == "event":
			name = value
		case field == "data":
			data = append(data, value)
		case len(lines.Bytes()) == 0:
			if err := use(name, strings.Join(data, "\n")); err != nil {
				return err
			}
			name, data = "", nil
		}
	}
	return lines.Err()
}
