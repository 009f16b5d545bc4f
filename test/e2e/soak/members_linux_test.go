//go:build e2e

package soak

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reins/internal/loggen"
	"reins/test/e2e/rig"
)

// member runs `reins watch`, agents that write logs, and two stand-ins that record in the file `got` what they are sent.
// One is told by a command that reins runs, and the other fetches its inbox.
type member struct {
	*node
	writers []*writer
}

func (m *member) told() string    { return m.name + "-told" }
func (m *member) fetches() string { return m.name + "-fetches" }

func (m *member) nativeLog(session string) string {
	return filepath.Join(m.Home, ".local/share/reins/native", session+".jsonl")
}

// The pauses give a kill the chance to fall before the steer is got, and between that and its proof in the log.
const toldScript = `#!/bin/sh
text=$(tr '\n' ' ')
sleep 0.1
echo "$text" >>~/project/got
sleep 0.1
printf '{"kind":"prompt","text":"%s"}\n' "$text" >>"$REINS_LOG"
`

func (f *fleet) join(address string) {
	for _, name := range []string{"ash", "birch", "cedar"} {
		m := &member{node: &node{Machine: f.network.Machine(), name: name}}
		m.Write("got", "")
		m.Write("told", toldScript)
		m.Write(m.Home+"/.config/reins/config.toml", fmt.Sprintf("[[commands]]\npath = %q\nsteer = [%q]\n", m.nativeLog(m.told()), m.Path("told")))
		for _, session := range []string{m.told(), m.fetches()} {
			m.Write(m.nativeLog(session), fmt.Sprintf(`{"kind":"prompt","text":"Await orders","cwd":%q}`+"\n", m.Dir))
		}
		m.Join(address, name, "--accept-actions")
		m.Start(m.Command("sh", "-c", `while reins inbox "$0" --wait >>got; do :; done`, m.fetches()))
		m.start = func() rig.Daemon { return m.Daemon("watch", "--debug", m.Path("debug.log")) }
		m.process = m.start()
		f.members = append(f.members, m)
	}
	for _, m := range f.members {
		m.Until(m.name+" lists every stand-in", func() bool { return strings.Count(m.Reins("sessions", "--json"), "\n") == 2*len(f.members) })
	}
}

// writer is an agent whose turns reach its log cut at random bytes.
type writer struct {
	*loggen.Session
	unwritten []byte
}

// write has one agent write a little. Now and then it is a new one, or it rewrites its log.
func (f *fleet) write() {
	m := f.members[f.random.IntN(len(f.members))]
	if len(m.writers) == 0 || f.random.IntN(100) == 0 {
		m.writers = append(m.writers, &writer{Session: loggen.NewSession(f.random.Uint64(), time.Now().AddDate(0, 0, -7))})
	}
	const atWork = 3
	w := m.writers[len(m.writers)-1-f.random.IntN(min(atWork, len(m.writers)))]
	if len(w.unwritten) == 0 {
		w.unwritten = w.Turn()
	}
	piece := 1 + f.random.IntN(min(len(w.unwritten), 12_000))
	m.Must(w.Append(m.Home, w.unwritten[:piece]))
	w.unwritten = w.unwritten[piece:]
	if f.random.IntN(40) > 0 {
		return
	}
	path := w.Path(m.Home)
	_, rest, hasLine := bytes.Cut([]byte(m.Read(path)), []byte("\n"))
	switch {
	case !hasLine || len(rest) == 0:
	case f.random.IntN(2) == 0:
		m.Must(os.WriteFile(path, rest, 0o600))
	default:
		m.Write("replacement", string(rest))
		m.Must(os.Rename(m.Path("replacement"), path))
	}
}

// steer is a command that sends one from afar.
type steer struct {
	from, to *member
	text     string
	command  rig.Daemon
}

func (f *fleet) steer() {
	order := f.random.Perm(len(f.members))
	s := &steer{from: f.members[order[0]], to: f.members[order[1]], text: fmt.Sprintf("order-%04d", len(f.steers))}
	session := []string{s.to.told(), s.to.fetches()}[f.random.IntN(2)]
	s.command = s.from.Daemon("steer", session, s.text, "--json", "--timeout", []string{"0", "2s"}[f.random.IntN(2)])
	f.steers = append(f.steers, s)
}

// guardWithout sets a budget from afar, and has it broken when the hub has fallen silent and the guard's reins is new.
func (f *fleet) guardWithout(hub *node) {
	operator, m := f.members[0], f.members[1]
	operator.Until("the budget is set", func() bool { return operator.Try("guard", m.fetches(), "--token-budget", "1000").Code == 0 })
	hub.Cut()
	hub.kill()
	m.kill()
	m.process = m.start()
	spending := fmt.Sprintf(`{"kind":"tool_call","tool":"Bash","text":"{}","time":%q,"usage":{"input":5000,"output":40}}`+"\n", time.Now().Format(time.RFC3339Nano))
	m.Must(loggen.AppendFile(m.nativeLog(m.fetches()), []byte(spending)))
	m.Until("the guard interrupts the agent", func() bool { return strings.Contains(m.Read("got"), `"action":"interrupt"`) })
	hub.Mend()
	hub.process = hub.start()
}
