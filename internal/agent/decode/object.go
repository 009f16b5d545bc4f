package decode

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Object is a JSON object split into its members by one pass, so that looking one up does not scan
// the long ones before it again.
type Object []member

type member struct {
	name  string
	value gjson.Result
}

// Split reads an object's members. Any other value has none.
func Split(value gjson.Result) Object {
	if !value.IsObject() {
		return nil
	}
	const usual = 6
	object := make(Object, 0, usual)
	value.ForEach(func(key, value gjson.Result) bool {
		object = append(object, member{key.Str, value})
		return true
	})
	return object
}

// Get returns a member, or a result that does not exist.
func (o Object) Get(name string) gjson.Result {
	for i := range o {
		if o[i].name == name {
			return o[i].value
		}
	}
	return gjson.Result{}
}

// Str returns a member that is a string. It may point into the record.
func (o Object) Str(name string) string { return o.Get(name).Str }

// Keep returns a copy of a member that is a string, for state and facts that outlive the record.
func (o Object) Keep(name string) string { return strings.Clone(o.Str(name)) }

// Int returns a member that is a number.
func (o Object) Int(name string) int64 { return o.Get(name).Int() }

// Add appends a member, for a caller that makes its own pass over the object.
func (o *Object) Add(name string, value gjson.Result) { *o = append(*o, member{name, value}) }
