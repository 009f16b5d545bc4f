package insight

import (
	"context"
	"path"
	"slices"
	"strings"

	"reins/internal/event"
	"reins/internal/repository"
	"reins/store"
)

// MemoryKind is what a file is to an agent.
type MemoryKind string

// The kinds of memory.
const (
	// MemoryNotes are the agent's own memory files, or what it gave a memory tool.
	MemoryNotes MemoryKind = "memory"
	// MemoryInstructions are CLAUDE.md, AGENTS.md and their like, which every later session reads.
	MemoryInstructions MemoryKind = "instructions"
	// MemoryHandoff is a handoff or progress file for a successor.
	MemoryHandoff MemoryKind = "handoff"
)

// MemoryWrite is one tool call's change to one file that outlives the context window.
type MemoryWrite struct {
	Ref
	Kind MemoryKind
	// Path is relative to the session's directory if it is below it. For a memory tool it is the tool's name.
	Path string
	// Edits are the changes, to be shown as diffs. A file that is written whole has as Old what the
	// history's earlier writes left in it, if that is known. Where a shell command changed the file in
	// a way that cannot be read off it, there are none, and Command says what ran.
	Edits          []event.Edit
	Command        string
	Added, Removed int
}

// Memories returns what a history chose to remember, oldest first.
func (r *Reader) Memories(ctx context.Context, history []event.Session) ([]MemoryWrite, error) {
	parts, err := r.stretches(ctx, history, Since{})
	if err != nil {
		return nil, err
	}
	var writes []memoryWrite
	for _, part := range parts {
		found, err := r.memoryWrites(ctx, part)
		if err != nil {
			return nil, err
		}
		writes = append(writes, found...)
	}
	var memories []MemoryWrite
	contents := map[string]string{}
	for _, write := range inOrder(writes) {
		memories = append(memories, write.after(contents))
	}
	return memories, nil
}

// memoryWrite is a write before it has been compared with the earlier ones.
type memoryWrite struct {
	MemoryWrite
	appends bool
}

// after completes a write from what each file is known to hold, and keeps that up.
func (w memoryWrite) after(contents map[string]string) MemoryWrite {
	content, known := contents[w.Path]
	known = known && len(w.Edits) > 0
	for i := range w.Edits {
		switch edit := &w.Edits[i]; {
		case edit.Patch != "":
			known = false
		case w.appends:
			content += edit.New
		case edit.Old == "":
			edit.Old, content, known = content, edit.New, true
		default:
			known = known && strings.Contains(content, edit.Old)
			content = strings.Replace(content, edit.Old, edit.New, 1)
		}
		added, removed := w.Edits[i].LineCounts()
		w.Added, w.Removed = w.Added+added, w.Removed+removed
	}
	contents[w.Path] = content
	if !known {
		delete(contents, w.Path)
	}
	return w.MemoryWrite
}

func (r *Reader) memoryWrites(ctx context.Context, part stretch) ([]memoryWrite, error) {
	calls, err := r.archive.Events.CallsMentioning(ctx, part.Key, part.from, memoryWords())
	if err != nil {
		return nil, err
	}
	calls = slices.DeleteFunc(calls, func(call store.Event) bool { return call.Class != event.ToolShell || !succeeded(call) })
	err = r.archive.Events.Each(ctx, part.Key, part.filter(event.KindToolCall), func(call store.Event) error {
		mayBeMemory := call.Class == event.ToolEdit && (!namesOnePath(call) || memoryKind(repository.FullPath(call.Summary, part.Cwd)) != "")
		if succeeded(call) && (mayBeMemory || isMemoryTool(call)) {
			calls = append(calls, call)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var writes []memoryWrite
	for _, call := range calls {
		body, err := r.archive.Events.Body(ctx, call)
		if err != nil {
			return nil, err
		}
		if isMemoryTool(call) {
			if !readsMemory(body.Text) {
				writes = append(writes, memoryWrite{MemoryWrite{Ref: refOf(call), Kind: MemoryNotes, Path: call.Tool,
					Edits: []event.Edit{{Path: call.Tool, New: body.Text}}}, true})
			}
			continue
		}
		for _, write := range fileWrites(call, body) {
			write.Kind = memoryKind(repository.FullPath(write.Path, part.Cwd))
			if write.Kind != "" {
				write.Ref, write.Path = refOf(call), shortPath(write.Path, part.Cwd)
				writes = append(writes, write)
			}
		}
	}
	return writes, nil
}

func isMemoryTool(call store.Event) bool {
	return slices.Contains([]string{"memory", "save_memory", "add_memory", "memory_store", "update_memory", "remember"}, strings.ToLower(call.Tool))
}

// readsMemory knows a call of a memory tool that only looks.
func readsMemory(input string) bool {
	return slices.ContainsFunc(strings.Split(input, "\n"), func(line string) bool {
		return slices.Contains([]string{"view", "read", "list", "search"}, line[strings.LastIndexByte(line, ' ')+1:]) && strings.Count(line, " ") <= 1
	})
}

// fileWrites returns a call's writes, one a file.
func fileWrites(call store.Event, body event.Body) []memoryWrite {
	var writes []memoryWrite
	for _, edit := range body.Edits {
		if len(writes) == 0 || writes[len(writes)-1].Path != edit.Path {
			writes = append(writes, memoryWrite{MemoryWrite: MemoryWrite{Path: edit.Path}})
		}
		last := &writes[len(writes)-1]
		last.Edits = append(last.Edits, edit)
	}
	if call.Class != event.ToolShell {
		return writes
	}
	for _, c := range commandsIn(body.Subject, body.Dir) {
		outputs := c.filesWritten()
		if c.is("rm") {
			for _, name := range c.filesRemoved() {
				outputs = append(outputs, output{path: name})
			}
		}
		for _, out := range outputs {
			out.path = repository.FullPath(out.path, c.dir)
			write := memoryWrite{MemoryWrite{Path: out.path, Command: body.Subject}, out.appends}
			if text, known := c.textWritten(); known {
				write.Edits = []event.Edit{{Path: out.path, New: text}}
			}
			writes = append(writes, write)
		}
	}
	return writes
}

func (c command) textWritten() (text string, known bool) {
	switch c.args[0] {
	case "cat", "tee":
		return c.input, c.input != ""
	case "echo":
		words := c.args[1:]
		if len(words) > 0 && (words[0] == "-e" || words[0] == "-n") {
			words = words[1:]
		}
		return strings.Join(words, " ") + "\n", true
	}
	return "", false
}

// memoryWords are phrases of which every path that memoryKind knows has one.
func memoryWords() []string {
	return []string{"claude md", "agents md", "agent md", "gemini md", "qwen md", "soul md", "identity md", "user md", "instructions md",
		"cursorrules", "windsurfrules", "clinerules", "rules mdc", "memory md", "memories md", "handoff", "handover", "progress txt",
		"progress md", "workplan md"}
}

// memoryKind returns what kind of memory a file is, or "".
func memoryKind(file string) MemoryKind {
	folder, name := path.Split(strings.ToLower(file))
	prose := slices.Contains([]string{".md", ".mdc", ".txt"}, path.Ext(name))
	switch name {
	case "claude.md", "claude.local.md", "agents.md", "agents.override.md", "agent.md", "gemini.md", "qwen.md", "soul.md", "identity.md",
		"copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules":
		return MemoryInstructions
	case "claude-progress.txt", "progress.txt", "progress.md", "workplan.md":
		return MemoryHandoff
	}
	switch {
	case !prose:
		return ""
	case containsAny(name, "handoff", "handover") || containsAny(folder, "/handoff/", "/handoffs/"):
		return MemoryHandoff
	case name == "memory.md" || path.Base(file) == "USER.md" || containsAny(folder, "/memory/", "/memories/", "/agent-memory/", "/memory-bank/"):
		return MemoryNotes
	case containsAny(folder, "/.claude/rules/", "/.cursor/rules/"):
		return MemoryInstructions
	}
	return ""
}
