// Package features reads a feature list: the array of feature_list.json or feature-list.json, or
// the user stories of Ralph's prd.json.
package features

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// DefaultName is the name of a list that a run has its agent write.
const DefaultName = "feature_list.json"

// Feature is one entry of a list.
type Feature struct {
	Name string `json:"name"`
	// Wording is all that says what the feature is, without its status, priority or notes.
	Wording string `json:"wording"`
	Passes  bool   `json:"-"`
}

// Find returns the path of the list in dir, relative to it, or "".
func Find(dir string) string {
	for _, name := range []string{DefaultName, "feature-list.json", "prd.json", "scripts/ralph/prd.json"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return name
		}
	}
	return ""
}

// Read reads a list, whose format it tells by its content.
func Read(path string) ([]Feature, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	list, err := parse(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return list, nil
}

func parse(data []byte) ([]Feature, error) {
	if !gjson.ValidBytes(data) {
		return nil, errors.New("it is not valid JSON")
	}
	entries := gjson.ParseBytes(data)
	for _, key := range []string{"userStories", "features"} {
		if inner := entries.Get(key); inner.IsArray() {
			entries = inner
		}
	}
	if !entries.IsArray() {
		return nil, errors.New(`it is neither an array of features nor an object with "userStories"`)
	}
	var list []Feature
	for i, entry := range entries.Array() {
		feature := Feature{Passes: entry.Get("passes").Bool(), Wording: wording(entry),
			Name: cmp.Or(entry.Get("title").String(), entry.Get("name").String(), entry.Get("description").String(), entry.Get("id").String())}
		if feature.Name == "" {
			return nil, fmt.Errorf("entry %d has no description or title", i+1)
		}
		list = append(list, feature)
	}
	return list, nil
}

func wording(entry gjson.Result) string {
	var parts []string
	for _, key := range []string{"id", "title", "name", "description", "steps", "acceptanceCriteria", "acceptance_criteria"} {
		for _, value := range entry.Get(key).Array() {
			if value.IsObject() {
				value = value.Get(`@pretty:{"sortKeys":true}|@ugly`)
			}
			parts = append(parts, strings.Join(strings.Fields(value.String()), " "))
		}
	}
	return strings.Join(parts, " / ")
}

// Count is how far a list has come.
type Count struct {
	Passing int `json:"passing"`
	Total   int `json:"total"`
}

// CountOf counts a list.
func CountOf(list []Feature) Count {
	count := Count{Total: len(list)}
	for _, feature := range list {
		if feature.Passes {
			count.Passing++
		}
	}
	return count
}

// String gives "14/22".
func (c Count) String() string { return fmt.Sprintf("%d/%d", c.Passing, c.Total) }
