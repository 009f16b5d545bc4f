package composer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// edit hands the text to the operator's editor, which may be a command with arguments.
func (d *dialog) edit() {
	text, editor := d.text(), cmp.Or(d.env.Getenv("VISUAL"), d.env.Getenv("EDITOR"), "vi")
	d.env.Lend(func() error {
		file, err := os.CreateTemp("", "reins-*.md")
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(file.Name()) }()
		_, err = file.WriteString(text)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		if err := d.env.Console.Command(exec.Command("sh", "-c", editor+` "$1"`, "sh", file.Name()))(); err != nil {
			return fmt.Errorf("the editor %s: %w", editor, err)
		}
		edited, err := os.ReadFile(file.Name())
		if err == nil {
			text = strings.TrimRight(string(edited), "\n")
		}
		return err
	}, func() { d.set(text) })
}
