package managed

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/tidwall/gjson"

	"reins/internal/agent"
)

func TestRequestsAreThoseOfTheOfficialSDK(t *testing.T) {
	requests := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := fmt.Sprint(r.Method, r.URL.Path, r.URL.Query(), gjson.ParseBytes(body).Value())
		for _, name := range []string{"Accept", "Content-Type", "Anthropic-Version", "Anthropic-Beta", "X-Api-Key", "Authorization"} {
			request += fmt.Sprint(" ", r.Header.Values(name))
		}
		requests <- request
		if r.URL.Path == "/v1/sessions/s/events/stream" {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, ": a comment\n\nevent: ping\ndata: {}\n\nevent: agent.message\r\ndata: {\"id\":\r\ndata:\"a\"}\r\n\r\nevent: error\ndata: {}\n\n")
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"data":[]}`)
	}))
	defer server.Close()
	ctx, ignore := t.Context(), func([]gjson.Result) error { return nil }
	for variable, credential := range map[string]option.RequestOption{
		"ANTHROPIC_API_KEY": option.WithAPIKey("secret"), "ANTHROPIC_AUTH_TOKEN": option.WithAuthToken("secret"),
	} {
		variables := map[string]string{"ANTHROPIC_BASE_URL": server.URL, variable: "secret"}
		ours := newAPI(agent.Env{Getenv: func(name string) string { return variables[name] }})
		sdk := anthropic.NewBetaSessionService(option.WithBaseURL(server.URL), credential)
		same := func(errs ...error) {
			t.Helper()
			if err := errors.Join(errs...); err != nil {
				t.Fatal(err)
			}
			if got, want := <-requests, <-requests; got != want {
				t.Errorf("reins sends %s\nthe SDK sends %s", got, want)
			}
		}
		limit := anthropic.Int(100)
		same(ours.list(ctx, sessionsPath, url.Values{"include_archived": {"true"}}, ignore),
			errorOf(sdk.List(ctx, anthropic.BetaSessionListParams{Limit: limit, IncludeArchived: anthropic.Bool(true)})))
		same(ours.list(ctx, sessionPath("s")+"/events", url.Values{"order": {"asc"}}, ignore),
			errorOf(sdk.Events.List(ctx, "s", anthropic.BetaSessionEventListParams{Limit: limit, Order: "asc"})))
		same(ours.list(ctx, sessionPath("s")+"/threads", nil, ignore),
			errorOf(sdk.Threads.List(ctx, "s", anthropic.BetaSessionThreadListParams{Limit: limit})))
		same(ours.send(ctx, "s", outgoing{Type: "user.tool_confirmation", ToolUseID: "t", Result: "allow"}),
			errorOf(sdk.Events.Send(ctx, "s", anthropic.BetaSessionEventSendParams{Events: []anthropic.BetaManagedAgentsEventParamsUnion{{
				OfUserToolConfirmation: &anthropic.BetaManagedAgentsUserToolConfirmationEventParams{Type: "user.tool_confirmation", ToolUseID: "t", Result: "allow"},
			}}})))

		var got, want []string
		err := ours.stream(ctx, "s", func() {}, func(e gjson.Result) { got = append(got, e.Get("id").Str) })
		stream := sdk.Events.StreamEvents(ctx, "s", anthropic.BetaSessionEventStreamParams{})
		for stream.Next() {
			want = append(want, stream.Current().ID)
		}
		if len(got) != 1 || !slices.Equal(got, want) || err == nil || stream.Err() == nil {
			t.Errorf("reins reads %q and %v from a stream, and the SDK %q and %v", got, err, want, stream.Err())
		}
		same(stream.Close())
	}
}

func errorOf[T any](_ T, err error) error { return err }
