package insight

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"reins/internal/repository"
)

const shellExtensions = "sh bash zsh fish ps1 bats"

type fileKind int

const (
	// otherFile is configuration or data, which tests may depend on.
	otherFile fileKind = iota
	codeFile
	proseFile
)

func kindOfFile(name string) fileKind {
	base := strings.ToLower(path.Base(strings.ReplaceAll(name, `\`, "/")))
	switch extension := strings.TrimPrefix(path.Ext(base), "."); {
	case isOneOf(extension, "go rs py pyi js jsx mjs cjs ts tsx mts vue svelte java kt scala groovy clj c h cc cpp hpp cs fs swift m rb php "+
		"ex exs erl hs ml r jl lua dart zig nim pl sol sql css scss "+
		"cts sass less astro kts cljs cxx hh mm elm gleam cr pm tf "+shellExtensions):
		return codeFile
	case isOneOf(extension, "md mdx markdown rst adoc png jpg jpeg gif svg webp ico pdf gitignore gitattributes"), isOneOf(base, "license readme changelog notice authors"),
		extension == "txt" && !hasAnyPrefix(base, "cmakelists", "requirements", "constraints") && !strings.Contains(name, "test"):
		return proseFile
	}
	return otherFile
}

var pathPatterns = sync.OnceValue(func() (p struct{ drive, test, testFolder, generated, sourceFolder, settings, scratch, home *regexp.Regexp }) {
	p.drive = regexp.MustCompile(`^(?:/mnt)?/([a-z])(?:/|$)`)
	p.test = regexp.MustCompile(`(?:_test|_spec|\.test|\.spec|[a-z]Tests?)\.\w+$|(?:^|/)test[_-][^/]+\.\w+$|(?:^|/)tests\.py$|` +
		`(?:^|/)(?:tests?|__tests__)/[^/]+\.(?:rs|[cm]?[jt]sx?)$`)
	p.testFolder = regexp.MustCompile(`(?:^|/)(?:tests?|__tests__|spec)(?:/|$)`)
	p.generated = regexp.MustCompile(`(?:^|/)(?:_?build|dist|target|out|obj|coverage|node_modules|\.?venv|__pycache__|\.(?:next|tox|\w*cache))(?:/|$)`)
	p.sourceFolder = regexp.MustCompile(`(?:^|/)(?:src|lib|app|internal|pkg|cmd)(?:/|$)`)
	p.settings = regexp.MustCompile(`^(?:~/\.|/etc/)|(?:^|/)\.(?:claude|codex|gemini|qwen|pi|cursor|vscode|idea|git)/`)
	p.scratch = regexp.MustCompile(`^(?:/private)?(?:/tmp|/var/tmp|/var/folders|/dev|[a-z]:/te?mp)(?:/|$)|/appdata/local/temp(?:/|$)|/\.cache/|` +
		`/\.(?:claude|codex|gemini|qwen|pi|cursor|openclaw|hermes)/(?:plans|projects|todos|tasks|tmp|memory|memories|agent-memory|jobs)/|` +
		`/\.copilot/session-state/`)
	p.home = regexp.MustCompile(`^(?:/root|(?:[a-z]:)?/(?:home|users)/[^/]+)`)
	return p
})

// pathKey is equal for the ways in which shells on Windows, and file systems that ignore case, spell one path.
func pathKey(name string) string {
	name = strings.ToLower(strings.ReplaceAll(name, `\`, "/"))
	return path.Clean(pathPatterns().drive.ReplaceAllString(name, "$1:/"))
}

// isWithin reports whether a path is dir or below it. Where a log names no directory, every path is.
func isWithin(name, dir string) bool {
	name, root := pathKey(name), pathKey(dir)
	if rest, found := strings.CutPrefix(name, "~"); found {
		name = pathPatterns().home.FindString(root) + rest
	}
	return dir == "" || name == root || strings.HasPrefix(name, strings.TrimSuffix(root, "/")+"/")
}

// isScratch knows temporary folders, and those in which an agent keeps its plans and memories.
func isScratch(name string) bool { return pathPatterns().scratch.MatchString(pathKey(name)) }

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

func isTestFile(name string) bool {
	return pathPatterns().test.MatchString(slashed(name)) && kindOfFile(name) == codeFile
}

// The functions below take a path as shortPath gives it, since the project itself may lie in a folder of any name.

func inTestFolder(short string) bool { return pathPatterns().testFolder.MatchString(slashed(short)) }

func isGenerated(short string) bool { return pathPatterns().generated.MatchString(slashed(short)) }

// isPlainFolder knows a name with no extension, unless it is one under which programs leave their output.
func isPlainFolder(short string) bool {
	base := strings.ToLower(path.Base(slashed(short)))
	return !isGenerated(short) && !containsAny(base, ".", "cache", "tmp", "temp", "output", "result", "report", "snap", "logs", "data", "fixture", "artifact", "screenshot")
}

func isTestFolder(short string) bool { return inTestFolder(short) && isPlainFolder(short) }

func isCodeFolder(short string) bool {
	return isPlainFolder(short) && (inTestFolder(short) || pathPatterns().sourceFolder.MatchString(slashed(short)))
}

// isSetting knows the settings of the user, the machine, an agent and an editor, which no test reads.
func isSetting(short string) bool {
	name := pathPatterns().home.ReplaceAllString(pathKey(short), "~")
	if _, inside, found := strings.Cut(name, "worktrees/"); found {
		name = inside
	}
	return pathPatterns().settings.MatchString(name)
}

// pathOf resolves a path in a command, unless that takes a variable or a directory that the log does not tell.
func (t *trail) pathOf(c command, name string) (full string, known bool) {
	home := strings.NewReplacer("${HOME}", "~", "$HOME", "~")
	full = repository.FullPath(home.Replace(name), home.Replace(c.dir))
	lost := t.wandered && strings.HasPrefix(full, "..")
	return repository.FullPath(full, t.session.Cwd), name != "" && !lost && !strings.ContainsAny(full, "$`%")
}
