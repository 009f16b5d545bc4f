package config

import "fmt"

// Keys is the [keys] table. TOML has no type for "a string or a list of them", so Strokes checks each value.
type Keys map[string]any

// Strokes returns each name's keys as a list.
func (k Keys) Strokes() (map[string][]string, error) {
	strokes := map[string][]string{}
	for name, value := range k {
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		strokes[name] = nil
		for _, one := range list {
			stroke, ok := one.(string)
			if !ok {
				return nil, fmt.Errorf(`keys.%s takes a key in quotes, such as "x", or a list of them`, name)
			}
			strokes[name] = append(strokes[name], stroke)
		}
	}
	return strokes, nil
}
