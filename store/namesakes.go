package store

import (
	"cmp"

	"reins/internal/event"
)

// Subagents of different sessions can have the same short id. The first that is archived keeps it, so
// that an id which was once shown always means the same session. Each other one is called ID@PARENT.

func namesake(key event.SessionKey, parent string) event.SessionKey {
	return event.SessionKey{Agent: key.Agent, ID: key.ID + "@" + parent}
}

// Namesake returns the session that a subagent's stream belongs to if another has taken its id.
func (s Stream) Namesake() event.SessionKey { return namesake(s.Session, s.Known.Parent) }

// sessionFor returns the session that a batch belongs to. If that is a namesake, it moves the batch's
// stream there, which also divides the sessions that an older reins took for one.
func (d *derivation) sessionFor(batch *Batch) (*sessionRow, error) {
	key, parent := batch.after.Session, cmp.Or(batch.after.Known.Parent, batch.facts.Parent)
	session, err := d.sessionNamed(key, batch.version)
	format, hasShortIDs := d.store.formats[key.Agent].(event.ShortIDs)
	if err != nil || !hasShortIDs || !format.IsShortID(key.ID) || parent == "" || cmp.Or(session.Facts.Parent, parent) == parent {
		return session, err
	}
	other, err := d.sessionNamed(namesake(key, parent), batch.version)
	if err != nil {
		return nil, err
	}
	for _, table := range []string{"notes", "seen"} {
		if err := d.exec(`UPDATE OR IGNORE `+table+` SET session = ?1 WHERE stream = ?2 AND session = ?3`, other.key.ID, batch.before.id, key.ID); err != nil {
			return nil, err
		}
	}
	return other, d.exec(`UPDATE streams SET session = ?1 WHERE session = ?2 AND path = ?3 AND generation = ?4`,
		other.id, session.id, batch.after.Path, batch.after.Generation)
}
