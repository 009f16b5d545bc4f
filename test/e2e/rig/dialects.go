package rig

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// dialect is a model API other than Anthropic's, as the events of one streamed answer.
type dialect func(reply Reply) []object

// The made-up usage of every call.
const inputTokens, cachedTokens, outputTokens = 1000, 400, 50

func (m *Model) routeDialects(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1/responses", m.speak(responses, "input"))
	mux.HandleFunc("POST /v1/responses/compact", compactResponses)
	mux.HandleFunc("POST /v1/chat/completions", m.speak(chatCompletions, "messages"))
	mux.HandleFunc("POST /v1beta/models/", m.speak(generateContent, "contents"))
}

func (m *Model) speak(answer dialect, conversation string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		data, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		if strings.HasSuffix(r.URL.Path, ":countTokens") {
			writeJSON(w, http.StatusOK, object{"totalTokens": inputTokens})
			return
		}
		reply := m.replyTo(gjson.ParseBytes(data), conversation)
		if reply.Hold != nil {
			select {
			case <-reply.Hold:
			case <-r.Context().Done():
				return
			}
		}
		events := answer(reply)
		switch {
		case reply.Status != 0:
			writeJSON(w, reply.Status, object{"error": object{"code": reply.Status, "type": reply.ErrorType, "message": "Mock error"}})
		case strings.HasSuffix(r.URL.Path, ":generateContent"):
			writeJSON(w, http.StatusOK, events[0])
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			for _, e := range events {
				fmt.Fprintf(w, "data: %s\n\n", encode(e))
			}
			if conversation == "messages" {
				fmt.Fprint(w, "data: [DONE]\n\n")
			}
		}
	}
}

// replyTo answers a call for a title itself, and gives a Bash reply the agent's own name for the tool.
func (m *Model) replyTo(body gjson.Result, conversation string) Reply {
	title := "Title " + rand.Text()[:10]
	switch {
	case body.Get("text.format").Exists() || body.Get("generationConfig.responseJsonSchema").Exists():
		return Reply{Text: encode(object{"title": title})}
	case conversation != "input" && len(body.Get("tools").Array()) == 0:
		return Reply{Text: title}
	}
	request := Request{Model: body.Get("model").Str, System: body.Get("instructions").Str + stringsIn(body.Get("systemInstruction"))}
	for _, message := range body.Get(conversation).Array() {
		switch role, kind := message.Get("role").Str, message.Get("type").Str; {
		case role == "system" || role == "developer":
			request.System += stringsIn(message)
		case role == "assistant" || role == "model" || strings.HasSuffix(kind, "_call"):
			request.Latest = ""
		default:
			request.Text += stringsIn(message)
			request.Latest += stringsIn(message)
		}
	}
	reply := m.answer(request)
	if reply.Tool == "Bash" {
		command := reply.Input["command"]
		reply.Tool, reply.Input = "exec_command", object{"cmd": command, "login": false}
		for _, name := range []string{"run_shell_command", "bash", "exec", "shell"} {
			if conversation != "input" && strings.Contains(body.Get("tools|@ugly").Raw, `"name":"`+name+`"`) {
				reply.Tool, reply.Input = name, object{"command": command}
			}
		}
	}
	return reply
}

func stringsIn(value gjson.Result) (text string) {
	if !value.IsObject() && !value.IsArray() {
		return value.Str + "\n"
	}
	value.ForEach(func(_, inner gjson.Result) bool {
		text += stringsIn(inner)
		return true
	})
	return text
}

// responses is OpenAI's Responses API.
func responses(reply Reply) []object {
	id := rand.Text()
	item := object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}}
	if reply.Tool != "" {
		item = object{"type": "function_call", "id": "fc_" + id, "call_id": "call_" + id, "name": reply.Tool, "arguments": encode(reply.Input)}
	}
	if reply.Script != "" {
		item = object{"type": "custom_tool_call", "id": "fc_" + id, "call_id": "call_" + id, "name": "exec", "input": reply.Script}
	}
	usage := object{"input_tokens": inputTokens, "input_tokens_details": object{"cached_tokens": cachedTokens},
		"output_tokens": outputTokens, "total_tokens": inputTokens + outputTokens}
	return []object{
		{"type": "response.created", "response": object{"id": "resp_" + id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "resp_" + id, "output": []object{item}, "usage": usage}},
	}
}

// chatCompletions is OpenAI's older API.
func chatCompletions(reply Reply) []object {
	id := rand.Text()
	delta, finish := object{"role": "assistant", "content": reply.Text}, "stop"
	if reply.Reasoning != "" {
		delta["reasoning_content"] = reply.Reasoning
	}
	if reply.Tool != "" {
		delta["tool_calls"], finish = []object{{"index": 0, "id": "call_" + id, "type": "function",
			"function": object{"name": reply.Tool, "arguments": encode(reply.Input)}}}, "tool_calls"
	}
	usage := object{"prompt_tokens": inputTokens, "prompt_tokens_details": object{"cached_tokens": cachedTokens},
		"completion_tokens": outputTokens, "total_tokens": inputTokens + outputTokens}
	return []object{
		{"id": id, "choices": []object{{"index": 0, "delta": delta}}},
		{"id": id, "choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}, "usage": usage},
	}
}

// generateContent is the Gemini API.
func generateContent(reply Reply) []object {
	id := rand.Text()
	part := object{"text": reply.Text}
	if reply.Tool != "" {
		part = object{"functionCall": object{"id": "call_" + id, "name": reply.Tool, "args": reply.Input}}
	}
	return []object{{"responseId": id, "candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": inputTokens, "cachedContentTokenCount": cachedTokens,
			"candidatesTokenCount": outputTokens, "totalTokenCount": inputTokens + outputTokens}}}
}
