package safetext

import "testing"

func TestBlock(t *testing.T) {
	for input, want := range map[string]string{
		"plain\ttext\r\n数据":  "plain\ttext\n数据",
		"\x1b[31mred\x1b[0m": "red",
		"\x1b]52;c;eA==\a":   "␛]52;c;eA==␇",
		"\x1b[2Jover\rwrite": "␛[2Jover␍write",
		"\u009b2J \x9b \x7f": "�2J � ␡",
		"safe\u202eexe.txt":  "safe�exe.txt",
	} {
		if got := Block(input); got != want {
			t.Errorf("Block(%q) = %q, want %q", input, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	if got, want := Line("  a\n\tb \x00"), "a b ␀"; got != want {
		t.Errorf("Line = %q, want %q", got, want)
	}
}
