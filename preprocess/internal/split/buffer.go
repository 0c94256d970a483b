package split

import (
	"bytes"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// blockSize is how much memory a buffer takes at a time. One slice that grew would
// leave its smaller copies behind, and so cost several times what it holds.
const blockSize = 2 * batch.Size

// blocks are consecutive pieces of a file's content.
type blocks [][]byte

func (all blocks) reader() io.Reader {
	readers := make([]io.Reader, len(all))
	for i, block := range all {
		readers[i] = bytes.NewReader(block)
	}
	return io.MultiReader(readers...)
}

// buffer reads a file's records, and holds what it has read since the last cut.
type buffer struct {
	body  *read.Body
	meter *source.Meter
	err   error // what body returned last

	held         blocks // only the last has room for more
	size         int64  // the bytes in held
	limit        int64  // how many there may be
	offset, line int64  // where held starts
	nesting      string // and the nesting there
	weighed      int64  // the stored bytes that earlier chunks stand for
}

// rewind returns the input from the last cut on, for a chunk of about size bytes.
func (b *buffer) rewind(size int64, recordLimit int) io.Reader {
	b.limit = mostRead(size, recordLimit)
	return io.MultiReader(b.held.reader(), b)
}

// Read holds and returns more of the input.
func (b *buffer) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	if b.size > b.limit {
		return 0, batch.ErrNoBoundary
	}
	last := len(b.held) - 1
	if last < 0 || len(b.held[last]) == cap(b.held[last]) {
		b.held = append(b.held, make([]byte, 0, blockSize))
		last++
	}
	block := b.held[last]
	room := block[len(block):min(len(block)+len(p), cap(block))]
	n, b.err = b.body.Read(room)
	b.held[last] = block[:len(block)+n]
	b.size += int64(n)
	return copy(p, room[:n]), b.err
}

// take removes span from the front of what is held, and returns it.
func (b *buffer) take(span batch.Span, fileSize int64) *buffered {
	reached := max(b.meter.Consumed(), b.weighed)
	if span.Last {
		reached = fileSize
	}
	taken := &buffered{nesting: b.nesting, weight: reached - b.weighed}
	for left := span.Bytes; left > 0; {
		block := b.held[0]
		n := min(int64(len(block)), left)
		taken.data = append(taken.data, block[:n])
		left -= n
		b.held[0] = block[n:]
		if n == int64(len(block)) {
			b.held[0] = nil // or the list would keep the block alive
			b.held = b.held[1:]
		}
	}
	b.size -= span.Bytes
	b.offset += span.Bytes
	b.line += span.Lines
	b.nesting = span.Nesting
	b.weighed = reached
	return taken
}

// rest returns all of the input from the last cut on. It takes over the body.
func (b *buffer) rest() io.ReadCloser {
	b.body.Reader = io.MultiReader(b.held.reader(), b.body.Reader)
	return b.body
}
