package codex

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"reins/internal/agent/decode"
	"reins/internal/event"
	"reins/internal/jsontext"
	"reins/internal/repository"
)

const (
	scriptTool = "exec"
	patchStart = "*** Begin Patch"
)

func toolCall(kind string, payload decode.Object) event.Event {
	name := cmp.Or(payload.Keep("name"), strings.TrimSuffix(strings.Clone(kind), "_call"))
	input := payload.FirstOf("arguments", "input", "action")
	call := decode.Call(name, input)
	switch namespace := payload.Str("namespace"); {
	case strings.HasPrefix(namespace, "mcp__"):
		call.Tool, call.Class = strings.TrimSuffix(namespace, "__")+"__"+strings.TrimPrefix(name, "_"), ""
	case name == scriptTool:
		describeScript(&call)
	case call.Class == event.ToolShell && strings.Contains(call.Subject, patchStart):
		describePatchCommand(&call)
	}
	call.Key = cmp.Or(payload.Str("call_id"), payload.Str("id"))
	return call
}

var patchCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:cd +(?:'([^']+)'|"([^"]+)"|([^\s;&]+)) *(?:&&|;|\n)\s*)?apply_patch\b`)
})

// describePatchCommand takes a shell script that begins with apply_patch for the edit that it is.
func describePatchCommand(call *event.Event) {
	match, edits := patchCommand().FindStringSubmatch(call.Subject), decode.Patch(call.Subject)
	if match == nil || len(edits) == 0 {
		return
	}
	if dir := repository.FullPath(strings.Join(match[1:], ""), call.Dir); dir != "" {
		for i, edit := range edits {
			edits[i].Path = repository.FullPath(edit.Path, dir)
			if paths := edit.Paths(); len(paths) > 1 {
				edits[i].Patch = strings.Replace(edit.Patch, event.MovedTo+paths[1], event.MovedTo+repository.FullPath(paths[1], dir), 1)
			}
		}
	}
	call.Class, call.Edits, call.Script, call.Subject = event.ToolEdit, edits, call.Subject, decode.EditedPaths(edits)
}

func toolResult(payload decode.Object) event.Event {
	result := event.Event{Kind: event.KindToolResult, Call: payload.Str("call_id")}
	output := payload.Get("output")
	switch {
	case strings.HasPrefix(output.Str, `{"output":`) && gjson.Get(output.Str, "metadata.exit_code").Exists():
		result.Text = gjson.Get(output.Str, "output").Str
		result.Error = gjson.Get(output.Str, "metadata.exit_code").Int() != 0
	case output.Exists():
		result.Text = jsontext.Content(output)
		result.Error, result.Tag = judge(result.Text)
		result.Text = outputFirst(result.Text)
	default:
		result.Text = jsontext.Flatten(payload.Get("tools").Get("#.name"))
	}
	return result
}

// judge reads the lines that Codex puts before a tool's own output, since a result has no error flag.
func judge(text string) (failed bool, tag event.Tag) {
	start := text[:min(len(text), 300)]
	header, rest, hasHeader := strings.Cut(start, "Output:\n")
	first, _, _ := strings.Cut(start, "\n")
	if first == "Script failed" {
		first, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(rest), "Script error:\n"), "\n")
		if !isRefusal(first) {
			return true, ""
		}
	}
	if isRefusal(first) {
		return false, event.TagDenied
	}
	if hasHeader {
		for line := range strings.Lines(header) {
			for _, label := range []string{"Process exited with code ", "Exit code: "} {
				if code, found := strings.CutPrefix(line, label); found {
					return strings.TrimSpace(code) != "0", ""
				}
			}
		}
	}
	return decode.HasAnyPrefix(first, "exec_command failed", "write_stdin failed", "apply_patch verification failed",
		"failed to parse function arguments", "failed in sandbox", "execution error", "unsupported call", "tool call error"), ""
}

// outputFirst moves a tool's status below its output, and leaves out the timings and chunk ids that
// would make two equal results differ.
func outputFirst(text string) string {
	header, output, found := strings.Cut(text, "\nOutput:\n")
	if !found {
		return text
	}
	var status string
	for line := range strings.SplitSeq(header, "\n") {
		switch {
		case decode.HasAnyPrefix(line, "Process ", "Exit code: ", "Script "):
			status += "\n" + line
		case !decode.HasAnyPrefix(line, "Chunk ID: ", "Wall time", "Original token count: ", "Total output lines: "):
			return text
		}
	}
	return strings.TrimPrefix(strings.Trim(output, "\n")+status, "\n")
}

func isRefusal(line string) bool {
	return strings.Contains(line, "blocked by PreToolUse hook") || strings.Contains(line, "rejected by user")
}
