package agent_test

import (
	"os/exec"
	"testing"

	"reins/internal/agent"
	"reins/internal/proc"
)

// It looks as one does in the moment between losing its memory and ending.
func TestAProcessWithNoCommandLineHasNoOrigin(t *testing.T) {
	blank := exec.CommandContext(t.Context(), "sh")
	blank.Args = []string{""}
	input, err := blank.StdinPipe()
	if err == nil {
		err = blank.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = input.Close(), blank.Wait() }()
	info, err := proc.Find(blank.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	if origin, err := (agent.Instance{Process: info.ID}).Origin(); err == nil {
		t.Errorf("its command line is taken to be %q", origin.Args)
	}
}
