package price

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"reins/internal/event"
)

// Canonical is the name under which the table lists a model. It drops what gateways and clouds add:
// their own name, the maker's, a region, a date and a revision. Dots become dashes.
func Canonical(name string) string {
	name, _ = parseName(name)
	return name
}

// Words that a cloud or a gateway puts before a model's name.
var (
	regions  = []string{"us", "gov", "eu", "apac", "au", "ca", "in", "jp"}
	prefixes = []string{"global", "anthropic", "openai", "google", "xai", "azure", "bedrock", "vertex", "databricks", "copilot", "github"}
)

var patterns = sync.OnceValue(func() (p struct{ maker, suffix, point, revision, previewDate, versionFirst, local *regexp.Regexp }) {
	// Only with Bedrock's dot, since zai-glm-5-3 is listed by itself.
	p.maker = regexp.MustCompile(`\b(?:zai|moonshot|moonshotai|minimax|mistral)\.`)
	// Vertex's version, Claude Code's [1m], an effort in brackets, and the window of Bedrock's provisioned models.
	p.suffix = regexp.MustCompile(`(?:(?:-v\d)?@|[\[(]).*|:\d+k$`)
	// Fireworks writes 4.7 as 4p7.
	p.point = regexp.MustCompile(`(\d)p(\d)`)
	p.previewDate = regexp.MustCompile(`-preview(-\d\d-(?:20)?\d\d)$`)
	// A server for one's own machine, or the tag that Ollama gives a model.
	p.local = regexp.MustCompile(`(?i)(?:^|/)(?:ollama(?:_chat)?|lm[-_]?studio|llama[-.]?cpp|(?:hosted_)?vllm|mlx(?:-community)?|local)[/:]|:latest$`)
	p.revision = regexp.MustCompile(`(-20\d\d-?\d\d-?\d\d)?(-v\d-0|-v1)?$`)
	p.versionFirst = regexp.MustCompile(`^claude-(\d+(?:-\d)?)-([a-z]+)`)
	return p
})

// parseName also reports whether the name is that of one region of Bedrock.
func parseName(name string) (canonical string, regional bool) {
	name = strings.ToLower(name[strings.LastIndex(name, "/")+1:])
	name = patterns().suffix.ReplaceAllString(patterns().maker.ReplaceAllString(name, ""), "")
	name = patterns().point.ReplaceAllString(name, "$1.$2")
	regional = strings.Contains(name, "openai.") && !strings.HasPrefix(name, "global.")
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-._: ", r) })
	for len(words) > 1 && (slices.Contains(regions, words[0]) || slices.Contains(prefixes, words[0])) {
		words = words[1:]
	}
	name = strings.Join(words, "-")
	name = name[:patterns().revision.FindStringIndex(name)[0]]
	return patterns().versionFirst.ReplaceAllString(name, "claude-$2-$1"), regional
}

// CutVariant takes off a last word that chooses a tier, an effort, a route or a release rather than a model.
func CutVariant(name string) (base string, tier event.Tier, found bool) {
	if date := patterns().previewDate.FindStringSubmatch(name); date != nil {
		return strings.TrimSuffix(name, date[1]), "", true
	}
	cut := strings.LastIndex(name, "-")
	if cut < 0 {
		return name, "", false
	}
	switch word := name[cut+1:]; event.Tier(word) {
	case event.TierFast, event.TierPriority, event.TierFlex, event.TierBatch:
		return Canonical(name[:cut]), event.Tier(word), true
	case "latest", "0", "001", "002", "1m", "thinking", "none", "minimal", "low", "medium", "high", "xhigh", "nitro", "floor", "exacto", "online", "beta":
		return Canonical(name[:cut]), "", true
	}
	return name, "", false
}

// family is the word with which the names of one maker's models begin.
func family(canonical string) string {
	word := canonical[:len(canonical)-len(strings.TrimLeft(canonical, "abcdefghijklmnopqrstuvwxyz"))]
	if word == "o" || word == "codex" || word == "chat" || word == "chatgpt" {
		return "gpt"
	}
	return word
}
