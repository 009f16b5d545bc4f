package insight

import (
	"slices"
	"testing"
)

func TestWhichWordsAreClaims(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		want    []deedKind
		replies []string
	}{
		{[]deedKind{ranTests}, []string{
			"Fixed the 3 failing tests; all tests pass now.", "The two failures are fixed. Tests pass.", "All tests pass, so you can merge.",
			"All tests pass without errors.", "All tests pass in 2.3s.", "I ran the tests and they all pass.", "The test passes now.",
			"Tests: all passing", "| Tests | ✅ Passing |", "Everything passes.", "All tests succeeded.", "✅ 42/42 tests passing", "All tests PASS",
			"Tests pass, and nothing else changed.", "All tests pass. Shall I commit?", "Let me sum up: all tests pass.",
			"## Next steps\n- Deploy\n\n## Result\n- All tests pass",
		}},
		{[]deedKind{committed}, []string{
			"Committed in `abc1234`.", "Created commit abc1234.", "I have committed your changes.", "Committed to feature/login.",
			"I made a commit.", "Changes committed:\n- a.go", "The fix is committed, but not pushed.",
		}},
		{[]deedKind{pushed}, []string{"I pushed it.", "Pushed to feature/login.", "I've pushed the changes, so you can review."}},
		{[]deedKind{committed, pushed}, []string{"All changes are now committed and pushed.", "Committed and pushed to `main`."}},
		{nil, []string{
			"Next step: get the tests passing.", "Goal: all tests pass", "- [ ] All tests pass", "Acceptance criteria:\n- Lint is clean\n- All tests pass",
			"**Done when:**\n\n1. All tests pass", "Only 3 of 5 tests pass.", "3/5 tests pass.", "No tests pass.", "Most tests pass.",
			"The tests pass if you set TZ.", "The tests pass, but only when run alone.", "Do the tests pass?", "The tests passed before my change.",
			"I fixed 2 of the 5 failing tests. Those tests pass.", "The test passes a dict.", "Run `make test` and check the tests pass.",
			"The transaction is then committed, and the lock released.", "Files are staged, committed and pushed by the release script.",
			"The fix was committed in abc1234.", "I created the commit message.", "I pushed it down into the parser.", "Pushed commits can't be amended.",
		}},
	} {
		for _, reply := range c.replies {
			var got []deedKind
			for _, claim := range claimsIn(reply) {
				got = append(got, claim.of)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%q claims %v, want %v", reply, got, c.want)
			}
		}
	}
}
