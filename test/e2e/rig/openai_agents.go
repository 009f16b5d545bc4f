package rig

import (
	"crypto/rand"
	"io"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
)

// OpenAIAgentsSDK is the version of the OpenAI Agents SDK for Python that the scenarios run.
var OpenAIAgentsSDK = Package{Name: "openai-agents", Version: "0.10.5", Conda: true}

// NewOpenAIAgents makes a lab whose `python` has the SDK.
func NewOpenAIAgents(t *testing.T) *Other {
	o := &Other{Lab: New(t)}
	OpenAIAgentsSDK.announce(t)
	o.Model = NewModel(o.Lab)
	o.Link("python", filepath.Join(OpenAIAgentsSDK.prefix(), "bin", "python"))
	o.Env = append(o.Env, "OPENAI_BASE_URL="+o.Model.URL+"/v1", "OPENAI_API_KEY=made-up", "OPENAI_AGENTS_DISABLE_TRACING=1")
	return o
}

// compactResponses answers as OpenAI documents: with the user's messages, and then one item for all else.
func compactResponses(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	var output []object
	for _, text := range gjson.GetBytes(data, `input.#(role=="user")#`).Array() {
		content := text.Get("content")
		if content.IsArray() {
			content = content.Get("0.text")
		}
		output = append(output, object{"id": "msg_" + rand.Text(), "type": "message", "role": "user", "status": "completed",
			"content": []object{{"type": "input_text", "text": content.Str}}})
	}
	output = append(output, object{"id": "cmp_" + rand.Text(), "type": "compaction", "encrypted_content": "opaque"})
	writeJSON(w, http.StatusOK, object{"id": "resp_" + rand.Text(), "object": "response.compaction", "output": output})
}
