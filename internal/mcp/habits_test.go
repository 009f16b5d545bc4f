package mcp

import (
	"strings"
	"testing"
)

func TestCorrectionsAndWasteAreThoseOfTheProject(t *testing.T) {
	l := newLab(t)
	for i, project := range []string{"shop", "shop", "bank", "bank"} {
		log := l.log(i+1, project)
		failure := func() []byte {
			return log.Tool("Bash", map[string]string{"command": "make"}, "there is no rule to make the target of the "+project, true)
		}
		l.append(log, log.Prompt("Port it"), failure(), failure(), log.Reply("Done"), log.Prompt("Never deploy the "+project+" on Fridays"))
	}

	for tool, want := range map[string]string{toolCorrections: `"text":"Never deploy the shop on Fridays","sessions":2`, toolWaste: "failed 2 times in the same way"} {
		text, failed := l.try(tool, nil)
		equal(t, tool+" gives "+want+" in "+text, !failed && strings.Contains(text, want), true)
		equal(t, tool+" tells of the other project", strings.Contains(text, "bank"), false)
		text, _ = l.try(tool, object{"since": "2999-01-01"})
		equal(t, tool+" has nothing since then in "+text, strings.Contains(text, ":[]"), true)
		l.refuses(tool, object{"since": "then"}, "then")
	}
}
