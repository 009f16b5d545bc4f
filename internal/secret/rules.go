package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The parts of patterns. Each also matches its form inside a JSON string.
const (
	quote     = `\\*["']`
	lineBreak = `(?:\r?\n|(?:\\+r)?\\+n)`
	// nextItem leads to the next item of a list in YAML, or in a tool's input that is shown as "name: value" lines.
	// A summary has those on one line.
	nextItem = `(?:` + lineBreak + `(?:\w+: | *- )| (?:arg|command|cmd|flag|param|option)[a-z]*: )`
	// space divides two arguments, also in a list of them and over a continued line.
	space = `(?:` + nextItem + `|(?:[ \t]|\\+t|\\\n|\\\\\\n)+|` + quote + `, *` + quote + `)`
	// blank divides two words of a file, whose lines a tool may have numbered.
	blank = `(?:\s|\\+[nrt]|\d+(?:→|\t|\\+t))+`
	// otherArgs passes over arguments, but not into the next command.
	otherArgs = `(?:[^\n\\|;&]|\\+"|\\\n|\\\\\\n|` + nextItem + `){0,200}?` + space
	assign    = `(?:` + quote + `\]?)?[ \t]*(?::=|=>|=\\u003e|[:=])[ \t]*`
	closeTag  = `(?:>|\\u003e)`

	// A quoted value cannot start as the JSON after a string does. A $ starts a variable, or a hash such as $2b$10$….
	quotedStart = `(?:[^\s"'\\,:}\]$]|\$\w+\$)`
	// escapedSign is &, < or > as Go writes it in JSON.
	escapedSign = `\\+u00(?:26|3c|3e)`
	quoted      = `(?:\\*"(` + quotedStart + `(?:[^\n"'\\]|'\w|` + escapedSign + `)*)|\\*'(` + quotedStart + `(?:[^\n"'\\]|\\*"\w|` + escapedSign + `)*))`
	// literal is a string in code.
	literal = `(?:b?` + quoted + `|\x60([^\s"\\\x60$]+)\x60)`
	// word is a value in a shell or an environment file. One that starts with $ or ( is computed.
	word  = `([^\s"'\\$<>|;&,=(){\[\x60-](?:[^\s"'\\;&|()\x60]*[^\s"'\\;&|(),}\]\x60])?)(?:$|[\s"'\\;&|),}\]\x60])`
	value = `(?:` + quoted + `|` + word + `)`
	// bare is a character of an unquoted value where the text may be code or prose.
	bare    = `[^\s"'\\&,;()<>{}\[\]\x60]`
	bareEnd = `(?:$|[\s"'\\&,;)<>}\]\x60])`

	// name is the end of a name that promises a secret.
	name = `(?i:token|secret|passw(?:or)?d|passphrase|credentials?|` +
		`(?:api|access|secret|private|account|signing|encryption|master|license|auth|shared|subscription|client)[-_ ]?key)` +
		`(?i:[-_]?(?:base|base64|b64|hex|data|value|hash|prod|production|staging|dev|live|test|old|new|\d))?`
	nameHints = "token secret passw passphrase credential api access private account signing encryption master license auth shared subscription client"
	// shortName may as well be a pass of a compiler or the working directory.
	shortName  = `(?:[Pp](?:ass|wd|w|sk)|PW|PSK)`
	shortHints = "pass pw psk"
)

func anyOf(words string) string {
	return `(?:` + strings.Join(strings.Fields(regexp.QuoteMeta(words)), "|") + `)`
}

var textRules = sync.OnceValue(func() *ruleSet { return newRuleSet(allForText()) })

func allForText() []rule {
	return slices.Concat(issuedKeys(), namedValues(), sourceCode(), prose(), headersAndAddresses(), configFiles(), commands())
}

// issuedKeys are known by their own shape.
func issuedKeys() []rule {
	issued := func(prefixes, rest string) rule {
		return newRule(atWordStart, prefixes, `(`+anyOf(prefixes)+rest+`)`).unless(isPhrase)
	}
	return []rule{
		issued("sk- sk_live_ sk_test_ rk_live_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xoxa- xoxr- xoxs- xapp- "+
			"AIza GOCSPX- pypi- xai- gsk_ dop_v1_ shpat_ dckr_pat_ tskey- lin_api_ sntrys_ hvs. AGE-SECRET-KEY-", `[\w-]{16,}`),
		issued("hf_ npm_", `[A-Za-z0-9]{30,}`),
		issued("AKIA ASIA", `[A-Z0-9]{16}`),
		issued("ya29. SG.", `[\w.-]{30,}`),
		issued("eyJ", `[\w-]{8,}\.[\w-]{8,}\.[\w-]*`),
		newRule(atHint, "-----begin", privateKeyStart+`(?:([^"]*?)-----END|((?:[\w+/=\s→]|\\+[nrt])+))`),
		{[]string{"-----begin"}, atHint, privateKeyLines},
	}
}

// namedValues are assigned to a variable, a field or a flag whose name gives them away.
func namedValues() []rule {
	const notAWord = `([A-Za-z]+[0-9!@#%^*]` + bare + `*|\d{4}` + bare + `*|\d+[A-Za-z]` + bare + `{4,})` + bareEnd
	const flag = `-[\w-]*(?:token|secret|passw(?:or)?d|passphrase|bearer|-pass|(?:api|access|secret|account)-?key)`
	return []rule{
		{strings.Fields("token secret pass pw credential key auth salt _pat"), atHint, assignedSecret},
		newRule(atWordStart, shortHints, shortName+assign+`(?:`+quote+`([^\s"'\\,:}\]$/][^\n"'\\]{3,})|`+notAWord+`)`),
		newRule(atWordStart, "pwd", `[Pp]wd=`+word+`|PWD=([^/\s"'\\;$][^\s"'\\;]*);`),
		newRule(atHint, "_pass _pw", `_(?:pass|pwd|pw)=(`+bare+`{6,})`+bareEnd),
		newRule(atHint, "--", `-`+flag+space+`(?:`+quoted+`|(\w`+bare+`{5,}))|--pass(?:=|`+space+`)`+value).unless(describesFlag),
		newRule(atWordStart, "-passw -token", `-(?:passw(?:or)?d|token)`+space+`(?:`+quoted+`|(\w`+bare+`{5,}))`).unless(describesFlag),
		// A block of YAML. A later line of it is told from the next field by its length.
		newRule(atHint, nameHints, name+`: [|>][+-]?(?:`+lineBreak+blank+`([^\s"\\][^\n"\\]*(?:`+lineBreak+blank+`[\w+/=.-]{16,})*)| (`+bare+`{6,}))`),
	}
}

// sourceCode gives a secret to a name in other ways than by a plain assignment.
func sourceCode() []rule {
	const variable = `[\w.-]*(?:` + name + `|_KEY|_SALT|_PASS)`
	const withType = `(?:\??: ?[\w&.'|\[\] ]{0,20}(?i:str)[\w|\]? ]{0,20}| string ?|\[\d*\] ?)= *`
	const orElse = `(?:` + quote + `[\])])? *(?:\|\||\?\?|\?:| or) *`
	return []rule{
		newRule(atHint, nameHints+" _key _pass", `(?:`+name+`|_KEY|_PASS)(?:`+withType+`|`+orElse+`| *:?= *\[\]byte\()`+literal),
		newRule(atWordStart, "set with", `(?:[Ss]et|[Ww]ith)\w{0,30}`+name+`\(`+literal),
		newRule(atHint, "define( env( property( get( fetch(", `\w+\(\s*`+quote+variable+quote+`, *(?:default ?= ?)?`+literal),
		newRule(atHint, "#define", `#define[ \t]+`+variable+`[ \t]+`+quoted),
		newRule(atHint, "auth( credential( credentials(", `\w+\(`+quote+`[^\s"'\\]+`+quote+`, *`+quoted),
	}
}

// prose names a secret and then gives it, in a sentence or in a table.
func prose() []rule {
	const is = `(?: (?:for|of|to)(?: [\w.@-]+){1,4})? (?:is|was):? +`
	const cell = `[*\x60]* *\| *`
	const said = `(?:\*\*|\x60|` + quote + `)?(\w[^\s"'\\|\x60]{4,200}[^\s"'\\|\x60*.,;:)])`
	return []rule{
		newRule(atHint, "passw passphrase", `(?i:passw(?:or)?d|passphrase)(?:`+is+`|`+cell+`)`+said).unless(isNoPassword),
		newRule(atHint, nameHints, name+`(?:`+is+`|`+cell+`| (?:to )?)`+said).unless(func(_, value string) bool { return !looksLikeKey(value) }),
	}
}

func headersAndAddresses() []rule {
	const cookie = `(?i:cookie)` + assign + `(?:` + quote + `)?[\w.-]+=`
	return []rule{
		newRule(atWordStart, "bearer", `(?i:bearer) +([\w.~+/=-]{12,})`).unless(func(_, value string) bool { return plainWords().MatchString(value) }),
		newRule(atHint, "authorization", `(?i:authorization`+assign+`(?:`+quote+`)?(?:(?:basic|token|bearer|bot|api-?key|key|negotiate|ntlm|oauth) +)?)([\w.~+/=:-]{8,})`),
		// A response sets one cookie and then its attributes; a request lists many.
		newRule(atWordStart, "set-cookie", `(?i:set-)`+cookie+`([^\s;"'\\]+)`),
		newRule(atFieldStart, "cookie", `(?:\S*\\[nr]|[{(-]H?)?`+cookie+`([^\s;"'\\]+(?:; ?[\w.-]+=[^\s;"'\\]*)*)`),
		newRule(atHint, "://", `://(?:[^\s/:@"\\\[]*:((?:[^\s/"\\]|`+escapedSign+`)+|[^\s"\\@]{1,100})|(\w{20,}))@`).unless(isPortAndPath),
		newRule(atFieldStart, "@tcp( @unix(", `[^\s:"]+:([^\s"\\]+)@(?:tcp|unix)\(`),
		newRule(atHint, "jdbc:oracle:", `jdbc:oracle:\w+:\w+/([^\s"\\@]+)@`),
		newRule(atHint, `? & \u0026`, `(?:\?|&(?:amp;)?|\\u0026)(?i:(?:sig|[\w-]*signature|pass|pw)=([\w%+/=.~-]+)|(?:key|code|auth|jwt|session_?id|sid)=([\w%+/=.~-]{16,}))`),
		newRule(atHint, "hooks.slack.com/ /api/webhooks/ api.telegram.org/",
			`hooks\.slack\.com/\w+/([\w/]+)|/api/webhooks/\d+/([\w-]{20,})|api\.telegram\.org/bot(\d+:[\w-]+)`),
	}
}

// configFiles set a secret without "=" or ":".
func configFiles() []rule {
	const login, password = `(?:login` + blank + `[^\s"\\]+` + blank + `)`, `password` + blank + value
	return []rule{
		// .netrc, .pgpass, redis.conf, LDAP's files and Docker's config.json.
		newRule(atWordStart, "machine default", `(?:machine`+blank+`(?:[\w-]+\.[\w.-]+`+blank+login+`?|[\w-]+`+blank+login+`)|default`+blank+login+`)`+password),
		newRule(atHint, ":543 :*:", `:(?:543\d|\*):[\w*-]+:[\w*.@-]+:([^\s"'\\]+)`),
		newRule(atWordStart, "requirepass masterauth bindpw rootpw", `(?:requirepass|masterauth|bindpw|rootpw)`+space+value),
		newRule(atWordStart, "auth", `auth`+quote+`: *`+quote+`([\w+/]{12,}=*)`+quote+`|auth ?= ?\(`+quote+`[^\s"'\\]*`+quote+`, *`+quoted),
		// An XML element, and a pair of a name and a value: XML's attributes, Kubernetes' env, a plist.
		newRule(atHint, nameHints+" pass pwd", `(?:`+name+`|pass|pwd)`+closeTag+`(?:(?:<|\\u003c)!\[CDATA\[)?([^\s"\\<\]$][^\n"\\<\]]*)(?:\]\]`+closeTag+`)?(?:<|\\u003c)/`),
		newRule(atHint, nameHints, name+`(?:`+quote+`)?,?`+blank+`(?:`+quote+`)?(?i:value)`+assign+value+
			`|`+name+`</key>(?:`+blank+`)?<string>([^\n"\\<]+)`),
		// Statements that set a variable, in a Dockerfile and in shells.
		newRule(atWordStart, "env set", `(?:ENV|setenv|setx|set(?: -\w+)+) +\w*(?:`+name+`|_PASS) +`+value),
		// SQL.
		newRule(atWordStart, "identified", `(?i:identified (?:with \w+ )?by) +`+quoted),
		newRule(atWordStart, "create alter", `(?i:(?:create|alter) (?:user|role) [^\n;]{1,100}? password) +`+quoted),
		newRule(atWordStart, "set", `(?i:set password(?: for [^\n;=]{1,100})? ?= ?(?:password\()?)`+quoted),
	}
}

// commands take a secret in a flag that means something else to other programs.
func commands() []rule {
	const attachedOrNext, next = `(?:=|` + space + `)?`, `(?:=|` + space + `)`
	const userAnd = `(?:(?:` + quote + `)?[^\s"'\\:%,\]}]+[:%,]|:)` + word
	takes := func(programs, rest string) rule {
		return newRule(atWordStart, programs, anyOf(programs)+`[\w.-]*`+otherArgs+`(?:`+rest+`)`)
	}
	return []rule{
		takes("mysql mariadb 7z unrar", `-p`+value).unless(isOtherFlag),
		takes("mysqladmin nmcli", `password`+space+value),
		newRule(atWordStart, "net", `net user [\w.-]+ +`+value).unless(func(_, value string) bool { return value[0] == '/' }),
		newRule(atWordStart, "mc", `mc alias set(?: +[^\s"\\]+){3} +`+value),
		takes("ssh-keygen", `-[NP]`+next+value),
		takes("ngrok", `(?:add-)?authtoken`+space+value),
		newRule(atWordStart, "convertto-securestring", `(?i:convertto-securestring(?: +-\w+)*) +`+value),
		newRule(atWordStart, "vault bao", `(?:vault|bao) (?:login|(?:operator )?unseal)(?: -\S+)* +`+value).unless(isNoPassword),
		newRule(atHint, "--from-literal", `--from-literal`+next+`(?:`+quote+`)?[\w.-]*(?i:key|pass|auth)=`+value),
		newRule(atWordStart, "sudo chpasswd", `(?:sudo -S[^\n|;<]{0,100}?|chpasswd *)(?:<|\\+u003c){3} *`+value),
		takes("curl", `(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)`+attachedOrNext+userAnd),
		takes("curl", `(?:-b|--cookie)`+next+`(?:`+quote+`[\w.-]+=([^\n"'\\]+)|[\w.-]+=`+word+`)`),
		takes("smbclient rpcclient lftp", `(?:-[uU]|--user)`+attachedOrNext+userAnd),
		newRule(atWordStart, "http xh", `(?:https?|xh)(?: `+otherArgs+`| )(?:-a|--auth)`+next+userAnd),
		takes("skopeo podman buildah", `--[\w-]*creds`+next+userAnd),
		takes("docker podman buildah nerdctl skopeo helm oras crane", `login`+otherArgs+`-p`+attachedOrNext+value),
		newRule(atWordStart, "az oc cf", `(?:az|oc|cf)(?: acr)? login`+otherArgs+`-p`+next+value),
		newRule(atWordStart, "mongo cqlsh cypher-shell twine", `(?:mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell|twine) (?:`+otherArgs+`)?-p`+attachedOrNext+value),
		newRule(atWordStart, "sshpass", `sshpass`+space+`-p`+attachedOrNext+value),
		takes("redis-cli valkey-cli", `(?:-a|AUTH)`+space+value),
		takes("sqlcmd mosquitto_ ipmitool unzip zip", `-P`+attachedOrNext+value),
		takes("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd add-generic-password add-internet-password", `-w`+space+value),
		takes("openssl", `-k`+space+value),
		takes("htpasswd", `-\w*b\w*(?: +-\w+)*(?: +[^\s"\\|;&>]+){1,2} +`+value),
		takes("sqlplus", `\w+/([^\s"'\\@]+)`),
		takes("rabbitmqctl", `(?:add_user|change_password) +\S+ +`+value),
		newRule(atWordStart, "secret", `secret set`+otherArgs+`(?:-b|--body)`+next+value),
		newRule(atWordStart, "config", `config(?:ure)?(?: set| --\w+)+ +[^\s"\\]*`+name+` +`+value),
		newRule(atHint, "-pass", `-pass(?:in|out)? +(?:`+quote+`)?pass:`+word),
		newRule(atHint, "storepass -keypass", `(?:store|-key)pass +`+value),
		newRule(atWordStart, "echo printf", `(?:echo(?: -n)?|printf(?: '?%s'?)?) +(?:`+quoted+quote+`|([^\s"'\\$|]+)) *\| *(?:sudo -S|(?:sudo )?chpasswd|[^\n|;]{0,100}--(?:password-stdin|with-token))`),
	}
}

// argName is wider than name: see MaskArgs.
const argName = `(?:` + name + `|(?i:[-_]key|authorization))`

var secretFlag = lazily(`^-[\w-]*` + argName + `$`)

var argRules = sync.OnceValue(func() *ruleSet {
	return newRuleSet(allForText(), []rule{
		newRule(atHint, nameHints+" -key _key", argName+`(?:=([^\s&]+)|"\s*:\s*"((?:[^"\\]|\\.)+))`),
		newRule(atHint, `"-`, `"-[\w-]*`+argName+`"\s*,\s*"([^"]+)`),
	})
})
