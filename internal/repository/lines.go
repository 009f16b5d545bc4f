package repository

import (
	"cmp"
	"regexp"
	"strconv"
	"sync"
)

// Lines are some lines of a file, with both ends.
type Lines struct{ First, Last int }

// String is such as "40" or "40-60".
func (l Lines) String() string {
	if l.First == l.Last {
		return strconv.Itoa(l.First)
	}
	return strconv.Itoa(l.First) + "-" + strconv.Itoa(l.Last)
}

var placeInFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(.*?)(?::|#L)(\d{1,9})(?:[-,]L?(\d{1,9})|:\d+)?:?$`)
})

// CutLines takes :LINE or :FIRST-LAST off a path. It also knows :LINE:COLUMN, as compilers print it, and
// #LFIRST-LLAST, as links have it.
func CutLines(target string) (path string, _ Lines, found bool) {
	match := placeInFile().FindStringSubmatch(target)
	if match == nil {
		return target, Lines{}, false
	}
	// Nine digits always fit.
	first, _ := strconv.Atoi(match[2])
	last, _ := strconv.Atoi(cmp.Or(match[3], match[2]))
	return match[1], Lines{first, last}, true
}
