package copilot

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"reins/internal/agent/decode"
	"reins/internal/event"
)

// A session's name is never logged. It is only in this file, beside the log.
const (
	workspaceFile                = "workspace.yaml"
	layoutWorkspace event.Layout = "workspace"
)

const nameKey = "name:"

// titleDecoder reads the file line by line. A name of several lines is only ever a copy of a prompt.
type titleDecoder struct {
	Name      string `json:"name,omitempty" yaml:"name"`
	UserNamed bool   `json:"user_named,omitempty" yaml:"user_named"`
}

// Decode gives no title for a name that is plainly a copy of the first prompt, as it is until a model has made one.
func (d *titleDecoder) Decode(line string, out *event.Changes) {
	const longestGenerated = 80
	if !decode.HasAnyPrefix(line, nameKey, "user_named:") || yaml.Unmarshal([]byte(line), d) != nil {
		return
	}
	if d.UserNamed {
		out.Facts.Title, out.Facts.TitleRank = d.Name, event.TitleChosen
	} else if len(d.Name) <= longestGenerated && !strings.ContainsAny(d.Name, "\n[<") {
		out.Facts.Title, out.Facts.TitleRank = d.Name, event.TitleGenerated
	}
}
