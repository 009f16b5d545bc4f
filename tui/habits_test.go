package tui

import (
	"testing"

	"reins/internal/archivetest"
)

func TestUsageAndCorrectionsLeadToTheirEvents(t *testing.T) {
	d := newDesk(t)
	for seed, said := range []string{"No, use pnpm instead of npm", "Always pnpm, never npm"} {
		log := archivetest.NewLog(seed)
		log.Cwd = archivetest.NewLog(0).Cwd
		failure := func() []byte {
			return log.Tool("Bash", map[string]string{"command": "npm ci"}, "npm found no lock file in this folder", true)
		}
		d.write(log, log.Prompt("Install it"), failure(), failure(), log.Reply("It fails"), log.Prompt(said))
	}
	o := d.open(80, 24).see("╭ Install it").press("tab").see("of 2").press("enter")

	o.press("K").see("╭ What you keep saying", "2 sessions").press("G").at("No, use pnpm").press("enter").at("you    No, use pnpm").press("esc", "esc")

	o.press("%").see("the last 7 days", "nothing in this period").press("p", "p").see("all history", "repeated failures")
	o.press("j").at("failed 2 times in the same way").press("enter").at("npm ci").press("esc")
	o.press("tab", "tab", "tab").see("[day, model]", "claude-…calls…wasted")
}
