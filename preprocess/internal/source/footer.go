package source

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// DropLastLines returns r without its last n physical lines. Lines end in LF,
// CRLF or CR. Empty lines at the very end are dropped too, and not counted.
//
// It holds little more than limit bytes. Longer lines pass through; only a
// footer that is itself longer gives fault.LimitExceeded, at the end.
func DropLastLines(r io.Reader, n, limit int) io.Reader {
	if n <= 0 {
		return r
	}
	return &footerReader{src: r, lines: n, limit: limit}
}

type footerReader struct {
	src          io.Reader
	lines, limit int
	buf          []byte
	next, safe   int  // buf[next:safe] can be handed out; what follows may be the footer
	overrun      bool // bytes that may be part of the footer were handed out
	err          error
}

func (r *footerReader) Read(p []byte) (int, error) {
	for r.next == r.safe {
		if r.err != nil {
			return 0, r.err
		}
		r.fill()
	}
	n := copy(p, r.buf[r.next:r.safe])
	r.next += n
	return n, nil
}

func (r *footerReader) fill() {
	held := copy(r.buf, r.buf[r.safe:])
	// Reading in proportion to what is held keeps the rescans linear.
	want := held + max(bufferSize, held/4)
	r.buf = slices.Grow(r.buf[:held], want-held)
	for len(r.buf) < want && r.err == nil {
		var n int
		n, r.err = r.src.Read(r.buf[len(r.buf):want])
		r.buf = r.buf[:len(r.buf)+n]
	}
	r.next, r.safe = 0, footerStart(r.buf, r.lines)
	if r.safe > 0 {
		r.overrun = false
	}
	// One byte more than the limit shows the line end before a footer of exactly that size.
	if excess := len(r.buf) - r.safe - r.limit - 1; excess > 0 && r.err == nil {
		r.safe, r.overrun = r.safe+excess, true
	}
	if errors.Is(r.err, io.EOF) && r.overrun {
		r.err = fault.New(fault.LimitExceeded, "the last %d lines are longer than %d bytes (max_record)", r.lines, r.limit).
			WithHint("Lower option skip_footer, or raise option max_record.")
	}
}

// footerStart returns where the last n lines of data begin, or 0 if no line end precedes them.
func footerStart(data []byte, n int) int {
	data = bytes.TrimRight(data, "\r\n")
	for i := len(data) - 1; i >= 0; i-- {
		// data no longer ends in CR, so i+1 is in range.
		if data[i] == '\n' || data[i] == '\r' && data[i+1] != '\n' {
			if n--; n == 0 {
				return i + 1
			}
		}
	}
	return 0
}
