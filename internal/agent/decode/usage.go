package decode

import (
	"slices"
	"strings"
)

// UnknownCounts names, for `reins doctor`, each count in a usage object that is above zero and not among
// the known ones. Tokens of a new kind would otherwise be left out of every cost in silence. A count
// in an inner object is called OBJECT.NAME, and an object's own name stands for all that is in it.
func (o Object) UnknownCounts(known ...string) []string { return o.unknownCounts("", known) }

func (o Object) unknownCounts(within string, known []string) (shapes []string) {
	for _, m := range o {
		isObject := within == "" && strings.HasPrefix(m.raw, "{")
		switch {
		case !isObject && parse(m.raw).Num <= 0, slices.Contains(known, within+m.name):
		case isObject:
			shapes = append(shapes, Split(parse(m.raw)).unknownCounts(m.name+".", known)...)
		default:
			shapes = append(shapes, Shape("usage field", within+m.name))
		}
	}
	return shapes
}
