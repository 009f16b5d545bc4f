package live

import (
	"sync"
	"time"

	"reins/internal/proc"
)

const (
	// tableLife lets all finders of one observation share a listing.
	tableLife = 100 * time.Millisecond
	// youth is how long a new process is watched closely, because it may yet become another program.
	youth = 8 * time.Second
	// rereadEvery is how soon an older one is seen to have done so, as a shell does on `exec`.
	rereadEvery = time.Minute
)

// Table lists the machine's processes for several finders. Describing every process costs far more
// than listing them, so it describes little but the new ones. The zero value is ready to use.
type Table struct {
	mu       sync.Mutex
	listedAt time.Time
	rows     map[int]row
	infos    []proc.Info
}

type row struct {
	// info is zero for a process that has ended.
	info         proc.Info
	seenAt, read time.Time
}

// list returns a slice that is never changed. If it must be exact, nothing older is relied on.
func (t *Table) list(exact bool) ([]proc.Info, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if now.Sub(t.listedAt) < tableLife {
		return t.infos, nil
	}
	pids, err := proc.PIDs()
	if err != nil {
		return nil, err
	}
	life := rereadEvery
	if exact {
		life = time.Second
	}
	rows, infos := make(map[int]row, len(pids)), make([]proc.Info, 0, len(pids))
	for _, pid := range pids {
		r, known := t.rows[pid]
		if !known && t.rows != nil {
			r.seenAt = now
		}
		if now.Sub(r.seenAt) < youth || now.Sub(r.read) > life {
			r.info, _ = proc.Find(pid)
			r.read = now
		}
		rows[pid] = r
		if !r.info.IsZero() {
			infos = append(infos, r.info)
		}
	}
	t.rows, t.infos, t.listedAt = rows, infos, time.Now()
	return infos, nil
}
