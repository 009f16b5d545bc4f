package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reins/internal/app"
	"reins/internal/event"
	"reins/store/query"
)

// count is a flag that takes a number from zero up.
type count int

func (n *count) String() string { return strconv.Itoa(int(*n)) }
func (*count) Type() string     { return "N" }

func (n *count) Set(text string) error {
	value, err := strconv.Atoi(text)
	if err != nil || value < 0 {
		return errors.New("it takes a whole number from 0 up")
	}
	*n = count(value)
	return nil
}

// moment is a flag that takes a date or an age. For a date, end is when that day ends.
type moment struct {
	text       string
	start, end time.Time
}

func (m *moment) String() string { return m.text }
func (*moment) Type() string     { return "WHEN" }

func (m *moment) Set(text string) (err error) {
	m.text = text
	m.start, m.end, err = query.ParseTime(text, time.Now())
	return err
}

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   T
	allowed []T
}

func oneOf[T ~string](allowed ...T) *choice[T] { return &choice[T]{allowed: allowed} }

func (c *choice[T]) String() string { return string(c.value) }
func (c *choice[T]) Type() string   { return join(c.allowed, "|") }

func (c *choice[T]) Set(text string) error {
	if !slices.Contains(c.allowed, T(text)) {
		return fmt.Errorf("it takes one of %s", join(c.allowed, ", "))
	}
	c.value = T(text)
	return nil
}

func join[T ~string](words []T, separator string) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, separator)
}

// agentNamed checks an --agent flag, which may be empty.
func agentNamed(a *app.App, name string) (event.Agent, error) {
	var names []event.Agent
	for _, known := range a.Agents {
		names = append(names, known.Name)
	}
	if name != "" && !slices.Contains(names, event.Agent(name)) {
		return "", wrongCall("there is no agent %q; the agents are %s", name, join(names, ", "))
	}
	return event.Agent(name), nil
}
