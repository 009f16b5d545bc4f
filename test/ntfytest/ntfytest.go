// Package ntfytest gives a test a real ntfy server with access control, and plays the phone.
package ntfytest

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"reins/internal/archivetest"
	"reins/internal/notify/ntfy"
	"reins/test/need"
)

// passwordHash is needed for an account, though only tokens are used.
const passwordHash = "$2a$10$A/YNgJadqyyTDTN7EHWO2uurS8/OKElLSQSSxR6laPIGJLc/8Jm6W"

// Server has two accounts. One may use every topic, and the other may only write to the reply topic.
// Anyone may use the topics whose names begin with "open".
type Server struct {
	ntfy.Settings
	// Down makes the server's front answer as a proxy does that has lost it.
	Down atomic.Bool
	// FailAt makes it answer so once, to the notification that is this many from now.
	FailAt atomic.Int32
	t      testing.TB
	direct *http.Client
	read   int
}

// Start runs the server until the test ends. It listens on a socket, behind a proxy on loopback, since it cannot pick a free port.
func Start(t testing.TB) *Server {
	t.Helper()
	need.Program(t, "ntfy")
	dir, err := os.MkdirTemp("", "ntfy") // a test's own folder is too long for a socket
	archivetest.Must(t, err)
	socket, config := filepath.Join(dir, "socket"), filepath.Join(dir, "server.yml")
	s := &Server{t: t, Settings: ntfy.Settings{Topic: "agents", ReplyTopic: "replies",
		Token: ntfy.Token("tk_" + strings.Repeat("a", 29)), ReplyToken: ntfy.Token("tk_" + strings.Repeat("b", 29))}}
	// With its default cache, in memory, ntfy fails a message that arrives while the topic is being read.
	archivetest.Must(t, os.WriteFile(config, []byte(`
listen-http: "-"
listen-unix: `+socket+`
behind-proxy: true
visitor-request-limit-burst: 1000000
auth-file: `+filepath.Join(dir, "users.db")+`
auth-startup-queries: "pragma journal_mode = WAL;"
cache-file: `+filepath.Join(dir, "cache.db")+`
cache-startup-queries: "pragma journal_mode = WAL; pragma synchronous = off;"
auth-default-access: deny-all
auth-users: ["me:`+passwordHash+`:admin", "buttons:`+passwordHash+`:user"]
auth-access: ["buttons:replies:write-only", "*:open*:read-write"]
auth-tokens: ["me:`+string(s.Token)+`", "buttons:`+string(s.ReplyToken)+`"]
`), 0o600))
	server := exec.Command("ntfy", "serve", "--config", config)
	server.Env = []string{"HOME=" + dir}
	archivetest.Must(t, server.Start())
	s.direct = &http.Client{Transport: &ownAddresses{Transport: http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}}}
	proxy := &httputil.ReverseProxy{Transport: s.direct.Transport, FlushInterval: -1,
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "localhost" },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Down.Load() || r.URL.Path == "/" && s.FailAt.Add(-1) == 0 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		_, _ = server.Process.Kill(), server.Wait()
		front.Close()
		_ = os.RemoveAll(dir)
	})
	s.Server = front.URL
	archivetest.Eventually(t, "ntfy listens", func() bool {
		response, err := s.direct.Get("http://localhost/v1/health")
		return err == nil && response.Body.Close() == nil
	})
	return s
}

// ownAddresses says that each request comes from another address. ntfy keeps one user for each
// address, so it may refuse one of two requests that come from the same at once.
type ownAddresses struct {
	http.Transport
	count atomic.Uint32
}

func (o *ownAddresses) RoundTrip(request *http.Request) (*http.Response, error) {
	n := o.count.Add(1)
	request = request.Clone(request.Context())
	request.Header.Set("X-Forwarded-For", net.IPv4(10, byte(n>>16), byte(n>>8), byte(n)).String())
	return o.Transport.RoundTrip(request)
}

// Notification is what the phone's app is given. Raw is all of it.
type Notification struct {
	Title, Message string
	Actions        []struct {
		Action, Label, URL, Method, Body string
		Headers                          map[string]string
	}
	Raw string `json:"-"`
}

// Code returns what a typed reply must begin with.
func (n Notification) Code() string {
	if found := regexp.MustCompile(`send (\w+) and then`).FindStringSubmatch(n.Message); found != nil {
		return found[1]
	}
	return ""
}

// Unread returns the notifications that Next has not.
func (s *Server) Unread() (unread []Notification) {
	s.t.Helper()
	for line := range strings.Lines(s.call(s.direct, http.MethodGet, "http://localhost/"+s.Topic+"/json?poll=1", "", s.asOperator())) {
		notification := Notification{Raw: line}
		archivetest.Must(s.t, json.Unmarshal([]byte(line), &notification))
		unread = append(unread, notification)
	}
	return unread[s.read:]
}

// Next waits for the next notification, which must have these words.
func (s *Server) Next(words ...string) Notification {
	s.t.Helper()
	archivetest.Eventually(s.t, "a notification has "+strings.Join(words, ", "), func() bool { return len(s.Unread()) > 0 })
	next := s.Unread()[0]
	s.read++
	for _, word := range words {
		if !strings.Contains(next.Title+"\n"+next.Message, word) {
			s.t.Fatalf("the next notification lacks %q: %s", word, next.Raw)
		}
	}
	return next
}

// Tap makes the request that a button describes, as the app does.
func (s *Server) Tap(notification Notification, label string) {
	s.t.Helper()
	for _, button := range notification.Actions {
		if button.Label == label && button.Action == "http" {
			s.call(http.DefaultClient, button.Method, button.URL, button.Body, button.Headers)
			return
		}
	}
	s.t.Fatalf("there is no button %q: %s", label, notification.Raw)
}

// Type publishes on the reply topic.
func (s *Server) Type(text string) {
	s.t.Helper()
	s.call(s.direct, http.MethodPost, "http://localhost/"+s.ReplyTopic, text, s.asOperator())
}

func (s *Server) asOperator() map[string]string {
	return map[string]string{"Authorization": "Bearer " + string(s.Token)}
}

func (s *Server) call(client *http.Client, method, address, body string, headers map[string]string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, address, strings.NewReader(body))
	archivetest.Must(s.t, err)
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := client.Do(request)
	archivetest.Must(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s %s gives %s %s: %v", method, address, response.Status, answer, err)
	}
	return string(answer)
}
