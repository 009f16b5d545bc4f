package actions

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// masked stands in the journal for a secret.
const masked = "<masked>"

const secretName = `[\w-]*(?:api[-_]?key|[-_]key|token|secret|passw(?:or)?d|credentials?|authorization)`

var secretFlag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^-` + secretName + `$`) })

// secretValues each keep their first group and mask the rest of the match.
var secretValues = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(?i)("` + secretName + `"\s*:\s*")(?:[^"\\]|\\.)+`),
		regexp.MustCompile(`(?i)(` + secretName + `=)[^\s&]+`),
		regexp.MustCompile(`(?i)("-` + secretName + `"\s*,\s*")[^"]+`),
		regexp.MustCompile(`(\bBearer )[\w.~+/=-]{8,}`),
		regexp.MustCompile(`(://[^\s/:@]+:)[^\s/@]+@`),
		regexp.MustCompile(`(^|\W)(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|eyJ)[\w.-]{16,}`),
	}
})

// maskSecrets hides the values of flags that are named like secrets, and secrets within any value.
func maskSecrets(flags []string) []string {
	safe := slices.Clone(flags)
	for i := range safe {
		if i > 0 && !strings.HasPrefix(flags[i], "-") && secretFlag().MatchString(flags[i-1]) {
			safe[i] = masked
		}
		for _, pattern := range secretValues() {
			safe[i] = pattern.ReplaceAllString(safe[i], "${1}"+masked)
		}
	}
	return safe
}

func hasMasked(flags []string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return strings.Contains(flag, masked) })
}
