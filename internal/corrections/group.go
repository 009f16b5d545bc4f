package corrections

import (
	"slices"

	"reins/internal/event"
)

// alike reports whether a sentence says what a correction says, given how many stems they share.
func alike(correction, other sentence, shared int) bool {
	a, b := len(correction.stems), len(other.stems)
	if shared == 1 {
		return a == 1 && b == 1 && other.instructs // "no emojis", but not "commit" for "don't commit"
	}
	return 4*shared >= a+b && 3*shared >= 2*min(a, b) || shared >= 3 && 4*shared >= 3*min(a, b)
}

// group gathers the sentences around the corrections that are like those of the most sessions. Each
// sentence is compared with that one correction, so that a group cannot drift to another subject.
func group(project string, sentences []sentence) (found []Correction) {
	holding := map[string][]int{}
	for i, s := range sentences {
		for _, stem := range s.stems {
			holding[stem] = append(holding[stem], i)
		}
	}
	var candidates []candidate
	for _, s := range sentences {
		if !s.instructs || s.opens {
			continue
		}
		if c := around(s, sentences, holding); c.confirmed || c.sessions > 2 { // two sessions may just have the same subject
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.sessions - a.sessions })
	taken := map[int]bool{}
	for _, c := range candidates {
		free := slices.DeleteFunc(slices.Clone(c.members), func(i int) bool { return taken[i] })
		correction := gather(sentences, free)
		for _, i := range free {
			taken[i] = correction.Sessions > 1 || len(free) < len(c.members)
		}
		if correction.Sessions > 1 && len(free) == len(c.members) { // otherwise it is another wording of one that is listed
			correction.Project, correction.Text = project, c.text
			found = append(found, correction)
		}
	}
	return found
}

// gather lists each event once, and counts the sessions.
func gather(sentences []sentence, members []int) (c Correction) {
	lastSeq := map[event.SessionKey]int{}
	for _, i := range members {
		if s := sentences[i].Saying; lastSeq[s.Key()] != s.Seq {
			lastSeq[s.Key()], c.Events = s.Seq, append(c.Events, s)
		}
	}
	c.Sessions = len(lastSeq)
	return c
}

// candidate is a correction, and the sentences that are like it.
type candidate struct {
	text     string
	members  []int
	sessions int
	// confirmed says that in another session one of them is an instruction too, or has nearly the same words.
	confirmed bool
}

// around is given, for each stem, the sentences that hold it.
func around(s sentence, sentences []sentence, holding map[string][]int) candidate {
	shared := map[int]int{}
	for _, stem := range s.stems {
		for _, i := range holding[stem] {
			shared[i]++
		}
	}
	c := candidate{text: s.Text}
	for i, count := range shared {
		if other := sentences[i]; alike(s, other, count) {
			c.members = append(c.members, i)
			nearlySame := 8*count >= 3*(len(s.stems)+len(other.stems))
			c.confirmed = c.confirmed || other.Key() != s.Key() && (other.instructs || nearlySame)
		}
	}
	slices.Sort(c.members)
	c.sessions = gather(sentences, c.members).Sessions
	return c
}
