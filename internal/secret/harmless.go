package secret

import "strings"

// This file tells a secret from the ordinary text that may stand in its place.

// placeholder matches the values that only stand for a secret, or say something about one.
var placeholder = lazily(`^(?:(?i:true|false|yes|no|null|nil|none|undefined|string|boolean|number|required|optional|missing|invalid|` +
	`expired|(?:un)?expected|include|same-origin|omit|bearer|basic)\.?|\*+|\.+|…|<[a-z_ -]+>|%[sv]|\$\{?[A-Za-z_]+\}?|\{\{.*|` +
	`(?:self|this|os|process|env|config|cfg|settings|args|opts|options|req|request|var|secrets)\.[\w.]+)$`)

var (
	plainWords = lazily(`^[A-Za-z][a-z]{0,15}(?:[-/][A-Za-z][a-z]{0,15})*\.?$`)
	longHex    = lazily(`^[[:xdigit:]-]{20,}$`)
	// location is a path or an address.
	location = lazily(`^(?:[~.]*/[a-z.][\w.-]*(?:/|$)|\w+://|[\w.-]+/[\w./-]+\.[a-z]{2,4}(?::\d+)*$)`)
	// call is the start of a call, of an index or of a type with parameters.
	call = lazily(`^[&*!]?[A-Za-z_][\w.:?!]*(?:[(\[{<]|\\+u003c)`)
)

func isSmall(b byte) bool        { return 'a' <= b && b <= 'z' }
func isCapital(b byte) bool      { return 'A' <= b && b <= 'Z' }
func isDigit(b byte) bool        { return '0' <= b && b <= '9' }
func isAlphanumeric(b byte) bool { return isSmall(b) || isCapital(b) || isDigit(b) }

func runsOf(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r > 'z' || !isAlphanumeric(byte(r)) })
}

// looksRandom finds a run of letters and digits that changes between them, or to a capital, more often than a name does.
func looksRandom(value string) bool {
	const shortest, shortestWithoutDigit = 8, 16
	for _, run := range runsOf(value) {
		changes := 0
		for i := 1; i < len(run); i++ {
			if isDigit(run[i-1]) != isDigit(run[i]) || isSmall(run[i-1]) && isCapital(run[i]) {
				changes++
			}
		}
		hasDigit := strings.ContainsAny(run, "0123456789")
		if len(run) >= shortest && hasDigit && changes >= min(max(len(run)/4, 3), 7) || len(run) >= shortestWithoutDigit && changes*4 > len(run) {
			return true
		}
	}
	return longHex().MatchString(value)
}

// looksLikeKey is asked where the words around a value do not settle that it is a secret.
func looksLikeKey(value string) bool {
	return looksRandom(value) && !strings.Contains(value, " ") && !location().MatchString(value) && !call().MatchString(value)
}

// isPhrase finds a name such as sk-1042-fix-rounding, which only starts as a key does.
func isPhrase(_, value string) bool {
	const longestWord, longestPhrase = 15, 100
	for _, run := range runsOf(value) {
		if len(run) > longestWord {
			return false
		}
	}
	_, rest, _ := strings.Cut(value, "-")
	return len(value) <= longestPhrase && !looksRandom(value) && !longHex().MatchString(rest)
}

var (
	likePassword = lazily(`[A-Za-z].*[\d!@#$%^&*]|\d{4}`)
	technique    = lazily(`^(?i:sha|md|base|argon|pbkdf|utf|aes)-?\d+(?:[a-z]{0,2}|-[a-z]+)$`)
)

// isNoPassword tells "the password is wrong" from "the password is hunter2".
func isNoPassword(before, value string) bool {
	if strings.HasSuffix(before, `"`) || strings.HasSuffix(before, `'`) {
		return false
	}
	return !likePassword().MatchString(value) || technique().MatchString(value) || location().MatchString(value) || call().MatchString(value)
}

var (
	// aboutFlag is the start of a sentence or of a line of help.
	aboutFlag     = lazily(`(?i:\bthe) -[\w-]+ $|-[\w-]+  +$`)
	partOfCommand = lazily(`^(?:option|argument|parameter|switch|flag|followed|instead)s?\.?$`)
)

// describesFlag finds "use the --token option".
func describesFlag(before, value string) bool {
	return partOfCommand().MatchString(value) || plainWords().MatchString(value) && aboutFlag().MatchString(before)
}

var otherFlag = lazily(`^(?:rint[0f]?|rune|erm|ath|(?:[\d.]+:)?\d+:\d+(?:/tcp)?)$`)

// isOtherFlag finds the -print of find and the -p3306:3306 of Docker, where mysql only names a folder or a container.
func isOtherFlag(_, value string) bool { return otherFlag().MatchString(value) }

var portAndPath = lazily(`(?:http|ws)s?://[^:]*:(?:\d{1,5}|\$?\{\w+\}|\$\w+)[/?#]`)

// isPortAndPath finds an address whose @ comes after the host.
func isPortAndPath(before, value string) bool {
	scheme := max(strings.LastIndex(before, "://")-len("https"), 0)
	return portAndPath().MatchString(before[scheme:] + value)
}
