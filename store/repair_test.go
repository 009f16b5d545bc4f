package store_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
)

const pageSize = 8192

func TestRepair(t *testing.T) {
	t.Parallel()
	m := New(t)
	for seed := range 4 {
		Must(t, NewLog(seed).Fill(m.Home, 40_000))
	}
	m.CatchUp()
	Must(t, m.Sessions.Link(t.Context(), Key(NewLog(1)), NewLog(0).ID, event.RelationReset))
	want := m.Fingerprint()
	backup := filepath.Join(t.TempDir(), "backup.db")
	Must(t, m.Health.Backup(t.Context(), backup))
	if err := m.Health.Backup(t.Context(), backup); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second backup to the same file gave %v", err)
	}
	WantSame(t, Open(t, m.Home, backup).Fingerprint(), want)

	db := openDirectly(t, m.Path())
	_, err := db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	Must(t, err)
	sound, err := os.ReadFile(m.Path())
	Must(t, err)
	wipe := func(table, pageType string) []byte {
		var page int
		Must(t, db.QueryRow(`SELECT min(pageno) FROM dbstat WHERE name = ? AND pagetype = ?`, table, pageType).Scan(&page))
		return slices.Concat(sound[:(page-1)*pageSize], bytes.Repeat([]byte{0xAB}, pageSize), sound[page*pageSize:])
	}
	for name, damage := range map[string]struct {
		file      []byte
		losesLogs bool
	}{
		"the header": {slices.Concat(make([]byte, 200), sound[200:]), false},
		"events":     {wipe("events", "leaf"), false},
		"a chunk":    {wipe("chunks", "overflow"), true},
		"chunk rows": {wipe("chunks", "leaf"), true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repaired, salvage := repair(t, m, damage.file)
			if (salvage.LostBytes > 0) != damage.losesLogs || salvage.Bytes == 0 {
				t.Errorf("salvaged %+v", salvage)
			}
			if !damage.losesLogs {
				WantSame(t, repaired.Fingerprint(), want)
			}
			repaired.CatchUp()
			for seed := range 4 {
				repaired.WantTexts(Key(NewLog(seed)), m.Texts(Key(NewLog(seed)))...)
			}
		})
	}
	t.Run("cut short", func(t *testing.T) {
		repaired, _ := repair(t, m, sound[:len(sound)-2*pageSize-100])
		repaired.CatchUp()
		repaired.WantTexts(Key(NewLog(0)), m.Texts(Key(NewLog(0)))...)
	})
	t.Run("sessions", func(t *testing.T) {
		_, salvage := repair(t, m, wipe("sessions", "leaf"))
		fresh := New(t)
		_, err := fresh.Tailer.Remember(t.Context(), salvage.Orphans...)
		Must(t, err)
		fresh.CatchUp()
		fresh.WantTexts(Key(NewLog(2)), m.Texts(Key(NewLog(2)))...)
	})
}

// repair checks that the damage is named and that the damaged file stays as it is.
func repair(t *testing.T, m *Machine, file []byte) (*Machine, store.Salvage) {
	path := filepath.Join(t.TempDir(), "reins.db")
	Must(t, os.WriteFile(path, file, 0o600))
	damaged, err := store.Open(t.Context(), path, m.Formats)
	if err == nil {
		err = damaged.Health.Check(t.Context())
		Must(t, damaged.Close())
	}
	if !store.IsCorrupt(err) {
		t.Errorf("the damage was reported as %v", err)
	}
	salvage, err := store.Repair(t.Context(), path, path+".new", m.Formats)
	Must(t, err)
	if after, _ := os.ReadFile(path); !bytes.Equal(after, file) {
		t.Error("the damaged archive was changed")
	}
	repaired := Open(t, m.Home, path+".new")
	Must(t, repaired.Health.Check(t.Context()))
	return repaired, salvage
}
