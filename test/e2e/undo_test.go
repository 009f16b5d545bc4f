//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"reins/test/e2e/rig"
)

func TestDiffAndUndo(t *testing.T) {
	c := rig.NewClaude(t)
	equal(t, "git init", c.Run(c.Command("git", "init", "-q")).Stderr, "")
	c.Write("generate", "#!/bin/sh\necho made >generated.txt; echo more >>kept.txt\n")
	c.Write("kept.txt", "one\n")
	slow := c.NewTool("slow")
	c.Model.On("GENERATE", rig.Bash("./generate"))
	c.Model.On("LINGER", rig.Bash(slow.Command))
	agent := c.Start()
	c.AwaitState(agent.Session, "idle")
	c.Reins("guard", ".", "--checkpoints")
	changed := func(args ...string) string {
		var files []string
		for _, file := range rig.Lines[struct{ Path, Status, Source string }](c.Lab, c.Reins(append(args, "--json")...)) {
			files = append(files, file.Status+" "+file.Path+" "+file.Source)
		}
		return strings.Join(files, ", ")
	}

	// No reins runs while the turn ends, and the operator writes a file after it.
	c.Turn(agent, "GENERATE the file")
	c.Until("the log has the turn's end", func() bool { return strings.Contains(c.Reins("events", "."), "Done.") })
	c.Write("mine.txt", "mine\n")
	const both = "added generated.txt checkpoints, modified kept.txt checkpoints"
	equal(t, "the diff", changed("diff", "."), both)
	contains(t, "the hunks", c.Reins("diff", ".", "--turn", "1"), "+++ b/generated.txt", "+made")
	contains(t, "the report", c.Reins("report", "."), "generated.txt", "kept.txt")

	c.Act("steer", ".", "LINGER a while")
	slow.AwaitRunning()
	contains(t, "an undo while it works", c.Try("undo", ".", "--yes").Stderr, "the agent is working")
	slow.Finish()
	c.AwaitState(agent.Session, "idle")
	contains(t, "an undo with no answer", c.Try("undo", ".", "--to", "1").Stderr, "remove   generated.txt", "put back kept.txt", "nothing was done")
	equal(t, "the file after that", c.Exists("generated.txt"), true)

	// It is killed when it has removed one file, and is about to write another.
	git, err := exec.LookPath("git")
	c.Must(err)
	shim := filepath.Join(c.Home, "killing", "git")
	c.Write(shim, "#!/bin/sh\ncase \"$*\" in *cat-file\\ blob*) kill -9 $PPID; exit;; esac\nexec "+git+" \"$@\"\n")
	killed := c.Command("reins", "undo", ".", "--to", "1", "--yes")
	killed.Env = append(slices.Clone(killed.Env), "PATH="+filepath.Dir(shim)+":"+os.Getenv("PATH"))
	_ = killed.Run() // what it left is the witness
	equal(t, "half undone", !c.Exists("generated.txt") && c.Read("kept.txt") == "one\nmore\n", true)
	open := rig.Lines[rig.Action](c.Lab, c.Reins("actions", ".", "--json", "--limit", "1"))[0]
	equal(t, "the finished undo", c.Act("actions", "--wait", strconv.Itoa(open.ID)).Action, "undo")
	equal(t, "the files", c.Read("kept.txt")+c.Read("mine.txt"), "one\nmine\n")
	arrivedOnce(c, agent, "I have taken back the file changes")
	equal(t, "the diff after the undo", changed("diff", "."), "")

	c.AwaitState(agent.Session, "idle")
	c.Act("undo", ".", "--yes")
	equal(t, "the files after undoing the undo", c.Read("generated.txt")+c.Read("kept.txt"), "made\none\nmore\n")

	// A running reins takes the checkpoint at the end of a turn by itself.
	c.AwaitState(agent.Session, "idle")
	c.Lab.Start(c.Command("reins", "watch"))
	c.Model.On("REPEAT", rig.Bash("./generate"))
	c.Turn(agent, "REPEAT it")
	c.Until("a checkpoint has the turn's work", func() bool {
		newest := c.Run(c.Command("git", "for-each-ref", "--sort=-refname", "--count=1", "--format=%(refname)", "refs/reins")).Stdout
		return c.Run(c.Command("git", "show", strings.TrimSpace(newest)+":kept.txt")).Stdout == "one\nmore\nmore\n"
	})
}

func TestDiffAndUndoOfARun(t *testing.T) {
	c := rig.NewClaude(t)
	equal(t, "git init", c.Run(c.Command("git", "init", "-q")).Stderr, "")
	c.Write("generate", "#!/bin/sh\necho made >generated.txt\n")
	c.Model.On("GENERATE", rig.Bash("./generate"))
	c.Write("TASK.md", "GENERATE the file\n")
	c.Reins("run", "--prompt-file", "TASK.md", "--done", "test -e generated.txt")
	equal(t, "the diff", c.Reins("diff", ".", "--stat", "--json"), `{"path":"generated.txt","status":"added","added":1,"removed":0,"source":"checkpoints"}`+"\n")
	equal(t, "the channel", c.Act("undo", ".", "--yes").Channel, "files")
	equal(t, "the file is there", c.Exists("generated.txt"), false)
}
