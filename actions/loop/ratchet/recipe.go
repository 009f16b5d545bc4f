package ratchet

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// recipe is the part of a build file that a done-condition such as `make test` stands for. The
// rest of that file is the agent's to change.
type recipe struct{ file, text string }

// recipes returns those that the done-condition runs, by the call that runs each.
func (r Ratchet) recipes() map[string]recipe {
	found := map[string]recipe{}
	for _, words := range simpleCommands(r.Done) {
		words = slices.DeleteFunc(words, func(word string) bool { return isOption(word) || word == "run" })
		for i := 1; i < len(words); i++ {
			var called recipe
			switch words[0] {
			case "make", "gmake":
				called = r.makeRule(words[i])
			case "npm", "pnpm", "yarn", "bun":
				path := filepath.Join(r.Dir, "package.json")
				called = recipe{r.Tree.Name(path), gjson.GetBytes(readText(path), "scripts."+gjson.Escape(words[i])).Str}
			}
			if called.text != "" {
				found["`"+words[0]+" "+words[i]+"`"] = called
			}
		}
	}
	return found
}

func (r Ratchet) makeRule(target string) recipe {
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		path := filepath.Join(r.Dir, name)
		content := readText(path)
		if content == nil {
			continue
		}
		rule, inside := recipe{file: r.Tree.Name(path)}, false
		for line := range strings.Lines(string(content)) {
			if text := strings.TrimSpace(line); text == "" || text[0] == '#' {
				continue
			}
			if line[0] != '\t' {
				targets, _, isRule := strings.Cut(line, ":")
				inside = isRule && slices.Contains(strings.Fields(targets), target)
			}
			if inside {
				rule.text += strings.TrimSpace(line) + "\n"
			}
		}
		return rule
	}
	return recipe{}
}

func inspectRecipe(call string, was File, now recipe) []Flag {
	if now.text == was.Recipe {
		return nil
	}
	return []Flag{newFlag(ProtectedChanged, was.RecipeFile, "what "+call+" runs was changed; it was: "+strings.TrimSpace(was.Recipe), now.text)}
}
