package rig

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"reins/internal/agent/all"
)

// The versions of the other agents that the scenarios run.
var (
	CodexCLI  = Package{Name: "@openai/codex", Version: all.Checked["codex"].Version}
	GeminiCLI = Package{Name: "@google/gemini-cli", Version: all.Checked["gemini"].Version, Node: node22}
	PiAgent   = Package{Name: "@earendil-works/pi-coding-agent", Version: all.Checked["pi"].Version, Node: node22}
	// OpenCodeCLI is the binary that opencode-ai installs, without a second build for older processors.
	OpenCodeCLI  = Package{Name: "opencode-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1), Version: all.Checked["opencode"].Version}
	OpenCode2CLI = Package{Name: "@opencode/cli-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1), Version: all.Checked["opencode"].NextMajor}
	OpenClawCLI  = Package{Name: "openclaw", Version: all.Checked["openclaw"].Version, Node: "24.16.0"}
)

const node22 = "22.22.3"

// Other is a lab with one of the other agents on its PATH, wired to a mock model. The agent starts
// with no dialog and may run ./anything. If it ever asks, it asks before it runs touch.
type Other struct {
	*Lab
	Model *Model
}

func newOther(t *testing.T, p Package, name, program string) *Other {
	t.Helper()
	o := &Other{Lab: New(t)}
	p.announce(t)
	o.Model = NewModel(o.Lab)
	t.Cleanup(func() {
		if requests := o.Model.Requests(); t.Failed() && len(requests) > 0 {
			t.Logf("the model's last input:\n%.1000s", requests[len(requests)-1].Latest)
		}
	})
	o.Link(name, p.Path(program))
	if p.Node != "" {
		o.Link("node", filepath.Join(p.nodePrefix(), "bin", "node"))
	}
	o.Run(o.Command("git", "init", "-q"))
	return o
}

// NewCodex makes a lab for Codex. It has no sandbox, which cannot be had inside every container.
func NewCodex(t *testing.T) *Other {
	o := newOther(t, CodexCLI, "codex", ".bin/codex")
	o.Env = append(o.Env, "MOCK_KEY=made-up")
	o.Write(o.Home+"/.codex/config.toml", fmt.Sprintf(`model = "gpt-6.1-sol"
model_provider = "mock"
check_for_update_on_startup = false
approval_policy = "on-request"
sandbox_mode = "danger-full-access"
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses" }
analytics.enabled = false
feedback.enabled = false
features.daemon_updates = false
projects.%q.trust_level = "trusted"
`, o.Model.URL, o.Dir))
	o.Write(o.Home+"/.codex/rules/default.rules", `prefix_rule(pattern=["touch"], decision="prompt")`)
	return o
}

// NewPi makes a lab for pi, which never asks.
func NewPi(t *testing.T) *Other {
	o := newOther(t, PiAgent, "pi", ".bin/pi")
	o.Env = append(o.Env, "PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1")
	o.Write(o.Home+"/.pi/agent/models.json", encode(object{"providers": object{"mock": o.provider()}}))
	o.Write(o.Home+"/.pi/agent/settings.json", `{"defaultProvider":"mock","defaultModel":"mock-1","enableInstallTelemetry":false}`)
	return o
}

func (o *Other) provider() object {
	return object{"baseUrl": o.Model.URL + "/v1", "api": "openai-completions", "apiKey": "made-up",
		"models": []object{{"id": "mock-1", "name": "mock-1", "contextWindow": 128000, "maxTokens": 8000}}}
}

// NewGemini makes a lab for Gemini CLI.
func NewGemini(t *testing.T) *Other {
	o := newOther(t, GeminiCLI, "gemini", ".bin/gemini")
	o.Env = append(o.Env, "GEMINI_API_KEY=made-up", "GOOGLE_GEMINI_BASE_URL="+o.Model.URL)
	o.Write(o.Home+"/.gemini/policies/rig.toml", `[[rule]]
toolName = "run_shell_command"
commandRegex = '\./'
decision = "allow"
priority = 100
`)
	o.Write(o.Home+"/.gemini/settings.json", encode(object{
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}, "folderTrust": object{"enabled": false}},
		"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"model":     object{"name": "gemini-2.5-pro"},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
		"tools":     object{"useRipgrep": false}}))
	return o
}

// NewOpenCode makes a lab for OpenCode.
func NewOpenCode(t *testing.T) *Other { return newOpenCode(t, OpenCodeCLI) }

// NewOpenCode2 makes one for its second version.
func NewOpenCode2(t *testing.T) *Other { return newOpenCode(t, OpenCode2CLI) }

func newOpenCode(t *testing.T, p Package) *Other {
	o := newOther(t, p, "opencode", p.Name+"/bin/opencode")
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"} {
		o.Env = append(o.Env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	o.Write(o.Home+"/.config/opencode/opencode.json", fmt.Sprintf(`{"model":"mock/mock-1","autoupdate":false,"share":"disabled",
		"permission":{"bash":{"*":"allow","touch *":"ask"},"external_directory":"allow"},
		"provider":{"mock":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"%s/v1","apiKey":"made-up"},
		"models":{"mock-1":{"limit":{"context":128000,"output":8000}},"mock-2":{"limit":{"context":128000,"output":8000}}}}}}`, o.Model.URL))
	return o
}

// NewOpenClaw makes a lab for OpenClaw's gateway.
func NewOpenClaw(t *testing.T) *Other {
	o := newOther(t, OpenClawCLI, "openclaw", ".bin/openclaw")
	o.Write(o.Home+"/.openclaw/openclaw.json", encode(object{
		"gateway":   object{"mode": "local", "port": 18799, "bind": "loopback", "auth": object{"mode": "token", "token": "made-up"}},
		"update":    object{"checkOnStart": false},
		"discovery": object{"mdns": object{"mode": "off"}},
		"agents":    object{"defaults": object{"model": object{"primary": "mock/mock-1"}, "workspace": o.Dir, "skipBootstrap": true}},
		"models":    object{"providers": object{"mock": o.provider()}}}))
	return o
}

// SessionWith waits until the model and the archive have a prompt, and returns its session.
func (o *Other) SessionWith(prompt string) string {
	o.T.Helper()
	o.Model.Await(prompt)
	var hits []struct{ Session string }
	o.Until("the archive has "+prompt, func() bool {
		hits = Lines[struct{ Session string }](o.Lab, o.Try("search", "--json", prompt).Stdout)
		return len(hits) > 0
	})
	return hits[0].Session
}
