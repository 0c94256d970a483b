package source

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"strings"
	"unicode/utf8"
)

const (
	// undefined stands for a sequence that is no character.
	undefined rune = -1
	// badByte is written for each such sequence. UTF-8 never holds it, so unlike
	// U+FFFD it cannot be mistaken for data.
	badByte = 0xFF
	// maxGrowth is the most UTF-8 that one byte of input becomes.
	maxGrowth = 3
	// wordSlack is the room past its output that a decoder may write to.
	wordSlack = 8
)

// decodeFunc converts the whole characters at the front of src, and returns
// how many bytes it wrote and read. It leaves at most three. dst holds
// maxGrowth*len(src)+wordSlack bytes.
type decodeFunc func(dst, src []byte) (written, read int)

// decoded takes over r, also when it fails.
func decoded(r io.ReadCloser, encoding string) (io.ReadCloser, error) {
	c := findCharset(encoding)
	switch {
	case c == nil || !c.supported():
		_ = r.Close()
		return nil, unsupportedEncoding(encoding)
	case c.verbatim:
		return r, nil
	}
	return &decoder{
		ReadCloser: r,
		decode:     c.decodeFunc(),
		in:         make([]byte, 0, bufferSize),
		out:        make([]byte, maxGrowth*bufferSize+wordSlack),
	}, nil
}

func (c *charset) decodeFunc() decodeFunc {
	bigEndian := strings.HasSuffix(c.name, "BE")
	switch {
	case c.single != nil:
		return c.singleTable().decode
	case c.multi != nil:
		return newMultiDecoder(c.multi).decode
	case c.unit == 2:
		return func(dst, src []byte) (int, int) { return decodeUTF16(dst, src, bigEndian) }
	}
	return func(dst, src []byte) (int, int) { return decodeUTF32(dst, src, bigEndian) }
}

// decoder reads another encoding as UTF-8.
type decoder struct {
	io.ReadCloser
	decode  decodeFunc
	in, out []byte
	ready   []byte // the part of out that is still to be handed out
	err     error
}

func (d *decoder) Read(p []byte) (int, error) {
	for len(d.ready) == 0 {
		if d.err != nil {
			return 0, d.err
		}
		d.fill()
	}
	n := copy(p, d.ready)
	d.ready = d.ready[n:]
	return n, nil
}

func (d *decoder) fill() {
	var n int
	n, d.err = d.ReadCloser.Read(d.in[len(d.in):cap(d.in)])
	src := d.in[:len(d.in)+n]
	written, read := d.decode(d.out, src)
	if errors.Is(d.err, io.EOF) && read < len(src) { // the input ends inside a character
		d.out[written] = badByte
		written++
	}
	d.ready, d.in = d.out[:written], append(d.in[:0], src[read:]...)
}

// putRune writes r, or badByte if r is undefined or otherwise no character.
func putRune(dst []byte, r rune) int {
	if !utf8.ValidRune(r) {
		dst[0] = badByte
		return 1
	}
	return utf8.EncodeRune(dst, r)
}

// copyASCII copies the ASCII at the front of src, a word at a time, and
// returns its length. It may write up to wordSlack bytes more.
func copyASCII(dst, src []byte) int {
	n := 0
	for ; n+8 <= len(src); n += 8 {
		word := binary.LittleEndian.Uint64(src[n:])
		binary.LittleEndian.PutUint64(dst[n:], word)
		if high := word & 0x8080808080808080; high != 0 {
			return n + bits.TrailingZeros64(high)/8
		}
	}
	for ; n < len(src) && src[n] < utf8.RuneSelf; n++ {
		dst[n] = src[n]
	}
	return n
}
