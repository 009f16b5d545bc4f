package query

import (
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// mostStates bounds an automaton's memory at about a kilobyte a state.
const mostStates = 4096

// automaton says whether a pattern matches, with one look-up for each character. Package regexp
// follows every alternative at every character, which is ten to fifty times slower. The states are
// made as a text first needs them, so one automaton serves one goroutine.
type automaton struct {
	pattern *regexp.Regexp
	program *syntax.Prog
	start   *state
	// states is nil once there were too many, and pattern then does the work.
	states map[string]*state
	// matched is where every match ends.
	matched *state
}

// state is the set of instructions that wait for the next character.
type state struct {
	ascii   [utf8.RuneSelf]*state
	other   map[rune]*state
	waiting []uint32
	// last stands for the character before, as far as ^, $ and \b can tell one from another.
	last rune
}

// edge stands for the start or the end of the text, as in syntax.EmptyOpContext.
const edge rune = -1

func newAutomaton(pattern *regexp.Regexp) *automaton {
	// Neither fails, since these are the steps by which pattern was compiled.
	tree, _ := syntax.Parse(pattern.String(), syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	return &automaton{pattern: pattern, program: program, start: &state{last: edge}, states: map[string]*state{}, matched: &state{}}
}

func (a *automaton) matches(text string) bool {
	now := a.start
	for at := 0; at < len(text) && now != a.matched; {
		// The matched state has no way on, so this loop needs no test of its own for it.
		for at < len(text) && text[at] < utf8.RuneSelf && now.ascii[text[at]] != nil {
			now, at = now.ascii[text[at]], at+1
		}
		if at == len(text) || now == a.matched {
			break
		}
		if a.states == nil {
			return a.pattern.MatchString(text)
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		now, at = a.after(now, r), at+size
	}
	if now == a.matched {
		return true
	}
	if a.states == nil {
		return a.pattern.MatchString(text)
	}
	return a.after(now, edge) == a.matched
}

// after returns the state that r leads to, and remembers it.
func (a *automaton) after(from *state, r rune) *state {
	if r >= 0 && r < utf8.RuneSelf {
		from.ascii[r] = a.step(from, r)
		return from.ascii[r]
	}
	to, known := from.other[r]
	if !known {
		if from.other == nil {
			from.other = map[rune]*state{}
		}
		to = a.step(from, r)
		from.other[r] = to
	}
	return to
}

func (a *automaton) step(from *state, r rune) *state {
	context := syntax.EmptyOpContext(from.last, r)
	visited := make([]bool, len(a.program.Inst))
	var waiting []uint32
	// A match may begin at any character, so the program's start is always tried.
	for todo := append([]uint32{uint32(a.program.Start)}, from.waiting...); len(todo) > 0; {
		at := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if visited[at] {
			continue
		}
		visited[at] = true
		switch inst := &a.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return a.matched
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				waiting = append(waiting, inst.Out)
			}
		}
	}
	slices.Sort(waiting)
	return a.stateOf(slices.Compact(waiting), r)
}

func (a *automaton) stateOf(waiting []uint32, last rune) *state {
	switch {
	case syntax.IsWordChar(last):
		last = 'a'
	case last != '\n':
		last = ' '
	}
	key := []byte{byte(last)}
	for _, at := range waiting {
		key = binary.AppendUvarint(key, uint64(at))
	}
	found, known := a.states[string(key)]
	if !known {
		found = &state{waiting: waiting, last: last}
		a.states[string(key)] = found
	}
	if len(a.states) > mostStates {
		a.states = nil
	}
	return found
}

// Matcher returns a function that does what Matches does, faster over many texts. It is for one goroutine.
func (q Query) Matcher() func(text string) bool {
	if q.Pattern == nil {
		return q.Matches
	}
	return newAutomaton(q.Pattern).matches
}
