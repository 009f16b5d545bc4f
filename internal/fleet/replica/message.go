package replica

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"reins/internal/event"
	"reins/store"
)

const (
	// largestPacked is a little under what a NATS server takes unless it is told otherwise.
	largestPacked   = 1000 << 10
	largestUnpacked = 4 << 20
)

// A subject names its sender, and its session by a digest, so that forgetting can find all that was sent:
//
//	reins.log.HOST.SESSION.PART   a piece of a log, or a row
//	reins.list.HOST.SESSION       what HOST has sent of the session, or that it has forgotten it, or superseded it
//	reins.list.HOST.card          what HOST says of itself
//	reins.want.HOST.OWNER         what HOST lacks of OWNER's sessions
const (
	logSubjects  = "reins.log."
	listSubjects = "reins.list."
	wantSubjects = "reins.want."
	cardName     = "card"
	piecePart    = "bytes"
)

func subjectOf[T ~string](kind string, host event.Host, name T) string {
	return kind + string(host) + "." + string(name)
}

func logSubject(host event.Host, session store.SessionDigest, part string) string {
	return subjectOf(logSubjects, host, session) + "." + part
}

func rowSubject(host event.Host, row store.SharedRow) string {
	return logSubject(host, store.DigestOf(row.Session), fmt.Sprintf("%.8x", sha256.Sum256([]byte(row.Name))))
}

// parseSubject returns the two parts after a subject's kind.
func parseSubject(subject string) (host event.Host, name string, _ error) {
	parts := strings.Split(subject, ".")
	if len(parts) < 4 || len(parts[3]) > 64 {
		return "", "", errors.New("its subject names no machine or no session")
	}
	return event.Host(parts[2]), parts[3], event.Host(parts[2]).Validate()
}

// message has one of its fields set. It travels as one zstd frame of a line of JSON and then a piece's bytes.
type message struct {
	Piece     *store.Piece     `json:"piece,omitempty"`
	Row       *store.SharedRow `json:"row,omitempty"`
	List      *store.List      `json:"list,omitempty"`
	Forgotten bool             `json:"forgotten,omitempty"`
	Card      *card            `json:"card,omitempty"`
	Want      []store.Gap      `json:"want,omitempty"`
	// SupersededUpTo stands in place of a list under a name that its machine has given up.
	SupersededUpTo *store.HubPosition `json:"superseded_up_to,omitempty"`
}

// card is what a machine says of itself.
type card struct {
	// Archive is store.Hub.Archive, and Count is store.Hub.Cards.
	Archive        string `json:"archive"`
	Count          int64  `json:"count"`
	AcceptsActions bool   `json:"accepts_actions"`
	SendOnly       bool   `json:"send_only"`
	UnsentBytes    int64  `json:"unsent_bytes"`
	// Retired says that the machine goes by another name now.
	Retired bool `json:"retired,omitempty"`
}

var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(largestUnpacked), zstd.WithDecoderConcurrency(1))
		return decoder
	})
	errTooLarge = errors.New("it is too large")
)

func (m message) pack() ([]byte, error) {
	plain, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	if m.Piece != nil {
		plain = append(append(plain, '\n'), m.Piece.Data...)
	}
	packed := packer().EncodeAll(plain, nil)
	if len(plain) > largestUnpacked || len(packed) > largestPacked {
		return nil, errTooLarge
	}
	return packed, nil
}

// packRow cuts the texts of a row that would not fit, so that it does not hold up all that follows.
func packRow(row store.SharedRow) ([]byte, error) {
	packed, err := message{Row: &row}.pack()
	if !errors.Is(err, errTooLarge) {
		return packed, err
	}
	var texts []*string
	if row.Entry != nil {
		row.Entry.Progress, texts = "", []*string{&row.Entry.Text, &row.Entry.Evidence, &row.Entry.Reason}
	} else if row.Note != nil {
		texts = []*string{&row.Note.Text}
	}
	const longest = 128 << 10
	for _, text := range texts {
		if len(*text) > longest {
			*text = strings.ToValidUTF8((*text)[:longest], "") + "\n[The rest is only on the machine where this was written.]"
		}
	}
	return message{Row: &row}.pack()
}

// unpack also returns how many bytes the message holds on to.
func unpack(packed []byte) (m message, size int, _ error) {
	if len(packed) > largestPacked {
		return m, 0, errTooLarge
	}
	plain, err := unpacker().DecodeAll(packed, nil)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return m, 0, errTooLarge
	}
	head, data, _ := bytes.Cut(plain, []byte("\n"))
	if err != nil || json.Unmarshal(head, &m) != nil {
		return message{}, 0, errors.New("it cannot be read")
	}
	if m.Piece != nil {
		m.Piece.Data = data
	}
	return m, len(plain), nil
}
