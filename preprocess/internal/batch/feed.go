package batch

import (
	"bytes"
	"errors"
	"io"
	"runtime/debug"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

const (
	// Size is the input that a batch normally holds: small enough to stay in
	// the CPU's cache together with its fields and its output.
	Size = 128 << 10
	// MaxRecord is the highest record limit. Offsets must fit 30 bits.
	MaxRecord = 1000 << 20
	// recordSlack lets a record of exactly the limit be seen with its line end.
	recordSlack = 3
	// smallInput is read before a whole batch is allocated, which for a tiny file costs more than reading it.
	smallInput = 4 << 10
	// Before a buffer grows past largeBuffer, garbage is collected. Earlier buffers would otherwise double the peak.
	largeBuffer = 32 << 20
)

// Feed moves a stream through a Batch. A reader calls Fill, takes the whole
// records at the front of Data, and calls Consume. What it leaves comes first
// in the next Fill.
type Feed struct {
	src          io.Reader
	limit        int
	line         int64
	used, filled int
	ahead        [][]byte // input read past the end of a large record; the last slice comes first
	err          error    // what src returned last
}

// NewFeed reads src, which starts on the given line. limit is the largest record in bytes.
func NewFeed(src io.Reader, line int64, limit int) *Feed {
	return &Feed{src: src, line: line, limit: limit}
}

// Fill empties b and puts the next input in b.Data. After a Fill with nothing
// consumed it offers twice as much, up to the record limit. It returns io.EOF
// when all is consumed, and a read error once the records before it are.
func (f *Feed) Fill(b *Batch) error {
	left, stuck := f.filled-f.used, f.used == 0 && f.filled > 0
	if !stuck && left > 2*Size {
		// Set the excess aside, so that batches return to their normal size.
		f.ahead = append(f.ahead, bytes.Clone(b.Data[f.used+Size:f.filled]))
		left, f.filled = Size, f.used+Size
	}
	want := left + Size
	switch {
	case f.drained() && !f.AtEnd() && (stuck || left == 0):
		return f.err
	case f.AtEnd() && left == 0:
		return io.EOF
	case stuck && (left >= f.limit+recordSlack || f.AtEnd()):
		return TooLarge(f.limit).AtLine(f.line)
	case stuck:
		want = max(Size, min(2*left, f.limit+recordSlack))
	}
	front := b.Data[f.used:f.filled]
	data := b.Data[:0]
	if f.filled == 0 && cap(data) < want {
		front = f.readUpTo(slices.Grow(data, 3*smallInput), smallInput)
		data = front[:0]
	}
	if f.drained() {
		want = len(front)
	}
	if cap(data) < want {
		if want > largeBuffer {
			debug.FreeOSMemory()
		}
		data = make([]byte, 0, want+2*Size)
	}
	data = f.readUpTo(append(data, front...), want)
	f.used, f.filled = 0, len(data)
	b.reset(data, f.line)
	b.Raw, b.Last = len(data), f.AtEnd()
	return nil
}

// readUpTo extends data, which has the room, to want bytes or to the end of the input.
func (f *Feed) readUpTo(data []byte, want int) []byte {
	for len(data) < want && !f.drained() {
		data = data[:len(data)+f.read(data[len(data):want])]
	}
	return data
}

func (f *Feed) read(p []byte) (n int) {
	last := len(f.ahead) - 1
	if last < 0 {
		n, f.err = f.src.Read(p)
		return n
	}
	n = copy(p, f.ahead[last])
	if f.ahead[last] = f.ahead[last][n:]; len(f.ahead[last]) == 0 {
		f.ahead = slices.Delete(f.ahead, last, last+1)
	}
	return n
}

func (f *Feed) drained() bool { return f.err != nil && len(f.ahead) == 0 }

// Consume marks the first n bytes of the last Fill as read. They hold the given number of line ends.
func (f *Feed) Consume(n int, lines int64) {
	f.used = n
	f.line += lines
}

// AtEnd reports whether the last Fill reached the clean end of the stream.
func (f *Feed) AtEnd() bool { return f.drained() && errors.Is(f.err, io.EOF) }

// TooLarge is the refusal of a record longer than limit bytes.
func TooLarge(limit int) *fault.Error {
	return fault.New(fault.LimitExceeded, "record is longer than %d bytes (max_record)", limit).
		WithHint("Look for a quote or bracket that is never closed. If the record really is that long, raise option max_record.")
}
