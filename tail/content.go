package tail

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/klauspost/compress/zstd"

	"reins/internal/agent"
)

const packedSuffix = ".zst"

// content reads a file's bytes, unpacked if its name says so.
type content struct {
	io.Reader
	file     *os.File
	unpacker *zstd.Decoder
}

func openContent(path string) (*content, error) {
	// Opening a FIFO that has taken the file's place would otherwise wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	c := &content{Reader: file, file: file}
	if strings.HasSuffix(path, packedSuffix) {
		c.unpacker, err = zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		c.Reader = c.unpacker
	}
	return c, nil
}

func (c *content) rewind() error {
	if _, err := c.file.Seek(0, io.SeekStart); err != nil || c.unpacker == nil {
		return err
	}
	return c.unpacker.Reset(c.file)
}

func (c *content) close() {
	if c.unpacker != nil {
		c.unpacker.Close()
	}
	_ = c.file.Close() // nothing was written
}

// fill reads until buffer is full or the content ends.
func (c *content) fill(buffer []byte) (data []byte, atEnd bool, _ error) {
	size := 0
	for size < len(buffer) {
		n, err := c.Read(buffer[size:])
		size += n
		if errors.Is(err, io.EOF) {
			return buffer[:size], true, nil
		} else if err != nil {
			return nil, false, err
		}
	}
	return buffer, false, nil
}

// head returns the start of the content, in buffer, and leaves it to be read again.
func (c *content) head(buffer []byte) ([]byte, error) {
	if err := c.rewind(); err != nil {
		return nil, err
	}
	head, _, err := c.fill(buffer[:agent.HeadSize])
	if err != nil {
		return nil, err
	}
	return head, c.rewind()
}

var errUnrecognised = errors.New("not a log that reins can read: it is neither an agent's format nor text")

// recognise finds the source of a file that the operator named.
func (t *Tailer) recognise(path string) (*source, error) {
	head, err := headOf(path)
	if err != nil {
		return nil, err
	}
	return t.sourceOf(path, head)
}

// checkReadable also asks the source, which may know a format and still not read it.
func (t *Tailer) checkReadable(path string) error {
	head, err := headOf(path)
	if err != nil {
		return err
	}
	found, err := t.sourceOf(path, head)
	if err != nil {
		return err
	}
	if files, ok := found.Source.(agent.FileSource); ok {
		_, err = files.Describe(path, head)
	}
	return err
}

func headOf(path string) ([]byte, error) {
	c, err := openContent(path)
	if err != nil {
		return nil, err
	}
	defer c.close()
	buffer := buffers.Get().(*[readSize]byte)
	defer buffers.Put(buffer)
	head, err := c.head(buffer[:])
	return bytes.Clone(head), err
}

func (t *Tailer) sourceOf(path string, head []byte) (*source, error) {
	if len(head) == 0 {
		return nil, agent.ErrNotYet
	}
	for i := range t.sources {
		if t.sources[i].Recognises(path, head) {
			return &t.sources[i], nil
		}
	}
	return nil, errUnrecognised
}
