package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"reins/internal/event"
)

// The screen and the guards ask for a session's subagents after every line that it writes. So the
// last few large families are kept, and only the sessions whose revision has risen are read again.
const (
	largeFamily  = 32
	keptFamilies = 6
)

// family is an answer of Below. It never changes once it is kept.
type family struct {
	root      event.SessionKey
	relations []event.Relation
	// revision and erasures were read before the members.
	revision, erasures int64
	members            []*member
}

type member struct {
	event.Session
	updatedAt int64
}

type familyCache struct {
	mu     sync.Mutex
	recent []family
}

func (f family) sameQuestion(other family) bool {
	return f.root == other.root && slices.Equal(f.relations, other.relations)
}

func (c *familyCache) get(wanted family) (_ family, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := slices.IndexFunc(c.recent, wanted.sameQuestion); at >= 0 {
		return c.recent[at], true
	}
	return family{}, false
}

func (c *familyCache) put(f family) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = slices.DeleteFunc(c.recent, func(old family) bool { return old.sameQuestion(f) || old.erasures < f.erasures })
	if len(f.members) >= largeFamily {
		c.recent = append(c.recent[max(0, len(c.recent)+1-keptFamilies):], f)
	}
}

func (s *database) familyBelow(ctx context.Context, key event.SessionKey, relations []event.Relation) (family, error) {
	f := family{root: key, relations: slices.Clone(relations)}
	err := s.often.QueryRowContext(ctx, `SELECT revision, (SELECT coalesce(max(id), 0) FROM erasures) FROM counters`).Scan(&f.revision, &f.erasures)
	if old, kept := s.families.get(f); err == nil && kept && old.erasures == f.erasures {
		f.members, err = s.refreshed(ctx, old)
	}
	if err == nil && f.members == nil {
		f.members, err = s.readFamily(ctx, f)
	}
	if err != nil {
		return f, err
	}
	slices.SortFunc(f.members, func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.updatedAt, b.updatedAt), strings.Compare(a.Key.ID, b.Key.ID))
	})
	s.families.put(f)
	return f, nil
}

func (s *database) readFamily(ctx context.Context, f family) ([]*member, error) {
	wanted, _ := toJSON(f.relations) // texts always can be
	through := `relation IN (SELECT value FROM json_each(?3))`
	if len(f.relations) == 0 {
		through = `?3 IS NOT NULL`
	}
	return s.readMembers(ctx, `WHERE name != ?1 AND +agent = ?2 AND name IN (WITH RECURSIVE family (member) AS (
		SELECT ?1 UNION SELECT name FROM family CROSS JOIN sessions
		WHERE parent = member AND parent != '' AND +agent = ?2 AND `+through+`) SELECT member FROM family)`, f.root.ID, f.root.Agent, wanted)
}

// refreshed returns the members as they are now, or nil if it is simpler to read them all.
func (s *database) refreshed(ctx context.Context, old family) ([]*member, error) {
	const mostChanges = 200
	changed, err := s.readMembers(ctx, `WHERE revision > ?1 AND +agent = ?2 LIMIT ?3`, old.revision, old.root.Agent, mostChanges)
	if err != nil || len(changed) == mostChanges {
		return nil, err
	}
	members := slices.Clone(old.members)
	find := func(id string) int { return slices.IndexFunc(members, func(m *member) bool { return m.Key.ID == id }) }
	for _, now := range changed {
		switch at := find(now.Key.ID); {
		case at >= 0 && members[at].Parent == now.Parent && members[at].Relation == now.Relation:
			members[at] = now
		case at >= 0:
			return nil, nil
		case len(old.relations) > 0 && !slices.Contains(old.relations, now.Relation):
		case now.Parent == old.root.ID || now.Parent != "" && find(now.Parent) >= 0:
			return nil, nil
		}
	}
	return members, nil
}

func (s *database) readMembers(ctx context.Context, where string, args ...any) ([]*member, error) {
	return collect(ctx, s.often, func(row scanner) (_ *member, err error) {
		var m member
		m.Session, err = scanSession(afterColumn{row, &m.updatedAt})
		return &m, err
	}, `SELECT updated_at, `+strings.TrimPrefix(selectSessions, `SELECT `)+where, args...)
}

// afterColumn is the rest of a row, whose first column goes to first.
type afterColumn struct {
	row   scanner
	first *int64
}

func (a afterColumn) Scan(dest ...any) error { return a.row.Scan(append([]any{a.first}, dest...)...) }
