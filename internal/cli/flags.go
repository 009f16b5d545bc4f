package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/store"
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

// spelledOut gives the age in words, if it is one, and the time at which it starts.
func (m *moment) spelledOut() string {
	text := m.start.Local().Format("Monday 2006-01-02 15:04 MST")
	if age, ok := query.ParseAge(m.text); ok {
		return fmt.Sprintf("%s ago (%s)", age, text)
	}
	return text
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
	value, ok := human.Match(text, c.allowed)
	if !ok {
		return fmt.Errorf("it takes one of %s%s", join(c.allowed, ", "), human.DidYouMean(text, c.allowed))
	}
	c.value = value
	return nil
}

// choices is a flag that takes several of a few words: with commas between them, or by being repeated.
type choices[T ~string] struct {
	choice[T]
	values []T
}

func someOf[T ~string](allowed ...T) *choices[T] { return &choices[T]{choice: *oneOf(allowed...)} }

func (c *choices[T]) String() string { return join(c.values, ",") }

func (c *choices[T]) Set(text string) error {
	for word := range strings.SplitSeq(text, ",") {
		if err := c.choice.Set(strings.TrimSpace(word)); err != nil {
			return err
		}
		if !slices.Contains(c.values, c.value) {
			c.values = append(c.values, c.value)
		}
	}
	return nil
}

func join[T ~string](words []T, separator string) string { return human.Join(words, separator) }

// agentNamed checks an --agent flag, which may be empty.
func agentNamed(agents []agent.Agent, name string) (event.Agent, error) {
	exact, err := human.Choose("agent", name, agent.Names(agents))
	if name != "" && err != nil {
		return "", wrongCall("%w", err)
	}
	return exact, nil
}

// projectFilter reads a --project flag: a folder, whose worktrees count too, or a part of one's name. An empty one passes all.
func (c *cli) projectFilter(project string) func(event.Session) bool {
	if info, err := os.Stat(project); err == nil && info.IsDir() && !filepath.IsAbs(project) && strings.ContainsAny(project, "./") {
		project = filepath.Join(c.options.Cwd, project)
	}
	trueName, _ := filepath.EvalSymlinks(project) // which is what agents log
	holds := func(dir string) bool {
		return store.InProject(dir, project) || filepath.IsAbs(trueName) && store.InFolder(dir, trueName)
	}
	return func(s event.Session) bool { return holds(s.Cwd) || holds(s.ListedUnder()) }
}
