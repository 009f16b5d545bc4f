package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"reins/actions/guard"
	"reins/internal/human"
)

// Key describes a key of the file, for the reference and for the error about a mistyped one.
// It comes from a field's tags: toml, help, and default if it has one.
type Key struct {
	Name, Takes, Default, Help string
	// Header is how the file opens a table, such as [notify]. Other keys have none.
	Header string
	// Keys are a table's own.
	Keys []Key
}

// Describe returns the top-level keys and the tables.
func Describe() []Key { return describe("", reflect.TypeFor[Config]()) }

// Tables returns the tables among some keys, each followed by those inside it.
func Tables(keys []Key) (tables []Key) {
	for _, key := range keys {
		if key.Header != "" {
			tables = append(append(tables, key), Tables(key.Keys)...)
		}
	}
	return tables
}

func describe(above string, table reflect.Type) (keys []Key) {
	for field := range table.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if name == "" || name == "-" {
			continue
		}
		key, t := Key{Name: name, Takes: "a table", Default: field.Tag.Get("default"), Help: field.Tag.Get("help")}, field.Type
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch kind, path := t.Kind(), above+name; {
		case t == reflect.TypeFor[guard.Config]():
			key.Header, key.Keys = "["+path+"]", guardKeys()
		case kind == reflect.Struct:
			key.Header, key.Keys = "["+path+"]", describe(path+".", t)
		case kind == reflect.Map && t.Elem().Kind() == reflect.Struct:
			key.Header, key.Keys = "["+path+`."name"]`, describe(path+".", t.Elem())
		case kind == reflect.Map:
			key.Header = "[" + path + "]"
		case kind == reflect.Slice && t.Elem().Kind() == reflect.Struct:
			key.Header, key.Keys = "[["+path+"]]", describe(path+".", t.Elem())
		default:
			key.Takes = takes(kind)
		}
		keys = append(keys, key)
	}
	return keys
}

func takes(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "a list of strings"
	case reflect.Bool:
		return "true or false"
	}
	return "a number"
}

func guardKeys() (keys []Key) {
	for _, field := range guard.Fields() {
		key := Key{Name: strings.ReplaceAll(string(field.Key), "-", "_"), Takes: field.Takes, Default: field.Default, Help: field.Help}
		if len(field.Choices) > 0 {
			key.Takes = strings.Join(field.Choices, ", ")
		}
		keys = append(keys, key)
	}
	return keys
}

func names(keys []Key) (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
}

// lookUp follows a dotted key as far as it is known. It returns the last key that it found, which is
// the whole file if there is none, and the parts that are left.
func lookUp(path []string) (Key, []string) {
	found := Key{Keys: Describe()}
	for len(path) > 0 {
		at := slices.Index(names(found.Keys), path[0])
		if at < 0 {
			break
		}
		found, path = found.Keys[at], path[1:]
		if strings.HasSuffix(found.Header, `"name"]`) && len(path) > 0 {
			path = path[1:]
		}
	}
	return found, path
}

// unknownKey says what was probably meant: a key of the same table, or the same key in another.
func unknownKey(path []string) error {
	table, rest := lookUp(path)
	name := path[len(path)-1]
	if len(rest) > 0 {
		name = rest[0]
	}
	advice := "; the keys there are " + strings.Join(names(table.Keys), ", ")
	has := func(table Key) bool { return slices.Contains(names(table.Keys), name) }
	tables, top := Tables(Describe()), slices.DeleteFunc(Describe(), func(key Key) bool { return key.Header != "" })
	if meant := human.DidYouMean(name, names(table.Keys)); meant != "" {
		advice = meant
	} else if has(Key{Keys: top}) {
		advice = "; move it above the first table"
	} else if at := slices.IndexFunc(tables, has); at >= 0 {
		advice = "; move it under " + tables[at].Header
	}
	return fmt.Errorf("unknown key %s%s", strings.Join(path, "."), advice)
}

// wanted gives the end of an error about a value of the wrong type.
func wanted(path []string) string {
	if key, rest := lookUp(path); len(rest) == 0 && key.Takes != "" {
		return "; give it " + key.Takes
	}
	return ""
}
