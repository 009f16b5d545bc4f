package checkpoint

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/loggen"
	"reins/test/need"
)

// lab is a real repository, and the log of an agent that works in it.
type lab struct {
	*Service
	t       *testing.T
	machine *archivetest.Machine
	dir     string
	key     event.SessionKey
	records int
}

var labKey = event.SessionKey{Agent: "claude", ID: "11111111-1111-4111-8111-111111111111"}

// newLab runs a script in a new repository.
func newLab(t *testing.T, script string) *lab {
	t.Helper()
	need.Program(t, "git")
	machine := archivetest.New(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	archivetest.Must(t, err)
	t.Setenv("HOME", machine.Home)
	t.Setenv("XDG_CONFIG_HOME", machine.Home)
	l := &lab{Service: New(machine.Store, Options{}), t: t, machine: machine, dir: dir, key: labKey}
	l.sh("git config --global user.name a; git config --global user.email a@example.com; git init -q .\n" + script)
	return l
}

// neighbour is another session, in a folder of the same repository.
func (l *lab) neighbour(folder string) *lab {
	other := *l
	other.key.ID, other.dir, other.records = "22222222-2222-4222-8222-222222222222", filepath.Join(l.dir, folder), 1000
	return &other
}

// edit replaces a line of a file with the edit tool.
func (l *lab) edit(file, old, replacement string) {
	l.t.Helper()
	l.call("Edit", fmt.Sprintf(`{"file_path":%q,"old_string":%q,"new_string":%q}`, filepath.Join(l.dir, file), old, replacement),
		func() { l.sh(fmt.Sprintf("sed -i.o s/^%s$/%s/ %s; rm %[3]s.o", old, replacement, file)) })
}

func (l *lab) must(err error) {
	l.t.Helper()
	archivetest.Must(l.t, err)
}

func (l *lab) sh(script string) string {
	l.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = l.dir, []string{"HOME=" + l.machine.Home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		l.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// record logs a message with the time of the clock. Files have coarser times, so it lets that move on before and after.
func (l *lab) record(role, content, stop string) {
	l.t.Helper()
	time.Sleep(2 * clockTick)
	l.recordAt(time.Now(), role, content, stop)
	time.Sleep(2 * clockTick)
}

func (l *lab) recordAt(at time.Time, role, content, stop string) {
	l.t.Helper()
	l.records++
	line := fmt.Sprintf(`{"type":%q,"uuid":"u%d","parentUuid":"u%d","sessionId":%q,"cwd":%q,"timestamp":%q,"message":{"id":"m%[2]d","role":%[1]q,"content":%[7]s,"stop_reason":%q}}`+"\n",
		role, l.records, l.records-1, l.key.ID, l.dir, at.UTC().Format("2006-01-02T15:04:05.000Z"), content, stop)
	line = strings.Replace(line, ".000Z", ".001Z", 1) // or it would read as a log of whole seconds
	l.must(loggen.AppendFile(filepath.Join(l.machine.Home, ".claude/projects/p", l.key.ID+".jsonl"), []byte(line)))
}

func (l *lab) call(tool, input string, work func()) {
	l.t.Helper()
	id := fmt.Sprint("call", l.records)
	l.record("assistant", fmt.Sprintf(`[{"type":"tool_use","id":%q,"name":%q,"input":%s}]`, id, tool, input), "tool_use")
	work()
	l.record("user", fmt.Sprintf(`[{"type":"tool_result","tool_use_id":%q,"content":"ok"}]`, id), "")
}

func (l *lab) prompt() { l.record("user", `"go on"`, "") }
func (l *lab) reply()  { l.record("assistant", `[{"type":"text","text":"done"}]`, "end_turn") }

func (l *lab) run(script string) {
	l.t.Helper()
	l.call("Bash", fmt.Sprintf(`{"command":%q}`, script), func() { l.sh(script) })
}

// unwatchedTurn is a turn that no reins sees.
func (l *lab) unwatchedTurn(script string) {
	l.t.Helper()
	l.prompt()
	l.run(script)
	l.reply()
}

// turn has a checkpoint at its start and at its end.
func (l *lab) turn(work func()) {
	l.t.Helper()
	l.prompt()
	l.must(l.Update(l.t.Context(), l.session(), true))
	work()
	l.reply()
	l.must(l.Update(l.t.Context(), l.session(), false))
}

func (l *lab) shellTurn(script string) {
	l.t.Helper()
	l.turn(func() { l.run(script) })
}

func (l *lab) launch() {
	l.t.Helper()
	first, err := BeforeLaunch(l.t.Context(), l.dir)
	l.must(err)
	l.must(Adopt(l.t.Context(), l.key, l.dir, first))
}

func (l *lab) session() event.Session {
	l.t.Helper()
	l.machine.CatchUp()
	session, err := l.machine.Sessions.Get(l.t.Context(), l.key)
	l.must(err)
	return session
}

// wantDiff checks a diff's files, as "status path +added -removed (remark)", and that its notes hold a text or, for "", that it has none.
func (l *lab) wantDiff(turn int, note string, want ...string) Diff {
	l.t.Helper()
	diff, err := l.Diff(l.t.Context(), l.session(), turn)
	l.must(err)
	var got []string
	for _, f := range diff.Files {
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%s %s +%d -%d (%s)", f.Status, f.Path, f.Added, f.Removed, f.Remark()), " ()"))
	}
	archivetest.WantSame(l.t, got, want)
	if notes := strings.Join(diff.Notes, "\n"); !strings.Contains(notes, note) || note == "" && notes != "" {
		l.t.Errorf("turn %d: the notes are %q, want %q", turn, notes, note)
	}
	return diff
}

func (l *lab) prepare(turn int) (Undo, Prepared) {
	l.t.Helper()
	undo, err := l.PlanUndo(l.t.Context(), l.session(), turn)
	l.must(err)
	prepared, err := l.PrepareUndo(l.t.Context(), l.session(), turn, undo.Fingerprint())
	l.must(err)
	return undo, prepared
}

func (l *lab) undo(turn int) Undo {
	l.t.Helper()
	undo, prepared := l.prepare(turn)
	l.must(prepared.CarryOut(l.t.Context(), l.session()))
	return undo
}

func (l *lab) wantRefusal(turn int, why string) {
	l.t.Helper()
	if _, err := l.PlanUndo(l.t.Context(), l.session(), turn); err == nil || !strings.Contains(err.Error(), why) {
		l.t.Errorf("undo to turn %d: got %v, want %q", turn, err, why)
	}
}

func (l *lab) wantOutput(script, want string) {
	l.t.Helper()
	if got := l.sh(script); got != want {
		l.t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

// files reads every file and link outside .git, with its mode.
func (l *lab) files() map[string]string {
	l.t.Helper()
	files := map[string]string{}
	l.must(filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			if err == nil && entry.Name() == ".git" {
				return fs.SkipDir
			}
			return err
		}
		name := strings.TrimPrefix(path, l.dir+"/")
		if target, err := os.Readlink(path); err == nil {
			files[name] = "link " + target
			return nil
		}
		info, _ := entry.Info()
		content, err := os.ReadFile(path)
		files[name] = fmt.Sprint(info.Mode()&0o100 != 0, " ", string(content))
		return err
	}))
	return files
}
