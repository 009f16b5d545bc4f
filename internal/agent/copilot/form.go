package copilot

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// field is one question of the form that ask_user describes with a JSON Schema. Its tags are those of agent.Ask.Questions.
type field struct {
	Name     string   `json:"id"`
	Question string   `json:"question"`
	Labels   []string `json:"options,omitempty"`
	Multiple bool     `json:"multiple,omitempty"`
	// values are what the model is given for each label.
	values []string
}

func fieldsOf(form gjson.Result) (fields []field) {
	form.Get("requestedSchema.properties").ForEach(func(name, schema gjson.Result) bool {
		f := field{Name: name.Str, Question: cmp.Or(schema.Get("title").Str, name.Str), Multiple: schema.Get("type").Str == "array"}
		if description := schema.Get("description").Str; description != "" {
			f.Question += ": " + description
		}
		f.Question = strings.Join(strings.Fields(f.Question), " ")
		if f.Multiple {
			schema = schema.Get("items")
		}
		if schema.Get("type").Str == "boolean" {
			f.Labels, f.values = []string{"Yes", "No"}, []string{"true", "false"}
		}
		names := schema.Get("enumNames").Array()
		for i, option := range slices.Concat(schema.Get("enum").Array(), schema.Get("oneOf").Array(), schema.Get("anyOf").Array()) {
			value := cmp.Or(option.Get("const").String(), option.String())
			label := cmp.Or(option.Get("title").Str, value)
			if i < len(names) {
				label = names[i].Str
			}
			f.Labels, f.values = append(f.Labels, label), append(f.values, value)
		}
		fields = append(fields, f)
		return true
	})
	return fields
}

// askedBy returns a form as event.Body.Asked. Its message stands above the first question.
func askedBy(form gjson.Result) string {
	fields := fieldsOf(form)
	if len(fields) == 0 {
		return ""
	}
	fields[0].Question = strings.TrimSpace(form.Get("message").Str + "\n" + fields[0].Question)
	asked, _ := json.Marshal(map[string][]field{"questions": fields}) // strings and booleans cannot fail
	return string(asked)
}

// answersIn lists the answers in a form that was filled in.
func answersIn(response gjson.Result) string {
	var lines []string
	given := response.Get("content").Map()
	for _, f := range fieldsOf(response) {
		var answers []string
		for _, value := range given[f.Name].Array() {
			answer := value.String()
			if at := slices.Index(f.values, answer); at >= 0 && f.Labels[at] != answer {
				answer = f.Labels[at] + " (" + answer + ")"
			}
			answers = append(answers, answer)
		}
		if len(answers) > 0 {
			lines = append(lines, f.Name+": "+strings.Join(answers, ", "))
		}
	}
	return strings.Join(lines, "\n")
}
