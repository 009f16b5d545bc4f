package store

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"reins/internal/event"
	"reins/internal/repository"
)

// traces lead from code to an event. Each is a list of lines, and is in the index as filter words.
type traces struct {
	// Files are the paths that a call edits, as it names them.
	Files string `json:"files,omitempty"`
	// PullRequests are such as acme/shop#12, or only #12.
	PullRequests string `json:"prs,omitempty"`
	// GitBranches are those that git said it was on.
	GitBranches string `json:"git_branches,omitempty"`
	// Committed says that the output has the line with which git reports a commit.
	Committed bool `json:"committed,omitempty"`
}

var tracePatterns = sync.OnceValue(func() (p struct{ link, command, branch *regexp.Regexp }) {
	p.link = regexp.MustCompile(`https?://[^/\s]+/(\S+?)/(?:pulls?|pull-requests|-/merge_requests)/(\d+)`)
	// The subcommand, its options, and a number.
	p.command = regexp.MustCompile(`\b(?:gh pr|glab mr) ([a-z-]+) +((?:-[\w=,./-]+ +(?:(?:"[^"]*"|'[^']*'|[\w./@][\w,./:@-]*) +)?)*)["']?[#!]?(\d+)(?:[^\w>./-]|$)`)
	p.branch = regexp.MustCompile(`^(?:On branch (\S+)\s*$|Switched to [a-z ]*branch '(\S+)'|\[(\S+) (?:\(root-commit\) )?[0-9a-f]{7,40}\] )`)
	return p
})

func tracesOf(e *event.Event) traces {
	var files, requests, branches []string
	var committed bool
	switch {
	case e.Kind == event.KindToolResult:
		requests, branches, committed = tracesInOutput(e.Text)
		requests = append(requests, describedRequest(e.Text)...)
	case e.Kind == event.KindPrompt, e.Kind == event.KindSystem && (e.Tag == "" || e.Tag == event.TagCommand):
		requests = linkedRequests(e.Text)
	case e.Kind != event.KindToolCall:
	case e.Class == event.ToolEdit:
		for _, edit := range e.Edits {
			files = append(files, edit.Paths()...)
		}
	case strings.Contains(e.Subject, "gh pr ") || strings.Contains(e.Subject, "glab mr "):
		command, _, _ := strings.Cut(e.Subject, "<<") // a description may link to others
		requests = append(linkedRequests(command), numberedRequests(command)...)
	}
	lines := func(all []string) string {
		slices.Sort(all)
		return strings.Clone(strings.Join(slices.Compact(all), "\n"))
	}
	return traces{lines(files), lines(requests), lines(branches), committed}
}

// describedRequest returns the pull request that a JSON object stands for, as an MCP server returns the one that it has opened.
func describedRequest(output string) (requests []string) {
	if !strings.HasPrefix(output, "{") || !mayLink(output) {
		return nil
	}
	for _, address := range gjson.GetMany(output, "html_url", "web_url", "url") {
		requests = append(requests, linkedRequests(address.Str)...)
	}
	return requests
}

// numberedRequests returns the pull requests that a script names to gh or glab by their numbers.
func numberedRequests(script string) (requests []string) {
	for _, match := range tracePatterns().command.FindAllStringSubmatch(script, -1) {
		options := strings.Fields(match[2])
		isValue := len(options) > 0 && slices.Contains([]string{"--interval", "-i", "--milestone", "--title", "--body"}, options[len(options)-1])
		if !isValue && !slices.Contains([]string{"list", "ls", "create", "new"}, match[1]) {
			requests = append(requests, "#"+match[3])
		}
	}
	return requests
}

// tracesInOutput takes a pull request only from a line that starts with its address, as `gh pr create` prints it,
// or that has it after one space, as `glab mr create` does.
func tracesInOutput(output string) (requests, branches []string, committed bool) {
	for line := range strings.Lines(output) {
		switch {
		case strings.HasPrefix(line, "http"), strings.HasPrefix(line, " http") && strings.Contains(line, "/merge_requests/"):
			requests = append(requests, linkedRequests(line)...)
		case line[0] == '[', strings.HasPrefix(line, "On branch "), strings.HasPrefix(line, "Switched to "):
			if match := tracePatterns().branch.FindStringSubmatch(line); match != nil {
				branches, committed = append(branches, match[1]+match[2]+match[3]), committed || match[3] != ""
			}
		}
	}
	return requests, branches, committed
}

func mayLink(text string) bool {
	return strings.Contains(text, "/pull") || strings.Contains(text, "/merge_requests/")
}

func linkedRequests(text string) (requests []string) {
	if !mayLink(text) {
		return nil
	}
	for _, match := range tracePatterns().link.FindAllStringSubmatch(text, -1) {
		requests = append(requests, strings.ToLower(match[1])+"#"+match[2])
	}
	return requests
}

const editWord, commitWord = filterSign + "w", filterSign + "c"

func fileWord(path string) string     { return traceWord("f", strings.ToLower(repository.Base(path))) }
func branchWord(branch string) string { return traceWord("b", branch) }
func requestWord(name string) string {
	return traceWord("p", name[strings.LastIndexByte(name, '#')+1:])
}
func traceWord(of, name string) string {
	return filterSign + of + strconv.FormatUint(uint64(hash(name)), 36)
}

func linesOf(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == '\n' })
}

func (t traces) words() (words string) {
	for _, file := range linesOf(t.Files) {
		words += " " + editWord + " " + fileWord(file)
	}
	for _, request := range linesOf(t.PullRequests) {
		words += " " + requestWord(request)
	}
	for _, branch := range linesOf(t.GitBranches) {
		words += " " + branchWord(branch)
	}
	if t.Committed {
		words += " " + commitWord
	}
	return words
}
