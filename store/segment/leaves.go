package segment

import "encoding/binary"

const (
	// leafSize is FTS5's default, of which two fill a page of the archive.
	leafSize = 4050
	// A leaf begins with two offsets: that of an id which comes before any term, and that of its footer.
	headerSize = 4
	// mainIndex begins every term that is not in a prefix index.
	mainIndex = '0'
)

// Leaf is one row of the table's %_data.
type Leaf struct {
	Data []byte
	// Key is the leaf's term in %_idx. It is nil if no term starts here, and empty for the first leaf.
	Key []byte
}

// Leaves returns the segment of documents that are in order of id. It is empty if none has a token.
// Positions are for a table with detail = full; the other kind has detail = none.
func Leaves(documents []Document, withPositions bool) []Leaf {
	w := &leafWriter{}
	w.begin()
	var positions []byte
	for text, occurrences := range tokenize(documents).sorted() {
		w.term(text)
		for len(occurrences) > 0 {
			document, count := occurrences[0].document, 1
			for count < len(occurrences) && occurrences[count].document == document {
				count++
			}
			w.id(documents[document].ID)
			if withPositions {
				positions = appendPositions(positions[:0], occurrences[:count])
				w.positions(positions)
			}
			occurrences = occurrences[count:]
		}
	}
	if len(w.Data) > headerSize {
		w.finish()
	}
	return w.done
}

func appendPositions(out []byte, occurrences []occurrence) []byte {
	const reserved = 2 // 0 and 1 have other meanings
	var last int32
	for _, o := range occurrences {
		out, last = appendVarint(out, uint64(o.position-last+reserved)), o.position
	}
	return out
}

type leafWriter struct {
	Leaf
	done []Leaf
	// footer lists the offsets of this leaf's terms, each as the distance from the one before.
	footer     []byte
	lastOffset int
	lastTerm   string
	// lastID is what the next id is counted from. It is zero at the start of a term and of a leaf.
	lastID int64
	// onlyPositions says that this leaf has neither a term nor an id so far.
	onlyPositions bool
}

func (w *leafWriter) begin() {
	w.Leaf = Leaf{Data: make([]byte, headerSize, leafSize+32)}
	w.footer, w.lastOffset, w.lastID, w.onlyPositions = w.footer[:0], 0, 0, true
}

func (w *leafWriter) finish() {
	binary.BigEndian.PutUint16(w.Data[2:], uint16(len(w.Data)))
	w.Data = append(w.Data, w.footer...)
	w.done = append(w.done, w.Leaf)
}

// reserve starts a new leaf unless this one has room for so many bytes.
func (w *leafWriter) reserve(size int) {
	if len(w.Data)+len(w.footer)+size > leafSize && len(w.Data) > headerSize {
		w.finish()
		w.begin()
	}
}

func (w *leafWriter) term(text string) {
	const lengthsAndFirstID = 16
	w.reserve(len(text) + lengthsAndFirstID)
	shared := 0
	for shared < min(len(text), len(w.lastTerm)) && text[shared] == w.lastTerm[shared] {
		shared++
	}
	w.footer, w.lastOffset = appendVarint(w.footer, uint64(len(w.Data)-w.lastOffset)), len(w.Data)
	if w.Key != nil {
		w.Data = appendVarint(appendVarint(w.Data, uint64(1+shared)), uint64(len(text)-shared))
		w.Data = append(w.Data, text[shared:]...)
	} else {
		w.Key = []byte{}
		if len(w.done) > 0 {
			w.Key = append([]byte{mainIndex}, text[:shared+1]...)
		}
		w.Data = append(append(appendVarint(w.Data, uint64(1+len(text))), mainIndex), text...)
	}
	w.lastTerm, w.lastID, w.onlyPositions = text, 0, false
}

func (w *leafWriter) id(id int64) {
	w.reserve(1)
	if w.onlyPositions {
		binary.BigEndian.PutUint16(w.Data, uint16(len(w.Data)))
	}
	w.Data, w.lastID, w.onlyPositions = appendVarint(w.Data, uint64(id-w.lastID)), id, false
}

// positions keeps their size beside the id. They themselves may go on in the next leaf, between two varints.
func (w *leafWriter) positions(list []byte) {
	w.Data = appendVarint(w.Data, uint64(2*len(list)))
	for len(list) > 0 {
		_, size := readVarint(list)
		w.reserve(size)
		w.Data, list = append(w.Data, list[:size]...), list[size:]
	}
}
