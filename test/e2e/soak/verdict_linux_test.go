//go:build e2e

package soak

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reins/internal/archivetest"
	"reins/internal/event"
	"reins/store"
)

// wantNothingLost runs no command that would send or fetch: the programs that are left must get there by themselves.
func (f *fleet) wantNothingLost() {
	began := time.Now()
	for _, s := range f.steers {
		s.command.ExitCode()
	}
	archives := map[*member]*archivetest.Machine{}
	for _, m := range f.members {
		archives[m] = archivetest.Open(f, m.Home, filepath.Join(m.Home, ".local/share/reins/reins.db"))
	}
	f.settle(func() []string { return f.journalsDiffer(archives) })
	f.settle(func() []string { return f.logsDiffer(archives) })
	f.Logf("all archives agree after %s", time.Since(began).Round(time.Second))
	for _, m := range f.members {
		m.Must(archives[m].Health.Check(f.Context()))
		refusals, err := archives[m].Fleet.Refusals(f.Context())
		m.Must(err)
		if len(refusals) > 0 {
			f.Errorf("%s refused %+v", m.name, refusals)
		}
	}
	f.wantEachSteerOnce(archives[f.members[0]])
	for _, m := range f.members {
		m.kill() // which finds one that had ended by itself
	}
}

// settle waits until there is no complaint.
func (f *fleet) settle(complaints func() []string) {
	f.Helper()
	const noteEvery = 15 * time.Second
	for began, noteAt := time.Now(), noteEvery; ; time.Sleep(time.Second / 2) {
		switch left, waited := complaints(), time.Since(began); {
		case len(left) == 0:
			return
		case waited > 3*time.Minute:
			f.Fatalf("the fleet did not settle:\n%s", strings.Join(left, "\n"))
		case waited > noteAt:
			f.Logf("after %s, %d things are unsettled, such as %s", noteAt, len(left), left[0])
			noteAt += noteEvery
		}
	}
}

// differences lists the keys at which one machine's map is not another's.
func differences(name string, got map[string]string, other string, want map[string]string) (lines []string) {
	both := maps.Clone(got)
	maps.Copy(both, want)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if got[key] != want[key] {
			lines = append(lines, fmt.Sprintf("%s: %s has %q, and %s %q", key, name, got[key], other, want[key]))
		}
	}
	return lines
}

func (f *fleet) journal(archive *archivetest.Machine) []event.Entry {
	entries, err := archive.Journal.List(f.Context(), store.EntryFilter{})
	archivetest.Must(f, err)
	return entries
}

// journalsDiffer also complains of an action that is still open, or that its owner has yet to get.
func (f *fleet) journalsDiffer(archives map[*member]*archivetest.Machine) (lines []string) {
	var first map[string]string
	for _, m := range f.members {
		statuses := map[string]string{}
		for _, e := range f.journal(archives[m]) {
			if e.Status.Open() && !f.brokenOff(e) || e.Host != "" && e.HostID == 0 {
				lines = append(lines, fmt.Sprintf("%s: %s %q is %s: %s", m.name, e.Verb, e.Text, e.Status, e.Reason))
			}
			statuses[fmt.Sprint(e.Session, " ", e.Verb, " ", e.Text)] += string(e.Status) + " "
		}
		if first == nil {
			first = statuses
		}
		lines = append(lines, differences(m.name, statuses, f.members[0].name, first)...)
	}
	return lines
}

// brokenOff reports whether a reins was killed between journalling a steer as sent and running its command.
// It cannot know that, and so waits ten minutes for the proof before it calls the steer unconfirmed.
func (f *fleet) brokenOff(e event.Entry) bool {
	return e.Status == event.StatusSent && slices.ContainsFunc(f.members, func(m *member) bool {
		return e.Session.ID == m.told() && !strings.Contains(m.Read("got"), e.Text)
	})
}

// logsDiffer compares each archive with the files of each machine, and with the earlier versions that the owner kept.
func (f *fleet) logsDiffer(archives map[*member]*archivetest.Machine) (lines []string) {
	for _, owner := range f.members {
		files := map[string]string{}
		paths := []string{owner.nativeLog(owner.told()), owner.nativeLog(owner.fetches())}
		for _, w := range owner.writers {
			paths = append(paths, w.Path(owner.Home))
		}
		for _, path := range paths {
			if owner.Exists(path) {
				files[path] = digest(owner.Read(path))
			}
		}
		latest, versions := f.logsOf("", archives[owner])
		lines = append(lines, differences(owner.name, latest, "its disk", files)...)
		for _, m := range f.members {
			if m != owner {
				_, copied := f.logsOf(event.Host(owner.name), archives[m])
				lines = append(lines, differences(m.name, copied, owner.name, versions)...)
			}
		}
	}
	return lines
}

func digest(log string) string {
	return fmt.Sprintf("%d bytes, %.8x", len(log), sha256.Sum256([]byte(log)))
}

// logsOf digests the latest version of each log that a machine read, and every version.
func (f *fleet) logsOf(host event.Host, archive *archivetest.Machine) (latest, versions map[string]string) {
	latest, versions = map[string]string{}, map[string]string{}
	sessions, err := archive.Sessions.List(f.Context(), store.SessionFilter{WithEmpty: true})
	archivetest.Must(f, err)
	for _, s := range sessions {
		streams, err := archive.Ingest.AllStreams(f.Context(), s.Key)
		archivetest.Must(f, err)
		slices.SortFunc(streams, func(a, b store.Stream) int { return a.Generation - b.Generation })
		for _, stream := range streams {
			if stream.Host == host && stream.Size > 0 {
				var log strings.Builder
				archivetest.Must(f, archive.Events.WriteStream(f.Context(), stream, &log))
				latest[stream.PathThere()] = digest(log.String())
				versions[fmt.Sprint(stream.PathThere(), " version ", stream.Generation)] = latest[stream.PathThere()]
			}
		}
	}
	return latest, versions
}

// wantEachSteerOnce holds what the journal says of each steer against what its agent got.
func (f *fleet) wantEachSteerOnce(archive *archivetest.Machine) {
	const neverJournalled event.Status = "killed before it was journalled"
	journal, tally := f.journal(archive), map[event.Status]int{}
	for _, s := range f.steers {
		rows := slices.DeleteFunc(slices.Clone(journal), func(e event.Entry) bool { return !strings.Contains(e.Text, s.text) })
		said, status := s.command.Output(), neverJournalled
		if len(rows) > 0 {
			status = rows[0].Status
		}
		tally[status]++
		switch got := strings.Count(s.to.Read("got"), s.text); {
		case len(rows) > 1 || got > 1:
			f.Errorf("%s was journalled %d times, and got %d times", s.text, len(rows), got)
		case status == neverJournalled && (s.command.ExitCode() != -1 || strings.Contains(said, s.text)):
			f.Errorf("%s is in no journal, and its command said %s", s.text, said)
		case status != event.StatusUnconfirmed && status != event.StatusSent && (got == 1) != (status == event.StatusDelivered):
			f.Errorf("%s is %s, and was got %d times", s.text, status, got)
		}
	}
	f.Logf("of %d steers: %v", len(f.steers), tally)
	if delivered := tally[event.StatusDelivered]; delivered == 0 || len(f.steers)-tally[neverJournalled]-delivered > f.kills {
		f.Errorf("too few steers were delivered, since each of the %d kills can break off only one", f.kills)
	}
}
