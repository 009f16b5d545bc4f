package app_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reins/internal/agent"
	"reins/internal/app"
	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/internal/fleet"
	"reins/internal/fleet/fleettest"
	"reins/internal/loggen"
	"reins/store"
)

func openHome(t *testing.T, home string, variables map[string]string) *app.App {
	a, err := app.Open(t.Context(), app.Options{Archive: filepath.Join(t.TempDir(), "reins.db"),
		Env: agent.Env{Home: home, Getenv: func(name string) string { return variables[name] }}})
	Must(t, err)
	t.Cleanup(func() { Must(t, a.Close()) })
	return a
}

func twoMembers(t *testing.T) (owner, other *app.App) {
	hub := fleettest.NewHub(t)
	member := func(host string) *app.App {
		return openHome(t, t.TempDir(), map[string]string{fleet.AddressVariable: hub.Address, fleet.HostVariable: host})
	}
	return member("owner"), member("other")
}

func syncAll(t *testing.T, members ...*app.App) {
	for _, a := range members {
		_, err := a.Tailer.CatchUp(t.Context(), nil)
		Must(t, err)
		Must(t, a.Replica().Sync(t.Context()))
	}
}

// install puts one of the agents' fixtures in a home, where a file of SQL stands for a database.
func install(t *testing.T, fixture, home string) {
	Must(t, os.CopyFS(home, os.DirFS(filepath.Join("../agent/all/testdata", fixture))))
	Must(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
		if name, isScript := strings.CutSuffix(path, ".sql"); isScript {
			script, err := os.ReadFile(path)
			Must(t, err)
			db, err := sql.Open("sqlite", name)
			Must(t, err)
			defer db.Close()
			_, err = db.Exec(string(script))
			Must(t, errors.Join(err, os.Remove(path)))
		}
		return err
	}))
}

// everything has a line for each session, and one for each event with its whole text.
func everything(t *testing.T, a *app.App) (lines []string) {
	ctx := t.Context()
	sessions, err := a.Store.Sessions.List(ctx, store.SessionFilter{})
	Must(t, err)
	for _, s := range sessions {
		lines = append(lines, fmt.Sprint(s.Key, s.Title, s.Parent, s.Relation, s.Usage))
		Must(t, a.Store.Events.Each(ctx, s.Key, store.EventFilter{}, func(e store.Event) error {
			body, err := a.Store.Events.Body(ctx, e)
			lines = append(lines, fmt.Sprint(e.Seq, e.Kind, e.Copy, e.Child, body.Text))
			return err
		}))
	}
	return lines
}

func TestEveryKindOfLogLooksTheSameElsewhere(t *testing.T) {
	owner, other := twoMembers(t)
	for _, fixture := range []string{"claude/subagent", "claude/fork", "codex/current", "gemini/journal", "hermes/current", "muse/written", "pi/written", "qwen/mended"} {
		before := len(everything(t, owner))
		install(t, fixture, owner.Env.Home)
		syncAll(t, owner, other)
		if len(everything(t, owner)) == before {
			t.Errorf("%s has no session", fixture)
		}
	}
	WantSame(t, everything(t, other), everything(t, owner))
}

func TestAnotherMachinesSessionIsRestoredWhereItsAgentLooks(t *testing.T) {
	for fixture, folder := range map[string]string{
		"claude/subagent": ".claude/projects/*-my-shop/",
		"codex/current":   ".codex/sessions/",
		"gemini/journal":  ".gemini/tmp/chosen-here/chats/",
		"pi/written":      ".pi/agent/sessions/--*-my.shop--/",
		"qwen/mended":     ".qwen/projects/*-my-shop/",
	} {
		t.Run(fixture, func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			owner, other := twoMembers(t)
			base, err := filepath.EvalSymlinks(t.TempDir())
			Must(t, err)
			dir, marker := filepath.Join(base, "my.shop"), filepath.Join(other.Env.Home, ".gemini/tmp/chosen-here/.project_root")
			Must(t, os.Mkdir(dir, 0o700))
			Must(t, os.MkdirAll(filepath.Dir(marker), 0o700))
			Must(t, os.WriteFile(marker, []byte(dir), 0o600))
			install(t, fixture, owner.Env.Home)
			syncAll(t, owner, other)
			sessions, err := other.Store.Sessions.List(ctx, store.SessionFilter{})
			Must(t, err)
			key := sessions[slices.IndexFunc(sessions, event.Session.TopLevel)].Key

			files, err := other.RestoreInto(ctx, key, dir)
			Must(t, err)
			for _, file := range files {
				parts := strings.Split(strings.TrimPrefix(file.Path, other.Env.Home+"/"), "/")
				if in, _ := filepath.Match(folder, strings.Join(parts[:strings.Count(folder, "/")], "/")+"/"); !in || !file.Written {
					t.Errorf("%+v is not written to %s", file, folder)
				}
			}
			if session, err := other.Store.Sessions.Get(ctx, key); err != nil || session.Host != "" || session.Cwd != dir {
				t.Errorf("the session is now in %s on %q, %v", session.Cwd, session.Host, err)
			}
			WantSame(t, everything(t, other), everything(t, owner))
		})
	}
}

func TestASessionThatComesBackDoesNotGoOnFromItsOldLog(t *testing.T) {
	ctx, log, dir := t.Context(), NewLog(0), t.TempDir()
	owner, other := twoMembers(t)
	var err error
	log.Cwd, err = filepath.EvalSymlinks(dir)
	Must(t, err)
	Must(t, log.Append(owner.Env.Home, log.Prompt("begun")))
	syncAll(t, owner, other)
	files, err := other.RestoreInto(ctx, Key(log), dir)
	Must(t, err)
	old, err := owner.RestoreInto(ctx, Key(log), dir)
	Must(t, err)
	Must(t, loggen.AppendFile(files[0].Path, log.Prompt("carried on")))
	syncAll(t, other, owner)
	if _, err := owner.RestoreInto(ctx, Key(log), dir); err == nil || !strings.Contains(err.Error(), "lacks what the session did on other") {
		t.Fatalf("restoring over the old log gave %v", err)
	}
	Must(t, os.Remove(old[0].Path))
	_, err = owner.RestoreInto(ctx, Key(log), dir)
	Must(t, err)
	if text, err := os.ReadFile(old[0].Path); err != nil || !strings.Contains(string(text), "carried on") {
		t.Errorf("the log is %q, %v", text, err)
	}
}

func TestAnotherMachinesPathChoosesNoFileHere(t *testing.T) {
	ctx, log := t.Context(), NewLog(0)
	owner, other := twoMembers(t)
	Must(t, log.Append(owner.Env.Home, log.Prompt("hello")))
	_, err := owner.Tailer.CatchUp(ctx, nil)
	Must(t, err)
	var sound store.Piece
	for piece := range owner.Store.Fleet.UnsentPieces(ctx) {
		sound = piece
	}
	for i, path := range []string{"/h/.claude/projects/p/../../../" + log.ID + ".jsonl", "/h/.claude/projects/p/memory/MEMORY.md",
		"/h/.claude/projects/p//tmp/" + log.ID + ".jsonl", "/h/.claude/projects/p/00000000-0000-4000-8000-000000000000.jsonl", other.Env.Home + "/.profile"} {
		piece, host := sound, event.Host(fmt.Sprint("m", i))
		piece.Path = path
		Must(t, other.Store.Fleet.ReceivePieces(ctx, []store.Received[store.Piece]{{Host: host, Value: piece}}))
		if files, err := other.RestoreInto(ctx, Key(log), t.TempDir()); err == nil {
			t.Errorf("%s was restored as %+v", path, files)
		}
		if files, _ := other.Restore(ctx, Key(log)); len(files) > 0 {
			t.Errorf("%s was restored as %+v", path, files)
		}
		Must(t, other.Store.Fleet.ReceiveWithdrawals(ctx, []store.Received[store.SessionDigest]{{Host: host, Value: store.DigestOf(Key(log))}}))
	}
}
