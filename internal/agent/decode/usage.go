package decode

import "slices"

// UnknownCounts names, for `reins doctor`, each count in a usage object that is above zero and not among
// the known ones. Tokens of a new kind would otherwise be left out of every cost in silence.
func (o Object) UnknownCounts(known ...string) (shapes []string) {
	for _, m := range o {
		if !slices.Contains(known, m.name) && parse(m.raw).Num > 0 {
			shapes = append(shapes, Shape("usage field", m.name))
		}
	}
	return shapes
}
