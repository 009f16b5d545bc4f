package store

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// blockSize is the unit of compression: large enough to compress well, small enough to unpack
	// for one event.
	blockSize = 512 << 10
	// maxPieces is how many appends a block may consist of before they are compressed as one.
	maxPieces    = 16
	cachedChunks = 16
)

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		// The last option shrinks base64, in which nothing repeats.
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(blockSize),
			zstd.WithAllLitEntropyCompression(true))
		return encoder
	})
	// scratchFrames let a chunk that waits for its commit hold no more memory than it fills.
	scratchFrames = sync.Pool{New: func() any { return new([]byte) }}
	decompressor  = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(blockSize))
		return decoder
	})
)

// extent is a range of a stream's bytes, which never change.
type extent struct{ stream, start, size int64 }

func (e extent) end() int64 { return e.start + e.size }

type chunk struct {
	start, size int64
	data        []byte
}

// compress cuts bytes that start at the given offset at block boundaries.
func compress(start int64, data []byte) []chunk {
	scratch := scratchFrames.Get().(*[]byte)
	defer scratchFrames.Put(scratch)
	var chunks []chunk
	for len(data) > 0 {
		size := min(int64(len(data)), blockSize-start%blockSize)
		*scratch = compressor().EncodeAll(data[:size], (*scratch)[:0])
		chunks = append(chunks, chunk{start, size, slices.Clone(*scratch)})
		start, data = start+size, data[size:]
	}
	return chunks
}

func (s *database) insertChunks(t *tx, stream int64, chunks []chunk) error {
	for _, c := range chunks {
		if err := insertChunk(t, stream, c); err != nil {
			return err
		}
		if c.start%blockSize != 0 {
			if err := s.mergePieces(t, stream, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func insertChunk(t *tx, stream int64, c chunk) error {
	return t.exec(`INSERT INTO chunks (stream, start, size, data) VALUES (?, ?, ?, ?)`, stream, c.start, c.size, c.data)
}

// mergePieces compresses the block that ends with last as one, once it is full or in many pieces.
func (s *database) mergePieces(t *tx, stream int64, last chunk) error {
	start := last.start - last.start%blockSize
	block := extent{stream, start, last.start + last.size - start}
	var pieces int
	if err := t.queryRow(`SELECT count(*) FROM chunks WHERE stream = ? AND start >= ?`, stream, start).Scan(&pieces); err != nil {
		return err
	}
	if block.size < blockSize && pieces < maxPieces {
		return nil
	}
	raw, err := s.readRaw(t.ctx, t, block)
	if err != nil {
		return err
	}
	if err := t.exec(`DELETE FROM chunks WHERE stream = ? AND start >= ?`, stream, start); err != nil {
		return err
	}
	return insertChunk(t, stream, compress(start, raw)[0])
}

// unpack also checks the frame's checksum.
func unpack(have extent, data []byte) ([]byte, error) {
	plain, err := decompressor().DecodeAll(data, make([]byte, 0, min(max(have.size, 0), blockSize)))
	if err != nil || int64(len(plain)) != have.size {
		return nil, fmt.Errorf("%w: the chunk at byte %d of stream %d does not unpack", ErrCorrupt, have.start, have.stream)
	}
	return plain, nil
}

// readRaw returns a range of a stream's bytes.
func (s *database) readRaw(ctx context.Context, db querier, want extent) ([]byte, error) {
	// What a transaction reads may yet be rolled back, so only the pool's reads are cached.
	_, uncommitted := db.(*tx)
	if raw, ok := s.chunks.get(want); ok || want.size == 0 {
		return slices.Clone(raw), nil
	}
	raw := make([]byte, 0, want.size)
	err := eachRow(ctx, db, func(row scanner) error {
		have := extent{stream: want.stream}
		var data []byte
		if err := row.Scan(&have.start, &have.size, &data); err != nil {
			return err
		}
		plain, err := unpack(have, data)
		if err != nil {
			return err
		}
		if !uncommitted {
			s.chunks.put(have, plain)
		}
		raw = append(raw, plain[max(want.start-have.start, 0):min(want.end()-have.start, have.size)]...)
		return nil
	}, `SELECT start, size, data FROM chunks WHERE stream = ?1 AND start >= ?2 AND start < ?3 AND start + size > ?4 ORDER BY start`,
		want.stream, want.start-want.start%blockSize, want.end(), want.start)
	if err == nil && int64(len(raw)) != want.size {
		err = fmt.Errorf("%w: bytes %d to %d of stream %d are missing", ErrCorrupt, want.start, want.end(), want.stream)
	}
	return raw, err
}

// chunkCache keeps the chunks last used, unpacked: neighbouring events share one.
type chunkCache struct {
	mu     sync.Mutex
	recent []cachedChunk
}

type cachedChunk struct {
	extent
	plain []byte
}

func (c *chunkCache) get(want extent) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, have := range slices.Backward(c.recent) {
		if have.stream == want.stream && have.start <= want.start && want.end() <= have.end() {
			c.recent = append(slices.Delete(c.recent, i, i+1), have)
			return have.plain[want.start-have.start:][:want.size], true
		}
	}
	return nil, false
}

func (c *chunkCache) put(have extent, plain []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.recent) == cachedChunks {
		c.recent = slices.Delete(c.recent, 0, 1)
	}
	c.recent = append(c.recent, cachedChunk{have, plain})
}
