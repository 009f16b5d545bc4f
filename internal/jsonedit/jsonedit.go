// Package jsonedit adds to and deletes from a JSON object's text, and leaves every other byte as it
// is. A path is plain keys and indexes joined by dots. Delete undoes Append exactly.
package jsonedit

import (
	"encoding/json"
	"strconv"
	"strings"
)

const blank = " \t\r\n"

// item is where a member or an element lies. A member starts at its key.
type item struct {
	name              string
	start, value, end int
}

// container is an object or an array: where its opening bracket is, and its items.
type container struct {
	open  int
	items []item
}

// parse reads the container that opens at an offset, as far as it is well formed.
func parse(text string, open int) container {
	c := container{open: open}
	decoder := json.NewDecoder(strings.NewReader(text[open:]))
	offset := func() int { return open + int(decoder.InputOffset()) }
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		next := item{name: strconv.Itoa(len(c.items)), start: len(text) - len(strings.TrimLeft(text[offset():], blank+","))}
		if text[open] == '{' {
			key, _ := decoder.Token() // the value's error tells
			next.name, _ = key.(string)
		}
		var value json.RawMessage
		err = decoder.Decode(&value)
		if err == nil {
			next.value, next.end = offset()-len(value), offset()
			c.items = append(c.items, next)
		}
	}
	return c
}

func (c container) index(name string) int {
	for i, item := range c.items {
		if item.name == name {
			return i
		}
	}
	return -1
}

// descend goes down the names for as long as they lead to containers, and returns those left.
func descend(text string, names []string) (container, []string) {
	c := parse(text, strings.IndexByte(text, '{'))
	for ; len(names) > 0; names = names[1:] {
		i := c.index(names[0])
		if i < 0 || !strings.ContainsRune("{[", rune(text[c.items[i].value])) {
			break
		}
		c = parse(text, c.items[i].value)
	}
	return c, names
}

// holder returns the container of the item at a path, and its index there or -1.
func holder(text, path string) (container, int) {
	names := strings.Split(path, ".")
	c, left := descend(text, names[:len(names)-1])
	if len(left) > 0 {
		return c, -1
	}
	return c, c.index(names[len(names)-1])
}

// Append adds a value to the array at a path, which it makes if it is missing or null. It lays the
// new text out like the text around it.
func Append(text, path, value string) string {
	names := strings.Split(path, ".")
	c, missing := descend(text, names)
	if len(missing) > 0 && c.index(missing[0]) >= 0 {
		return Append(Delete(text, strings.Join(names[:len(names)-len(missing)+1], ".")), path, value)
	}
	step := indentation(text)
	at, lead, trail := c.open+1, "", ""
	var gap string
	if n := len(c.items); n > 0 {
		last := c.items[n-1]
		at, lead, gap = last.end, ",", text[len(strings.TrimRight(text[:last.start], blank)):last.start]
	} else if step != "" && (text[at] == '}' || text[at] == ']') {
		trail = lineStart(text, c.open)
		gap = trail + step
	}
	if !strings.Contains(gap, "\n") {
		step = ""
	}
	return text[:at] + lead + gap + nest(missing, value, gap, step) + trail + text[at:]
}

// nest wraps a value in an array, and that in objects, under the names.
func nest(names []string, value, gap, step string) string {
	if len(names) == 0 {
		return value
	}
	brackets := "{}"
	if len(names) == 1 {
		brackets = "[]"
	}
	return Quote(names[0]) + ": " + brackets[:1] + gap + step + nest(names[1:], value, gap+step, step) + gap + brackets[1:]
}

// indentation returns one level of the text's own indentation.
func indentation(text string) string {
	if root := parse(text, strings.IndexByte(text, '{')); len(root.items) > 0 {
		return strings.TrimLeft(lineStart(text, root.items[0].start), "\r\n")
	}
	return "  "
}

// lineStart returns a line break, and the indentation of the line that holds an offset.
func lineStart(text string, at int) string {
	line, newline := text[strings.LastIndexByte(text[:at], '\n')+1:at], "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	return newline + line[:len(line)-len(strings.TrimLeft(line, blank))]
}

// Alone reports whether the item at a path is the only one in its container.
func Alone(text, path string) bool {
	c, i := holder(text, path)
	return i == 0 && len(c.items) == 1
}

// Delete removes the item at a path, if there is one.
func Delete(text, path string) string {
	c, i := holder(text, path)
	switch {
	case i < 0:
		return text
	case i > 0:
		return text[:c.items[i-1].end] + text[c.items[i].end:]
	case len(c.items) > 1:
		return text[:c.items[0].start] + text[c.items[1].start:]
	case c.items[0].start == c.open+1: // the container had space of its own
		return text[:c.open+1] + text[c.items[0].end:]
	}
	return text[:c.open+1] + strings.TrimLeft(text[c.items[0].end:], blank)
}

// Quote returns a text as a JSON string that people can read.
func Quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be
	return strings.TrimSpace(quoted.String())
}
