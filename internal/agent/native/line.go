package native

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/event"
)

const byteOrderMark = "\ufeff"

// line is one record. docs/reference/native.md describes its fields.
type line struct {
	session, key, call string
	seq, callSeq       int64
	time               time.Time
	kind               event.Kind
	tag                event.Tag
	tool, text         string
	failed             bool
	facts              event.Facts
	usage              *event.ModelCall
	// unknown names the fields that mean nothing to reins.
	unknown []string
}

// fields reads a record's values, and keeps what is wrong with the first bad one.
type fields struct{ err error }

func (f *fields) refuse(name, want string) {
	f.err = cmp.Or(f.err, fmt.Errorf("%q must be %s", name, want))
}

func (f *fields) text(name string, value gjson.Result) string {
	if value.Type != gjson.String {
		f.refuse(name, "a string")
	}
	return strings.Clone(value.Str)
}

func (f *fields) count(name string, value gjson.Result) int64 {
	const most = 1e12 // far above any model call, and far below what would overflow a sum
	if value.Type != gjson.Number || value.Num < 0 || value.Num > most || value.Num != float64(int64(value.Num)) {
		f.refuse(name, "a whole number from 0 to 10^12")
	}
	return int64(value.Num)
}

// members yields an object's members, of which a null one counts as missing.
func members(object gjson.Result) func(yield func(string, gjson.Result) bool) {
	return func(yield func(string, gjson.Result) bool) {
		object.ForEach(func(name, value gjson.Result) bool { return value.Type == gjson.Null || yield(name.Str, value) })
	}
}

// parse reads a record that is a valid JSON object.
func parse(record string) (line, error) {
	var l line
	var f fields
	for name, value := range members(gjson.Parse(record)) {
		l.set(&f, name, value)
	}
	switch {
	case f.err != nil:
		return l, f.err
	case !slices.Contains(event.Kinds(), l.kind):
		problem := `"kind" is missing`
		if l.kind != "" {
			problem = fmt.Sprintf("there is no kind %.40q", l.kind)
		}
		return l, fmt.Errorf("%s; the kinds are %s", problem, strings.Trim(fmt.Sprint(event.Kinds()), "[]"))
	case l.facts.Relation != "" && l.facts.Parent == "":
		return l, errors.New(`"relation" needs a "parent"`)
	}
	return l, nil
}

func (l *line) set(f *fields, name string, value gjson.Result) {
	switch name {
	case "session":
		l.session = f.text(name, value)
	case "seq":
		l.seq = f.count(name, value)
	case "time":
		var err error
		l.time, err = time.Parse(time.RFC3339Nano, value.Str)
		if err != nil {
			f.refuse(name, "an RFC 3339 time, such as 2026-03-01T12:00:00Z")
		}
	case "kind":
		l.kind = event.Kind(f.text(name, value))
	case "tag":
		l.tag = event.Tag(f.text(name, value))
	case "tool":
		l.tool = f.text(name, value)
	case "error":
		l.failed = value.Bool()
		if !value.IsBool() {
			f.refuse(name, "true or false")
		}
	case "text":
		l.text = f.text(name, value)
	case "key", "idempotency_key":
		l.key = f.text(name, value)
	case "call":
		l.call = f.text(name, value)
	case "call_seq":
		l.callSeq = f.count(name, value)
	case "usage":
		l.usage = f.usage(value)
	case "copy", "time_approximate", "snippet", "lineage": // reins prints these
	default:
		l.setFact(f, name, value)
	}
}

func (l *line) setFact(f *fields, name string, value gjson.Result) {
	switch name {
	case "model":
		l.facts.Model = f.text(name, value)
	case "cwd":
		l.facts.Cwd = f.text(name, value)
	case "title":
		l.facts.Title, l.facts.TitleRank = f.text(name, value), event.TitleChosen
	case "context_window":
		l.facts.ContextWindow = f.count(name, value)
	case "parent":
		l.facts.Parent = f.text(name, value)
	case "relation":
		l.facts.Relation = event.Relation(f.text(name, value))
		if r := l.facts.Relation; !r.Succeeds() && r != event.RelationSubagent && r != event.RelationFork {
			f.refuse(name, "subagent, fork, continuation, reset or restart")
		}
	default:
		l.unknown = append(l.unknown, name)
	}
}

// usage refuses a field that it does not know, whose tokens would otherwise be free.
func (f *fields) usage(object gjson.Result) *event.ModelCall {
	var call event.ModelCall
	if !object.IsObject() {
		f.refuse("usage", "an object")
		return nil
	}
	counts := map[string]*int64{"input": &call.Tokens.Input, "output": &call.Tokens.Output,
		"cache_read": &call.Tokens.CacheRead, "cache_write": &call.Tokens.CacheWrite}
	for name, value := range members(object) {
		switch count := counts[name]; {
		case count != nil:
			*count = f.count("usage."+name, value)
		case name == "model":
			call.Model = f.text("usage.model", value)
		case name == "cost_usd":
			call.LoggedUSD = value.Num
			if value.Type != gjson.Number || value.Num < 0 || value.Num > 1e6 {
				f.refuse("usage.cost_usd", "a number of dollars from 0 to a million")
			}
		default:
			f.err = cmp.Or(f.err, errors.New(`"usage" has no field `+strconv.Quote(name)+
				"; its fields are input, output, cache_read, cache_write, model and cost_usd"))
		}
	}
	return &call
}
