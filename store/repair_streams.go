package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// mendStreams makes every salvaged stream whole again, and sets aside the chunks that have none.
func (s *database) mendStreams(ctx context.Context, orphanFolder string, salvage *Salvage) error {
	return s.writeWith(ctx, killSafe, func(t *tx) error {
		if err := t.script(`DELETE FROM streams WHERE session NOT IN (SELECT id FROM sessions) OR NOT json_valid(description);
			UPDATE streams SET progress = '{}'`); err != nil {
			return err
		}
		if err := dropBrokenChunks(t); err != nil {
			return err
		}
		if err := setAsideOrphans(t, orphanFolder, salvage); err != nil {
			return err
		}
		streams, err := collect(ctx, t, scanStream, selectStreams)
		for _, stream := range streams {
			if err == nil {
				err = fillHoles(t, stream, salvage)
			}
		}
		return err
	})
}

func dropBrokenChunks(t *tx) error {
	var broken []extent
	err := eachRow(t.ctx, t, func(row scanner) error {
		have, data, err := scanChunk(row)
		if _, fault := unpack(have, data); fault != nil {
			broken = append(broken, have)
		}
		return err
	}, `SELECT stream, start, size, data FROM chunks`)
	for _, have := range broken {
		if err == nil {
			err = t.exec(`DELETE FROM chunks WHERE stream = ? AND start = ?`, have.stream, have.start)
		}
	}
	return err
}

// setAsideOrphans writes plain files, whose format `reins index` can tell from their content.
func setAsideOrphans(t *tx, folder string, salvage *Salvage) error {
	const orphaned = ` FROM chunks WHERE stream NOT IN (SELECT id FROM streams)`
	written := map[int64]bool{}
	err := eachRow(t.ctx, t, func(row scanner) error {
		have, data, err := scanChunk(row)
		if err == nil {
			data, err = unpack(have, data)
		}
		if err == nil {
			err = os.MkdirAll(folder, 0o700)
		}
		if err != nil {
			return err
		}
		path := filepath.Join(folder, fmt.Sprintf("stream-%d.jsonl", have.stream))
		if !written[have.stream] {
			written[have.stream], salvage.Orphans = true, append(salvage.Orphans, path)
		}
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		_, err = file.WriteAt(data, have.start)
		return errors.Join(err, file.Close())
	}, `SELECT stream, start, size, data`+orphaned)
	if err != nil {
		return err
	}
	return t.script(`DELETE` + orphaned)
}

// fillHoles keeps the offsets of what follows a lost chunk. Clearing the cursor has the log read
// again, if it is still there, and the later sort key puts that whole copy's events first.
func fillHoles(t *tx, stream Stream, salvage *Salvage) error {
	have, err := collect(t.ctx, t, func(row scanner) (extent, error) {
		var e extent
		err := row.Scan(&e.start, &e.size)
		return e, err
	}, `SELECT start, size FROM chunks WHERE stream = ? AND start < ? ORDER BY start`, stream.id, stream.Size)
	if err != nil {
		return err
	}
	var at, lost int64
	for _, next := range append(have, extent{start: stream.Size}) {
		for at < next.start {
			filler := make([]byte, min(next.start-at, blockSize-at%blockSize))
			filler[0], filler[len(filler)-1] = '\n', '\n'
			if err := insertChunk(t, stream.id, compress(at, filler)[0]); err != nil {
				return err
			}
			at, lost = at+int64(len(filler)), lost+int64(len(filler))
		}
		at = next.end()
	}
	salvage.Bytes, salvage.LostBytes = salvage.Bytes+stream.Size-lost, salvage.LostBytes+lost
	if lost == 0 {
		return nil
	}
	return t.exec(`UPDATE streams SET cursor = '', sort_key = ?1, description = json_set(description, '$.order', ?1) WHERE id = ?2`,
		stream.Order+" damaged", stream.id)
}
