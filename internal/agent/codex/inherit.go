package codex

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/agent/decode"
	"reins/internal/agent/live"
	"reins/internal/event"
)

// The values of event.Settings that a successor's flags depend on.
const (
	planMode       = "plan"
	readOnly       = "read-only"
	workspaceWrite = "workspace-write"
	fullAccess     = "danger-full-access"
	// profilePrefix begins the Sandbox of a permission profile from the operator's config.
	profilePrefix = "profile:"
	neverAsk      = "never"
	onRequest     = "on-request"
	// autoReview is the Approval of a thread whose requests a model answers.
	autoReview = "auto-review"
)

func inheritance(syntax live.Syntax) agent.Inheritance {
	return agent.Inheritance{Locators: []string{"CODEX_HOME", "CODEX_SQLITE_HOME"}, Providers: agent.AnyProvider(),
		Flags: func(flags []string, last agent.Predecessor) []string { return withSettings(syntax, flags, last) }}
}

// readSettings reads a turn's context, or the thread's settings, which are logged as soon as they change.
func readSettings(logged decode.Object) event.Settings {
	approval := logged.Get("approval_policy").Str
	if reviewer := logged.Str("approvals_reviewer"); reviewer != "" && reviewer != "user" && approval == onRequest {
		approval = autoReview
	}
	policy := logged.Get("sandbox_policy")
	sandbox := cmp.Or(policy.Get("type").Str, policy.Get("mode").Str, sandboxOf(logged.Get("permission_profile")))
	if id := logged.Get("active_permission_profile").Get("id").Str; id != "" && !strings.HasPrefix(id, ":") {
		sandbox = profilePrefix + id
	}
	return event.Settings{Mode: strings.Clone(logged.Get("collaboration_mode").Get("mode").Str),
		Approval: strings.Clone(approval), Sandbox: strings.Clone(sandbox)}
}

func sandboxOf(profile gjson.Result) string {
	switch kind, files := profile.Get("type").Str, profile.Get("file_system"); {
	case kind == "disabled":
		return fullAccess
	case kind != "managed":
		return ""
	case files.Get("type").Str == "unrestricted" || files.Get(`entries.#(access=="write")`).Exists():
		return workspaceWrite
	}
	return readOnly
}

// withSettings names the sandbox and the approval policy, unless they were the loosest: then the old
// flags cannot give more.
func withSettings(syntax live.Syntax, flags []string, last agent.Predecessor) []string {
	const setsBoth = "--yolo --dangerously-bypass-approvals-and-sandbox --full-auto --approve-for-me "
	if last.Mode == planMode && !last.Resumed { // no flag starts a thread in plan mode
		last.Sandbox, last.Approval = readOnly, onRequest
	}
	line := syntax.ParseFlags(flags)
	if last.Approval == autoReview && last.Sandbox == workspaceWrite && line.Has("--approve-for-me") {
		return flags
	}
	var dropped string
	var added []string
	if profile, custom := strings.CutPrefix(last.Sandbox, profilePrefix); custom {
		dropped, added = setsBoth+"-s --sandbox ", []string{"-c", "default_permissions=" + strconv.Quote(profile)}
	} else if last.Sandbox == readOnly || last.Sandbox == workspaceWrite {
		dropped, added = setsBoth+"-s --sandbox ", []string{"--sandbox", last.Sandbox}
	}
	switch last.Approval {
	case "", neverAsk:
	case "untrusted": // the flag no longer takes it
		dropped, added = dropped+setsBoth+"-a --ask-for-approval", append(added, "-c", `approval_policy="untrusted"`)
	default:
		dropped, added = dropped+setsBoth+"-a --ask-for-approval", append(added, "--ask-for-approval", onRequest)
	}
	return append(line.Without(dropped), added...)
}
