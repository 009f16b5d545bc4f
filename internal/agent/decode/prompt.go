package decode

import "strings"

// Typed returns what a person typed of a prompt, without what editors and commands put around it.
// If nothing else is left, it returns the whole prompt.
func Typed(prompt string) string {
	typed := withoutReminders(strings.TrimSpace(prompt))
	for {
		rest, wrapped := cutWrapper(typed)
		rest = strings.TrimSpace(rest)
		if !wrapped || rest == "" {
			return typed
		}
		typed = rest
	}
}

// withoutReminders takes off the reminders that an agent adds after a prompt.
func withoutReminders(text string) string {
	for strings.HasSuffix(text, "</system-reminder>") {
		start := strings.LastIndex(text, "<system-reminder>")
		if start <= 0 {
			break
		}
		text = strings.TrimSpace(text[:start])
	}
	return text
}

// cutWrapper takes one wrapper off the start of a prompt.
func cutWrapper(text string) (rest string, found bool) {
	if element, ok := LeadingElement(text); ok {
		switch element.Name {
		case "user_query", "user_request", "user_input", "user_message":
			return element.Inside, true
		case "skill", "file", "image", "context", "attachment", "attachments":
			return element.After, true
		}
		// A program's own tags have names of several words, unlike the HTML that someone may paste.
		return element.After, strings.ContainsAny(element.Name, "_-")
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	switch {
	case HasAnyPrefix(firstLine, "# Context from my IDE setup", "# Files mentioned by the user", "# Selected text",
		"# Review findings", "# Diff comments", "# In app browser"):
		_, request, _ := strings.Cut(text, "## My request")
		_, rest, found = strings.Cut(request, ":")
	case HasAnyPrefix(firstLine, "Here is the user's editor context", "Here is a summary of changes in the user's editor context"),
		strings.Contains(firstLine, " (untrusted") && strings.HasSuffix(firstLine, "):"):
		_, block, _ := strings.Cut(text, "```json\n")
		_, rest, found = strings.Cut(block, "\n```")
	case HasAnyPrefix(firstLine, "[SYSTEM: The user has invoked", "[IMPORTANT: The user has invoked"):
		_, rest, found = strings.Cut(text, "alongside the skill invocation:")
	case strings.HasPrefix(firstLine, "You are a subagent"):
		rest, found = text[len(firstLine):], true
	}
	return rest, found
}

// Element is a pair of tags at the start of a text.
type Element struct {
	Name string
	// Whole has the tags, and Inside what stands between them. After is the rest of the text.
	Whole, Inside, After string
}

// LeadingElement reads the element that a text starts with, if it is closed.
func LeadingElement(text string) (_ Element, found bool) {
	end := strings.IndexAny(text[:min(len(text), longestTag)], " >")
	if !strings.HasPrefix(text, "<") || end < 0 {
		return Element{}, false
	}
	name := text[1:end]
	_, content, _ := strings.Cut(text, ">")
	inside, after, found := strings.Cut(content, "</"+name+">")
	return Element{Name: name, Whole: text[:len(text)-len(after)], Inside: inside, After: after}, found
}

const longestTag = 64

// HasAnyPrefix reports whether the text starts with one of the prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
