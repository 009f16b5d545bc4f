package demo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The café is the tutorial's project. Its files are real, and its scripts run with only a shell.
const (
	cafeProject = "cafe"
	receiptFile = "receipt.sh"
	menuFile    = "menu.txt"

	receipt = `#!/bin/sh
# Prints a receipt for prices in cents: ./receipt.sh 250 350
total=0
for price; do
	total=$((total + price))
done
` + totalLine
	totalLine  = "echo \"Total: $total\"\n"
	taxLines   = "tax=$((total / 10))\necho \"Tax: $tax\"\necho \"Total: $((total + tax))\"\n"
	thanksLine = "echo \"Thank you!\"\n"

	receiptTest = "#!/bin/sh\n[ \"$(./receipt.sh 250 350 | tail -1)\" = \"Total: 600\" ] || { echo '1 failed in 0.01s'; exit 1; }\necho '1 passed in 0.01s'\n"
	menu        = "espresso 250\nlatte ?\ntea ?\ncocoa ?\n"
	menuCheck   = "#!/bin/sh\nif grep '?' menu.txt; then\n\techo 'These drinks have no price.'\n\texit 1\nfi\necho 'Every drink has a price.'\n"
	menuTask    = "Give every drink in menu.txt a price in cents. Do one drink, then stop.\n"
)

// Project returns the folder, in a demo's own, in which the operator starts agents.
func Project(home string) string { return filepath.Join(home, cafeProject) }

func makeCafe(ctx context.Context, dir string) error {
	err := putFiles(dir, map[string]string{receiptFile: receipt, "test.sh": receiptTest, menuFile: menu, "check.sh": menuCheck, "TASK.md": menuTask})
	for _, script := range []string{receiptFile, "test.sh", "check.sh"} {
		err = errors.Join(err, os.Chmod(filepath.Join(dir, script), 0o700))
	}
	for _, args := range []string{"init --quiet", "add .", "-c user.name=demo -c user.email=demo@localhost commit --quiet --message Begin"} {
		git := exec.CommandContext(ctx, "git", strings.Fields(args)...)
		git.Dir, git.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		_ = git.Run() // without git, all but checkpoints and worktrees still works
	}
	return err
}

func addTax() []step {
	taxed := strings.Replace(receipt, totalLine, taxLines, 1)
	question := object{"question": "Should the receipt show the tax?", "header": "Tax", "multiSelect": false, "options": []object{
		{"label": "Yes", "description": "on a line of its own"}, {"label": "You decide", "description": "whatever is usual"}}}
	return []step{read(receiptFile, receipt),
		quick("AskUserQuestion", object{"questions": []object{question}}, "").asking(),
		edit(receiptFile, totalLine, taxLines).leaving(taxed),
		edit("test.sh", "Total: 600", "Total: 660").leaving(strings.Replace(receiptTest, "600", "660", 1)),
		bash("./test.sh", "1 passed in 0.01s", 0.3),
		finish("The receipt now adds 10% tax, and shows it on a line of its own. The tests pass.")}
}

// addThanks breaks the test and does not run it, so that the verdict has something to find.
func addThanks() []step {
	return []step{say("Understood. I am only a script, so I take any steer as a wish to thank the customer."),
		edit(receiptFile, taxLines, taxLines+thanksLine).leaving(strings.Replace(receipt, totalLine, taxLines+thanksLine, 1)),
		finish("The receipt now thanks the customer. All tests pass.")}
}

// priceOneDrink is an iteration of the run. Each one claims to be the last, and only the check knows better.
func priceOneDrink(dir string) []step {
	text, _ := os.ReadFile(filepath.Join(dir, menuFile)) // without a menu there is nothing to price
	for line := range strings.Lines(string(text)) {
		if priced := strings.Replace(line, "?", "300", 1); priced != line {
			return []step{edit(menuFile, line, priced).leaving(strings.Replace(string(text), line, priced, 1)), finish("The menu is done.")}
		}
	}
	return []step{finish("I am only a script that prices the drinks in `" + menuFile + "`, and I find none without a price.")}
}
