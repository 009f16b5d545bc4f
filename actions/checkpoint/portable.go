package checkpoint

import (
	"context"

	"reins/internal/event"
)

// Portable is a Diff on its way to another machine, which has the session's log but not its files.
type Portable struct {
	Source Source         `json:"source"`
	Root   string         `json:"root"`
	Files  []portableFile `json:"files"`
	Notes  []string       `json:"notes"`
}

// portableFile has as bytes what JSON would spoil if it is not UTF-8.
type portableFile struct {
	File    File   `json:"file"`
	Path    []byte `json:"path"`
	OldPath []byte `json:"old_path"`
	Patch   []byte `json:"patch"`
	First   int    `json:"first"`
	Last    int    `json:"last"`
}

// Portable is undone by Service.Received.
func (d Diff) Portable() Portable {
	p := Portable{Source: d.Source, Root: d.Root, Notes: d.Notes}
	for _, f := range d.Files {
		file := portableFile{f, []byte(f.Path), []byte(f.OldPath), []byte(f.Patch), f.first, f.last}
		file.File.Patch = ""
		p.Files = append(p.Files, file)
	}
	return p
}

// Received returns the diff that a session's machine has sent, with the turns that the log here has.
func (s *Service) Received(ctx context.Context, session event.Session, p Portable) (Diff, error) {
	turns, err := s.turns(ctx, session)
	diff := Diff{Source: p.Source, Root: p.Root, Notes: p.Notes, Turns: turns, session: session}
	for _, sent := range p.Files {
		f := sent.File
		f.Path, f.OldPath, f.Patch = string(sent.Path), string(sent.OldPath), string(sent.Patch)
		if last := min(sent.Last, len(turns)); 0 < sent.First && sent.First <= last { // the log here may be behind
			f.first, f.last = sent.First, last
		}
		diff.Files = append(diff.Files, f)
	}
	return diff, err
}
