package demo

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"
)

// step is one thing that an agent does: it says something, or calls a tool.
type step struct {
	// block is what the model says, if it calls no tool, and ends says that the turn ends with that.
	block object
	ends  bool

	tool   string
	input  object
	output string
	fails  bool
	takes  time.Duration
	// asks makes the call wait for the operator's permission.
	asks bool
	// leaves, if set, is what a Write or an Edit really puts in its file.
	leaves string
}

func think(text string) step { return step{block: object{"type": "thinking", "thinking": text}} }
func say(text string) step   { return step{block: object{"type": "text", "text": text}} }

func finish(text string) step {
	s := say(text)
	s.ends = true
	return s
}

func quick(tool string, input object, output string) step {
	return step{tool: tool, input: input, output: output, takes: 200 * time.Millisecond}
}

func read(path, content string) step {
	var numbered strings.Builder
	for i, line := range strings.Split(content, "\n") {
		fmt.Fprintf(&numbered, "%d\t%s\n", i+1, line)
	}
	return quick("Read", object{"file_path": path}, numbered.String())
}

func grep(pattern, matches string) step { return quick("Grep", object{"pattern": pattern}, matches) }

func edit(path, before, after string) step {
	return quick("Edit", object{"file_path": path, "old_string": before, "new_string": after}, "The file has been updated.")
}

func write(path, content string) step {
	return quick("Write", object{"file_path": path, "content": content}, "File created successfully.")
}

func bash(command, output string, seconds float64) step {
	return step{tool: "Bash", input: object{"command": command}, output: output, takes: time.Duration(seconds * float64(time.Second))}
}

func (s step) failing() step {
	s.fails, s.output = true, "Exit code 1\n"+s.output
	return s
}

func (s step) asking() step {
	s.asks = true
	return s
}

func (s step) leaving(content string) step {
	s.leaves = content
	return s
}

// todos is the list with the items before active done.
func todos(items []string, active int) step {
	list := make([]object, len(items))
	for i, item := range items {
		status := "pending"
		if i < active {
			status = "completed"
		} else if i == active {
			status = "in_progress"
		}
		list[i] = object{"content": item, "status": status}
	}
	return quick("TodoWrite", object{"todos": list}, "Todos have been modified successfully.")
}

// begin logs the model's part of a step, and returns the id of its call, if it has one.
func (l *log) begin(s step) (call string) {
	if s.tool == "" {
		l.assistant(s.block, map[bool]string{true: "end_turn", false: "tool_use"}[s.ends])
		return ""
	}
	input := maps.Clone(s.input)
	if path, ok := input["file_path"].(string); ok && !filepath.IsAbs(path) {
		input["file_path"] = filepath.Join(l.cwd, path)
	}
	if s.leaves != "" {
		l.files[input["file_path"].(string)] = s.leaves
	}
	return l.call(s.tool, input)
}

// end logs the result of a step's call.
func (l *log) end(s step, call string) {
	record := object{}
	if s.asks {
		record["permissionDecision"] = object{"decision": "accept", "source": "user_temporary"}
	}
	l.result(call, s.output, s.fails, record)
}

// replay logs steps as if they had been taken in the past, each after a pause of about pace.
func (l *log) replay(pace time.Duration, steps ...step) {
	for _, s := range steps {
		l.now = l.now.Add(pace/2 + time.Duration(l.random.Int64N(int64(pace))))
		if call := l.begin(s); call != "" {
			l.now = l.now.Add(s.takes)
			l.end(s, call)
		}
	}
}
