package secret

import "strings"

// assignment is a value that is given to a name, in a config file, a shell, a program or a message.
type assignment struct {
	// before ends with the name. The operator has the spaces around it, and value has no quotes.
	before, name, operator, value, after string
	quoted                               bool
}

var (
	operator     = lazily(`^(?:` + quote + `\]?|\*\*|\x60)?[ \t]*(?::=|=>|=\\u003e|:-|[:=])(?:\*\* )?[ \t]*`)
	quotedValue  = lazily(`^` + literal)
	bareValue    = lazily(`^[^\s"'\\<>|;&,=:(){}\[\]\x60](?:[^\s"'\\\x60]|'\w|` + escapedSign + `)*`)
	endOfBare    = lazily(`(?:[;,]|&(?:amp;)?|\\+u0026)[A-Za-z_.-]{1,30}\d?[=:]|(?:&|\\+u0026){2}|\|\||(?:<|\\+u003c)/|(?:[;,|&)}\]>]|\\+u00(?:26|3e))+[.:]?$`)
	nextIsTheEnd = lazily(`^(?:[,)]|;?[ \t]*\})(?:$|[\s\\"):;,{])`)
)

// assignedSecret reads the assignment whose name has a hint at a place.
func assignedSecret(text string, hint int) []span {
	const longestName, longestOperator, enoughToJudge = 64, 64, 200
	start, end := hint, hint
	for start > max(hint-longestName, 0) && isInName(text[start-1]) {
		start--
	}
	for end < min(hint+longestName, len(text)) && isInName(text[end]) {
		end++
	}
	if start > 0 && text[start-1] == '\\' { // the letter of an escape
		start++
	}
	a := assignment{before: justBefore(text, end), name: text[start:end], operator: operator().FindString(upTo(text[end:], longestOperator))}
	if a.operator == "" {
		return nil
	}
	from := end + len(a.operator)
	a.readValue(text, from, enoughToJudge)
	if a.value == "" || !a.isSecret() {
		return nil
	}
	return []span{a.readValue(text, from, longestSecret)}
}

func isInName(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '-' || b == '.' }

// readValue takes a value without quotes up to the next space, less what ends a statement or starts the next field.
func (a *assignment) readValue(text string, from, limit int) span {
	rest, found := upTo(text[from:], limit), span{from, from}
	match := quotedValue().FindStringSubmatchIndex(rest)
	for group := 2; group < len(match); group += 2 {
		if match[group] >= 0 {
			found, a.quoted = span{from + match[group], from + match[group+1]}, true
		}
	}
	if !a.quoted {
		found.end += bareLength(rest)
	}
	a.value, a.after = text[found.start:found.end], upTo(text[found.end:], 16)
	return found
}

// bareLength looks at a longer stretch only if the value fills it, so that a long line of many fields is not read for each.
func bareLength(text string) int {
	for size := 256; ; size *= 8 {
		value := bareValue().FindString(upTo(text, size))
		if end := endOfBare().FindStringIndex(value); end != nil && (end[1] < size || size >= len(text)) {
			return end[0]
		} else if len(value) < size-len(`\\u0026`) || size >= len(text) {
			return len(value)
		}
	}
}

var (
	// sureName promises a secret, and so does shortSureName in the environment.
	sureName      = lazily(`(?:` + name + `|(?i:api[-_]?keys)|_(?:PASS|PWD|PW))$`)
	shortSureName = lazily(`^(?:[A-Z_]*_)?(?:DB|PG|SSH|FTP|SMTP|MAIL|USER|ADMIN|ROOT)?PASS$`)
	// likelyName is that of a variable of the environment which most often holds a secret.
	likelyName = lazily(`_(?:KEY|SALT|PAT|AUTH)$|^_auth$|(?:^|_)(?:TOKEN|SECRET|PASSWORD|PASSWD|API_?KEY)_[A-Z\d_]+$`)
	// possibleName may hold a secret, or as well something that has to do with one.
	possibleName = lazily(`(?i:token|secret|passw(?:or)?d|credential|(?:api|access|private)[-_]?key)s?(?:$|[-_.A-Z\d])|` +
		`(?:\w[-_.](?i:key|auth|salt)|[a-z](?:Key|Auth|Salt))[sS]?$|(?:[Pp]ass|[Pp]wd?|\wPASS)$`)
	// aboutSecret ends a name that says where a secret is, or what it is like.
	aboutSecret = lazily(`_(?:FILE|PATH|DIR|UR[LI]|ENDPOINT|NAME|ID|ARN|TYPE|HEADER|PREFIX|ENV|VAR|FIELD|MODE|POLICY|REGEX|PATTERN|ALGORITHM|` +
		`LENGTH|SIZE|LIMIT|COUNT|BUDGET|TTL|TIMEOUT|LIFETIME|EXPIR\w+|SECONDS|MINUTES|HOURS|DAYS|MS|ENABLED|REQUIRED|ERROR)$`)
	// otherKey is a key of a table, or one that is meant to be seen.
	otherKey = lazily(`(?i:primary|foreign|unique|sort|partition|range|cache|idempotency|routing|public|pub|object|row|group)[-_.]?(?i:keys?)$`)

	smallCount = lazily(`^\d{1,3}$`)
	version    = lazily(`^(?:[~^]|[<>]?=)?\d+\.\d+\.[\dx]+(?:-[a-z]+[.\d]*)?$`)
	variable   = lazily(`^\$(?:[({]|\w+(?:$|[^\w$]))`)
)

func (a assignment) isSecret() bool {
	const shortestQuoted, shortestBare, shortestKey = 4, 6, 8
	tight := a.operator == "="
	switch {
	case version().MatchString(a.value), variable().MatchString(a.value) && !looksRandom(runsOf(a.value + "x")[0]):
		return false
	case tight && shortSureName().MatchString(a.name):
		return a.name != "PASS" || !smallCount().MatchString(a.value) && !strings.HasPrefix(a.after, " FAIL")
	case sureName().MatchString(a.before):
		long := a.quoted && len(a.value) >= shortestQuoted || len(a.value) >= shortestBare
		return (long || tight && !a.quoted || a.isInCapitals() && !smallCount().MatchString(a.value)) && (a.quoted || !a.isCode() && !a.isMessage())
	case otherKey().MatchString(a.name):
		return false
	case (tight || a.operator == ": ") && likelyName().MatchString(a.name) && !aboutSecret().MatchString(a.name):
		long := len(a.value) >= shortestKey || len(a.value) >= shortestBare && strings.Contains(a.name, "PASSW")
		return long && !location().MatchString(a.value) && (a.quoted || !a.isCode())
	}
	return possibleName().MatchString(a.name) && looksLikeKey(a.value)
}

func (a assignment) isInCapitals() bool { return a.name == strings.ToUpper(a.name) }

var (
	reference = lazily(`^[&*]?[A-Za-z_]+(?:(?:[?!]?\.|::|->)[A-Za-z_]\w*)*[!?]?$`)
	declared  = lazily(`(?:\b|\\[nt])(?:(?:const|let|var|val|final) |self\.|this\.)\w+$`)
	// namesSecret ends a variable that holds a secret, and typeOfSecret the name of its type.
	namesSecret  = lazily(`(?i:token|secret|passw(?:or)?d|passphrase|credentials?|key)[!?]?$`)
	typeOfSecret = lazily(`^(?:[A-Z][a-z]+)*(?:Token|Credentials?)$|^Secret(?:Str|String)$`)
)

// isCode finds a value that is computed, or is a variable or a type. One that is a single word may as well
// be a weak password, so something around it must show that this is a program.
func (a assignment) isCode() bool {
	inEnvironment := a.operator == "=" && a.isInCapitals()
	if opened := call().FindString(a.value); opened != "" {
		unclosed := len(a.value) > len(opened) && !strings.ContainsAny(upTo(a.after, 1), `)]}>,`) && !strings.HasPrefix(a.after, `\u003e`)
		return !looksRandom(opened) && (!unclosed || !inEnvironment && !looksRandom(a.value))
	}
	if !reference().MatchString(a.value) || looksRandom(a.value) {
		return false
	}
	endsExpression := nextIsTheEnd().MatchString(a.after) || a.operator != "=" && strings.HasPrefix(a.after, ";")
	isField, isNamed := strings.ContainsAny(a.value, ".:"), namesSecret().MatchString(a.value)
	switch {
	case declared().MatchString(a.before), endsExpression && (isField || isNamed):
		return true
	case inEnvironment:
		return false
	}
	return isField && isNamed || a.operator == " := " || a.operator == ": " && typeOfSecret().MatchString(a.value)
}

var (
	fileName   = lazily(`/[\w.-]+$`)
	complaint  = lazily(`(?i:invalid|unexpected|unknown|missing|bad|expired) (?i:token|credentials?|api key)$`)
	inSentence = lazily(`[A-Za-z] (?:token|secret|credentials?|key)$`)
	moreWords  = lazily(`^ [a-z]`)
)

// isMessage finds a colon that goes on with a sentence. After "password", a word may well be one.
func (a assignment) isMessage() bool {
	return a.operator == ": " && plainWords().MatchString(a.value) && (complaint().MatchString(a.before) ||
		moreWords().MatchString(a.after) && (fileName().MatchString(a.before) || inSentence().MatchString(a.before)))
}
