package rig

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// NewModel serves a mock model on loopback until the test ends.
func NewModel(l *Lab) *Model {
	m := &Model{lab: l, scripts: map[string]func(Request) Reply{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", m.serve)
	mux.HandleFunc("POST /v1/messages/count_tokens", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, object{"input_tokens": 100})
	})
	m.routeDialects(mux)
	listener, err := l.listen("tcp", "127.0.0.1:0")
	l.Must(err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: mux}}
	server.Start()
	l.T.Cleanup(func() { _ = server.Config.Close() }) // server.Close would wait for held replies
	m.URL = server.URL
	return m
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	body := gjson.ParseBytes(data)
	reply := m.reply(r.Header, body)
	if reply.Hold != nil {
		select {
		case <-reply.Hold:
		case <-r.Context().Done():
			return
		}
	}
	w.Header().Set("Request-Id", "req_"+rand.Text())
	for name, value := range reply.Headers {
		w.Header().Set(name, value)
	}
	switch {
	case reply.Status != 0:
		writeJSON(w, reply.Status, object{"type": "error", "error": object{"type": reply.ErrorType, "message": "Mock error"}})
	case body.Get("stream").Bool():
		stream(w, m.message(body.Get("model").Str, reply))
	default:
		writeJSON(w, http.StatusOK, m.message(body.Get("model").Str, reply))
	}
}

func (m *Model) reply(header http.Header, body gjson.Result) Reply {
	request := Request{Session: header.Get("X-Claude-Code-Session-Id"), Subagent: header.Get("X-Claude-Code-Agent-Id") != "",
		Model: body.Get("model").Str, System: textOf(body.Get("system"))}
	for _, message := range body.Get("messages").Array() {
		if message.Get("role").Str == "assistant" {
			request.Latest = ""
			continue
		}
		text := textOf(message.Get("content")) + "\n"
		request.Text += text
		request.Latest += text
	}
	hasTools := len(body.Get("tools").Array()) > 0
	switch {
	case strings.Contains(request.Latest, "create a detailed summary"):
		return Reply{Text: "<analysis>Mock.</analysis><summary>Mock summary of the work so far.</summary>"}
	case !hasTools && strings.Contains(body.Get("output_config").Raw, "title"):
		return Reply{Text: `{"title":"Mock session title"}`}
	case !hasTools || strings.Contains(request.Latest, "SUGGESTION MODE"):
		return Reply{Text: "ok"}
	}
	return m.answer(request)
}

func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var parts []string
	for _, block := range content.Array() {
		parts = append(parts, block.Get("text").Str+textOf(block.Get("content")))
	}
	return strings.Join(parts, "\n")
}

func (m *Model) message(model string, reply Reply) object {
	m.mu.Lock()
	m.calls++
	usage := map[string]int{"input_tokens": 100 + m.calls, "cache_creation_input_tokens": 200 + m.calls,
		"cache_read_input_tokens": 1000 + m.calls, "output_tokens": 50 + m.calls}
	m.mu.Unlock()
	maps.Copy(usage, reply.Usage)
	blocks, stop := []object{}, "end_turn"
	if reply.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": reply.Text})
	}
	if reply.Tool != "" {
		blocks, stop = append(blocks, object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": reply.Tool, "input": reply.Input}), "tool_use"
	}
	return object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": model,
		"content": blocks, "stop_reason": stop, "usage": usage}
}

func stream(w http.ResponseWriter, message object) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, data object) {
		data["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(data))
	}
	blocks, stop := message["content"].([]object), message["stop_reason"]
	message["content"], message["stop_reason"] = []object{}, nil
	send("message_start", object{"message": message})
	for i, block := range blocks {
		delta := object{"type": "text_delta", "text": block["text"]}
		if block["type"] == "tool_use" {
			delta = object{"type": "input_json_delta", "partial_json": encode(block["input"])}
			block["input"] = object{}
		} else {
			block["text"] = ""
		}
		send("content_block_start", object{"index": i, "content_block": block})
		send("content_block_delta", object{"index": i, "delta": delta})
		send("content_block_stop", object{"index": i})
	}
	send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": message["usage"]})
	send("message_stop", object{})
}

func writeJSON(w http.ResponseWriter, status int, value object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(value))
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
