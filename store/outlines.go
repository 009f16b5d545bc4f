package store

import (
	"context"
	"time"

	"reins/internal/event"
)

// A scope of up to wholeScope sessions reads them all. A larger one begins with the newest sampledScope.
const (
	wholeScope   = 3000
	sampledScope = 1000
)

// Outline is the little that ranking needs of each session.
type Outline struct {
	Number   SessionNumber
	Key      event.SessionKey
	Relation event.Relation
	// Parent is nil if there is none in the scope.
	Parent    *Outline
	LastSeq   int
	UpdatedAt time.Time

	parentID string
}

func (s *Scope) readOutlines(ctx context.Context) error {
	s.Sessions, s.byKey, s.Share = map[SessionNumber]*Outline{}, map[event.SessionKey]*Outline{}, 1
	where := s.options.whereWithin()
	counted := `SELECT coalesce(max(id), 0) FROM sessions` // nearly the count, at no cost
	if s.options.Within != nil {
		counted = `SELECT count(*) FROM (` + selectWithin + `)`
	}
	count, err := scanValue[int](s.store.db.QueryRowContext(ctx, counted, where.args...))
	if err != nil {
		return err
	}
	if count <= wholeScope {
		_, err = s.addOutlines(ctx, ``, where)
		return err
	}
	if s.options.Within != nil {
		where.clauses[0] = `(+id IN (` + selectWithin + `))` // so that the index gives the order
	}
	added, err := s.addFamilies(ctx, `SELECT * FROM (SELECT agent, name FROM sessions`+where.String()+` ORDER BY updated_at DESC LIMIT ?)`,
		append(where.args, sampledScope)...)
	if len(added) >= sampledScope/2 { // or else most have no events, or were forgotten
		s.Share = min(float64(len(added))/float64(count), 1)
	} else if err == nil {
		_, err = s.addOutlines(ctx, ``, s.options.whereWithin())
	}
	return err
}

// Include adds the sessions of some mentions to Sessions, with their families, and returns those that are new there.
func (s *Scope) Include(ctx context.Context, mentions []Mention) ([]*Outline, error) {
	var missing []int64
	for _, m := range mentions {
		if s.Sessions[m.Session()] == nil {
			missing = append(missing, int64(m.Session()))
		}
	}
	if len(missing) == 0 || s.Share == 1 {
		return nil, nil
	}
	return s.addFamilies(ctx, `SELECT agent, name FROM sessions WHERE id IN (SELECT value FROM json_each(?))`, idList(distinct(missing)))
}

// IncludeSession is Include for a session that is known by its key. It also returns its outline, which may be nil.
func (s *Scope) IncludeSession(ctx context.Context, key event.SessionKey) (_ *Outline, added []*Outline, err error) {
	if s.byKey[key] == nil && s.Share < 1 {
		added, err = s.addFamilies(ctx, `SELECT ?, ?`, key.Agent, key.ID)
	}
	return s.byKey[key], added, err
}

// addFamilies takes a statement that selects the agent and the name of some sessions.
func (s *Scope) addFamilies(ctx context.Context, members string, args ...any) ([]*Outline, error) {
	within := s.options.whereWithin()
	where := conditions{[]string{inFamily}, args}
	where.addIf(s.options.Within != nil, `+id IN (`+selectWithin+`)`, within.args...)
	return s.addOutlines(ctx, withFamily(members), where)
}

func (s *Scope) addOutlines(ctx context.Context, with string, where conditions) (added []*Outline, _ error) {
	where.addIf(true, `last_seq > 0`)
	err := eachRow(ctx, s.store.db, func(row scanner) error {
		var id, lastSeq, updated int64
		var agent, relation string
		o := &Outline{}
		err := row.Scan(&id, &agent, &o.Key.ID, &o.parentID, &relation, &lastSeq, &updated)
		o.Key.Agent, o.Relation, o.LastSeq, o.UpdatedAt = event.Agent(agent), event.Relation(relation), int(lastSeq), fromMillis(updated)
		o.Number = SessionNumber(id)
		if s.Sessions[o.Number] == nil {
			s.Sessions[o.Number], s.byKey[o.Key], added = o, o, append(added, o)
		}
		return err
	}, with+`SELECT id, agent, name, parent, relation, last_seq, updated_at FROM sessions`+where.String(), where.args...)
	for _, o := range added {
		o.Parent = s.byKey[event.SessionKey{Agent: o.Key.Agent, ID: o.parentID}]
	}
	return added, err
}
