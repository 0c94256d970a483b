package source

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

const (
	// undefined stands for a sequence that is no character.
	undefined rune = -1
	// badByte is invalid in UTF-8 wherever it stands.
	badByte = 0xFF
	// escapeReach is how far back a byte can be joined to another: the length of `\303\`.
	escapeReach = 5
)

// decoded reads r as UTF-8. It takes over r, also when it fails.
func decoded(r io.ReadCloser, encoding string) (io.ReadCloser, error) {
	c := findCharset(encoding)
	switch {
	case c == nil || !c.supported():
		_ = r.Close()
		return nil, unsupportedEncoding(encoding)
	case c.verbatim:
		return r, nil
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(bufio.NewReaderSize(r, bufferSize), c.newDecoder()), r}, nil
}

// decoder is x/text's with two changes. It applies the charset's patches. And for each invalid sequence it writes one
// byte of invalid UTF-8, since x/text's U+FFFD could not be told from one that the file holds.
type decoder struct {
	transform.NopResetter
	*charset
	library *encoding.Decoder
	scratch [4 * utf8.UTFMax]byte
	// recent is the last escapeReach bytes that earlier calls wrote.
	recent []byte
	// seen caches the characters of the one-byte and two-byte codes, with 0 for those not yet met.
	seen [0x10000]rune
}

func (c *charset) newDecoder() *decoder { return &decoder{charset: c, library: c.table.NewDecoder()} }

// Transform implements transform.Transformer.
func (d *decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if d.unit > 1 {
		// UTF-16 and UTF-32 differ from x/text only where that writes U+FFFD.
		written, read, _ = d.library.Transform(dst, src, false)
		if bytes.Contains(dst[:written], []byte("\uFFFD")) {
			written, read = 0, 0
		}
	}
	for read < len(src) {
		if len(dst)-written < utf8.UTFMax {
			err = transform.ErrShortDst
			break
		}
		if d.unit == 1 && src[read] < utf8.RuneSelf {
			n := copyASCII(dst[written:], src[read:])
			written, read = written+n, read+n
			continue
		}
		r, width := d.cached(src[read:])
		if r <= 0 {
			r, width = d.next(src[read:])
		}
		if r != undefined {
			written += utf8.EncodeRune(dst[written:], r)
			read += width
			continue
		}
		// An invalid sequence is written once the unit after it is known.
		end := read + width
		if end+d.unit > len(src) && !atEOF {
			err = transform.ErrShortSrc
			break
		}
		dst[written] = invalidByte(d.lastWritten(dst[:written]), src[read:end], src[end:min(end+d.unit, len(src))])
		written, read = written+1, end
	}
	d.recent = d.lastWritten(dst[:written])
	return written, read, err
}

// cached returns the character that starts src, if that is in d.seen. Otherwise r is not above 0.
func (d *decoder) cached(src []byte) (r rune, width int) {
	if single := d.seen[src[0]]; d.unit == 1 && single > 0 {
		return single, 1
	}
	if len(src) < 2 {
		return 0, 0
	}
	return d.seen[binary.BigEndian.Uint16(src)], 2
}

// next decodes the sequence that starts src. An incomplete one is undefined, and takes all of src.
func (d *decoder) next(src []byte) (r rune, width int) {
	width = d.width(src)
	if width == 0 {
		return undefined, len(src)
	}
	var code uint32
	for _, b := range src[:width] {
		code = code<<8 | uint32(b)
	}
	if width > 2 {
		return d.convert(src[:width], code), width
	}
	if d.seen[code] == 0 {
		d.seen[code] = d.convert(src[:width], code)
	}
	return d.seen[code], width
}

// convert returns the character that PostgreSQL makes of one sequence, whose bytes are also given as a number.
func (d *decoder) convert(seq []byte, code uint32) rune {
	if r, ok := patched(d.patches, code); ok {
		return r
	}
	n, _, err := d.library.Transform(d.scratch[:], seq, true)
	r, size := utf8.DecodeRune(d.scratch[:n])
	if err != nil || r == utf8.RuneError || size != n {
		return undefined
	}
	return r
}

// lastWritten returns the last escapeReach bytes of the output, given that of the present call.
func (d *decoder) lastWritten(out []byte) []byte {
	last := slices.Concat(d.recent, out[max(0, len(out)-escapeReach):])
	return last[max(0, len(last)-escapeReach):]
}

// invalidByte returns what to write for the invalid sequence seq, given the output before it and the input after it.
//
// That is seq's first byte beyond ASCII, so that errors and rejects show what the file holds. But such a byte could
// become part of a valid character, with another invalid byte or with an escape such as \251, once quotes and
// backslashes are removed. Where that might happen it is badByte instead.
func invalidByte(before, seq, after []byte) byte {
	at := slices.IndexFunc(seq, func(b byte) bool { return b >= utf8.RuneSelf })
	if at < 0 {
		return badByte
	}
	if utf8.RuneStart(seq[at]) {
		if slices.Contains(after, '\\') {
			return badByte
		}
		return seq[at]
	}
	for i, b := range before {
		_, size := utf8.DecodeRune(before[i:])
		if b == '\\' || size == 1 && !utf8.FullRune(before[i:i+1]) { // an escape, or a lead byte with no character
			return badByte
		}
	}
	return seq[at]
}

// copyASCII copies the ASCII at the front of src, as far as dst has room, and returns its length.
func copyASCII(dst, src []byte) int {
	n, most := 0, min(len(dst), len(src))
	for ; n+8 <= most; n += 8 {
		word := binary.LittleEndian.Uint64(src[n:])
		binary.LittleEndian.PutUint64(dst[n:], word)
		if high := word & 0x8080808080808080; high != 0 {
			return n + bits.TrailingZeros64(high)/8
		}
	}
	for ; n < most && src[n] < utf8.RuneSelf; n++ {
		dst[n] = src[n]
	}
	return n
}
