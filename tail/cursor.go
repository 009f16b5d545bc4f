package tail

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"sync"
)

const (
	// edgeSize is how much of each end is compared on every append to a large file.
	edgeSize = 4096
	// smallFile is the size up to which every byte is compared on every append.
	smallFile = 1 << 20
)

var checksums = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// fileCursor tells whether a file still starts with the bytes that were archived from it.
type fileCursor struct {
	whole, edges uint32
	inode        uint64
	modified     int64
}

const cursorLayout = "%x %x %x %x"

func parseCursor(text string) (cursor fileCursor, ok bool) {
	_, err := fmt.Sscanf(text, cursorLayout, &cursor.whole, &cursor.edges, &cursor.inode, &cursor.modified)
	return cursor, err == nil
}

func (c fileCursor) String() string {
	return fmt.Sprintf(cursorLayout, c.whole, c.edges, c.inode, c.modified)
}

// skipArchived reads past the archived bytes, and reports false if the content no longer starts with them.
func (c *content) skipArchived(cursor fileCursor, archived int64, now fileState, buffer []byte) (bool, error) {
	if c.unpacker == nil && now.size < archived {
		return false, nil
	}
	if c.unpacker == nil && onlyGrew(cursor, archived, now) {
		if edges, err := c.edges(archived); err != nil || edges != cursor.edges {
			return false, err
		}
		_, err := c.file.Seek(archived, io.SeekStart)
		return err == nil, err
	}
	if err := c.rewind(); err != nil {
		return false, err
	}
	whole := crc32.New(checksums())
	size, err := io.CopyBuffer(whole, io.LimitReader(c, archived), buffer)
	return size == archived && whole.Sum32() == cursor.whole, err
}

// onlyGrew reports whether a change looks enough like an append for the edges to decide. Every
// byte is still compared each time the file has grown by about an eighth, which keeps the work in
// proportion to the new bytes.
func onlyGrew(cursor fileCursor, archived int64, now fileState) bool {
	const leadingBits = 4
	if archived <= smallFile || now.inode != cursor.inode {
		return false
	}
	if now.size == archived {
		return now.modified.UnixNano() == cursor.modified
	}
	shift := bits.Len64(uint64(archived)) - leadingBits
	return now.size>>shift == archived>>shift
}

// edges sums both ends of a large file's first size bytes.
func (c *content) edges(size int64) (uint32, error) {
	if c.unpacker != nil || size <= smallFile {
		return 0, nil
	}
	var ends [2 * edgeSize]byte
	_, first := c.file.ReadAt(ends[:edgeSize], 0)
	_, last := c.file.ReadAt(ends[edgeSize:], size-edgeSize)
	if err := errors.Join(first, last); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	return crc32.Checksum(ends[:], checksums()), nil
}
