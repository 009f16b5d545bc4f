package secret

import "strings"

const privateKeyStart = `-----BEGIN[A-Z ]*PRIVATE KEY[A-Z ]*-----`

var startOfPrivateKey = lazily(`^` + privateKeyStart)

// privateKeyLines finds the runs of base64 after a key's first line, whatever stands between them:
// headers, line numbers, the marks of a diff or the quotes of a program. The key need not have an end.
func privateKeyLines(text string, from int) (lines []span) {
	const shortestLine, longestGap = 16, 200
	header := startOfPrivateKey().FindString(upTo(text[from:], longestGap))
	if header == "" {
		return nil
	}
	last := from + len(header)
	for at := last; at < min(last+longestGap, len(text)) && !strings.HasPrefix(text[at:], "-----END"); {
		end := at
		for end < len(text) && (isAlphanumeric(text[end]) || strings.IndexByte("+/=", text[end]) >= 0) {
			end++
		}
		switch run := text[at:end]; {
		case len(run) >= shortestLine && run != strings.ToLower(run) && run != strings.ToUpper(run):
			lines, last = append(lines, span{at, end}), end
		case strings.HasPrefix(text[at:], `\u`):
			end += len(`\u0000`)
		case text[at] == '\\':
			end += len(`\n`)
		}
		at = max(end, at+1)
	}
	return lines
}
