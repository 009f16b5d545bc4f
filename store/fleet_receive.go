package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"reins/internal/event"
)

const (
	longestID   = 1 << 10
	longestPath = 8 << 10
	// receiveTries allows for another process deriving the same sessions. What still fails is asked for again.
	receiveTries = 3
)

// Received is something that another machine sent.
type Received[T any] struct {
	Host     event.Host
	Position HubPosition
	Value    T
}

func validKey(key event.SessionKey) bool {
	return key.Agent != "" && key.ID != "" && len(key.Agent)+len(key.ID) <= longestID
}

func validMillis(millis int64) bool { return -lastMillis < millis && millis < lastMillis }

func validName(key event.SessionKey, name StreamName) bool {
	return strings.HasPrefix(string(name), string(DigestOf(key))+"-") && len(name) <= longestID
}

// ValidatePiece refuses a piece that no reins would have sent, or that this one cannot decode.
func (s Fleet) ValidatePiece(p Piece) error {
	_, known := s.formats[p.Session.Agent]
	switch {
	case !validKey(p.Session) || !validName(p.Session, p.Name):
		return errors.New("a piece of a log lacks its session or its name")
	case !known:
		return fmt.Errorf("this reins does not know the agent %.40q: upgrade it", p.Session.Agent)
	case len(p.Data) == 0 || len(p.Data) > blockSize || len(p.Path)+len(p.Attachment)+len(p.Log.Order) > longestPath:
		return errors.New("a piece of a log is empty or too large")
	case p.Offset < 0 || p.Offset > 1<<50 || p.Generation < 0 || p.Generation > 1<<30 || !validMillis(p.FirstSeen) || !validMillis(p.Seen):
		return errors.New("a piece of a log has an impossible place or time")
	}
	return nil
}

// isUnwanted reports whether a session was forgotten here, or by the machine that tells of it,
// or whether what it told at that position in the hub's log is superseded.
func isUnwanted(ctx context.Context, db querier, host event.Host, key event.SessionKey, at HubPosition) (bool, error) {
	return scanValue[bool](db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM tombstones WHERE digest = ?2)
		OR EXISTS (SELECT 1 FROM withdrawals WHERE host = ?1 AND digest = ?2)
		OR EXISTS (SELECT 1 FROM superseded WHERE host = ?1 AND digest = ?2 AND position >= ?3)`, host, DigestOf(key), int64(at)))
}

// arrival is what has come of one stream, in its order.
type arrival struct {
	host     event.Host
	position HubPosition
	pieces   []Piece
	batches  []*Batch
	// gap says that some pieces lie beyond the end of what is here.
	gap bool
	// refusal is why the pieces cannot be those of the stream that is here.
	refusal error
}

// ReceivePieces archives pieces that passed ValidatePiece, in one transaction. It passes over the bytes that
// are here already. Those beyond a gap are dropped, and listed by Gaps.
func (s Fleet) ReceivePieces(ctx context.Context, pieces []Received[Piece]) error {
	arrivals := byStream(pieces)
	todo := slices.Clone(arrivals)
	for try := 0; try < receiveTries && len(todo) > 0; try++ {
		if err := s.commitArrivals(ctx, todo); err != nil {
			return err
		}
		todo = slices.DeleteFunc(todo, func(a *arrival) bool {
			return !slices.ContainsFunc(a.batches, func(b *Batch) bool { return b.Conflict })
		})
	}
	var lacking []Received[List]
	for _, a := range arrivals {
		if last := a.pieces[len(a.pieces)-1]; a.gap || slices.Contains(todo, a) {
			lacking = append(lacking, Received[List]{Host: a.host,
				Value: List{Session: last.Session, Sizes: map[StreamName]int64{last.Name: last.end()}, Position: a.position}})
		}
		if a.refusal != nil {
			if err := s.Refuse(ctx, "log", a.refusal); err != nil {
				return err
			}
		}
	}
	return s.Expect(ctx, lacking)
}

func byStream(pieces []Received[Piece]) (all []*arrival) {
	type name struct {
		host   event.Host
		stream StreamName
	}
	named := map[name]*arrival{}
	for _, p := range pieces {
		a := named[name{p.Host, p.Value.Name}]
		if a == nil {
			a = &arrival{host: p.Host}
			named[name{p.Host, p.Value.Name}], all = a, append(all, a)
		}
		a.pieces, a.position = append(a.pieces, p.Value), p.Position
	}
	return all
}

func (s Fleet) commitArrivals(ctx context.Context, arrivals []*arrival) error {
	const mostDecoders = 4
	var decoding errgroup.Group
	decoding.SetLimit(min(runtime.GOMAXPROCS(0), mostDecoders))
	for _, a := range arrivals {
		decoding.Go(func() error { return s.prepare(ctx, a) })
	}
	if err := decoding.Wait(); err != nil {
		return err
	}
	var batches []*Batch
	for _, a := range arrivals {
		batches = append(batches, a.batches...)
	}
	if len(batches) == 0 {
		return nil
	}
	return s.ingest().Commit(ctx, batches...)
}

func (s Fleet) prepare(ctx context.Context, a *arrival) error {
	a.batches, a.gap = nil, false
	if unwanted, err := isUnwanted(ctx, s.db, a.host, a.pieces[0].Session, a.position); err != nil || unwanted {
		return err
	}
	stream, err := s.streamFor(ctx, a.host, a.pieces[len(a.pieces)-1])
	if err != nil {
		return err
	}
	inputs, err := s.newInputs(ctx, a, stream)
	if err != nil || len(inputs) == 0 {
		return err
	}
	appender, err := s.ingest().Append(ctx, stream)
	if errors.Is(err, ErrConflict) {
		a.gap = true
		return nil
	} else if err != nil {
		return err
	}
	for _, input := range inputs {
		batch, err := appender.Prepare(input)
		if err != nil {
			a.refusal = err
			break
		}
		a.batches = append(a.batches, batch)
	}
	return nil
}

// newInputs joins the pieces that carry the stream on, and checks those that repeat it against what is here.
func (s Fleet) newInputs(ctx context.Context, a *arrival, stream Stream) (inputs []Input, _ error) {
	size := stream.Size
	for _, p := range a.pieces {
		if p.Offset < stream.Size {
			have, err := s.readRaw(ctx, s.db, extent{stream.id, p.Offset, min(p.end(), stream.Size) - p.Offset})
			if err != nil {
				return nil, err
			}
			if !bytes.HasPrefix(p.Data, have) {
				a.refusal = fmt.Errorf("%s sent other bytes than before for session %s", a.host, p.Session.ID)
				return inputs, nil
			}
		}
		if p.Offset > size || p.end() <= size {
			a.gap = a.gap || p.Offset > size
			continue
		}
		// The cursor keeps two streams that were begun at one path from being taken for one.
		next := Input{Data: p.Data[size-p.Offset:], Cursor: string(p.Name), Seen: fromMillis(p.Seen), AtEnd: p.AtEnd}
		size = p.end()
		if last := len(inputs) - 1; last >= 0 && inputs[last].Seen.Equal(next.Seen) && len(inputs[last].Data)+len(next.Data) <= blockSize {
			next.Data, inputs = append(inputs[last].Data, next.Data...), inputs[:last]
		}
		inputs = append(inputs, next)
	}
	return inputs, nil
}

// streamFor returns the stream that a piece belongs to, which may have yet to be begun.
func (s Fleet) streamFor(ctx context.Context, host event.Host, p Piece) (Stream, error) {
	path := string(host) + ":" + p.Path
	found, err := collect(ctx, s.db, scanStream, selectStreams+`WHERE t.host = ? AND t.name = ? AND t.host != ''`, host, p.Name)
	if err != nil {
		return Stream{}, err
	}
	if len(found) == 0 {
		stream := Stream{Stream: p.Log, Host: host, Path: path, name: p.Name, firstSeen: p.FirstSeen}
		stream.Session, stream.Attachment = p.Session, p.Attachment
		// Its number is taken if the owner has read the same file into a new archive.
		err := s.db.QueryRowContext(ctx, `SELECT iif(max(generation = ?4), max(generation) + 1, ?4) FROM streams
			WHERE path = ?1 AND session = (SELECT id FROM sessions WHERE name = ?2 AND agent = ?3)`,
			path, p.Session.ID, p.Session.Agent, p.Generation).Scan(&stream.Generation)
		return stream, err
	}
	stream := found[0]
	if stream.Path == path || p.end() < stream.Size {
		return stream, nil
	}
	err = s.keepBooks(ctx, func(t *tx) error {
		moved, err := t.affect(`UPDATE OR IGNORE streams SET path = ? WHERE id = ?`, path, stream.id)
		if moved {
			stream.Path = path
		}
		return err
	})
	return stream, err
}

// PathThere is the stream's path on the machine that read it.
func (s Stream) PathThere() string {
	if s.Host == "" {
		return s.Path
	}
	return strings.TrimPrefix(s.Path, string(s.Host)+":")
}
