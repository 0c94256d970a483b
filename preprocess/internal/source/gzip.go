package source

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

// The flags of a gzip member's header: RFC 1952, section 2.3.1.
const (
	gzipHeaderCRC = 1 << 1
	gzipExtra     = 1 << 2
	gzipName      = 1 << 3
	gzipComment   = 1 << 4
	gzipReserved  = 0xe0
)

// gzipReader reads concatenated gzip members. Unlike gzip.Reader, and like the gzip program, it takes a name
// or comment of any length, and zeros after the last member, with which tapes and block devices fill a block.
type gzipReader struct {
	in      *bufio.Reader
	inflate io.ReadCloser
	// The checksum and the length of the member's content so far.
	crc, size uint32
}

func newGzipReader(in *bufio.Reader) (*gzipReader, error) {
	return &gzipReader{in: in, inflate: flate.NewReader(in)}, skipGzipHeader(in)
}

// Read must not be called again after an error.
func (z *gzipReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		n, err = z.inflate.Read(p)
		z.crc = crc32.Update(z.crc, crc32.IEEETable, p[:n])
		z.size += uint32(n)
		if errors.Is(err, io.EOF) {
			err = z.nextMember()
		}
	}
	return n, err
}

func (z *gzipReader) Close() error { return z.inflate.Close() }

// nextMember checks the trailer of the member that has ended. It returns io.EOF if that was the last.
func (z *gzipReader) nextMember() error {
	var trailer [8]byte
	if _, err := io.ReadFull(z.in, trailer[:]); err != nil {
		return unexpected(err)
	}
	if binary.LittleEndian.Uint32(trailer[:4]) != z.crc || binary.LittleEndian.Uint32(trailer[4:]) != z.size {
		return gzip.ErrChecksum
	}
	z.crc, z.size = 0, 0
	next, err := z.in.Peek(1)
	if err != nil {
		return err
	}
	if next[0] == 0 {
		return skipPadding(z.in)
	}
	if err := skipGzipHeader(z.in); err != nil {
		return err
	}
	return z.inflate.(flate.Resetter).Reset(z.in, nil)
}

// skipPadding returns io.EOF if only zeros are left. Zeros with more after them may stand where data was lost.
func skipPadding(in *bufio.Reader) error {
	for block := make([]byte, bufferSize); ; {
		n, err := in.Read(block)
		if bytes.Count(block[:n], []byte{0}) < n {
			return gzip.ErrHeader
		}
		if err != nil {
			return err
		}
	}
}

// skipGzipHeader reads up to the compressed data of a member.
func skipGzipHeader(in *bufio.Reader) error {
	h := headerReader{in: in}
	fixed := h.take(10)
	if h.err != nil {
		return unexpected(h.err)
	}
	flags := fixed[3]
	if string(fixed[:3]) != "\x1f\x8b\x08" || flags&gzipReserved != 0 {
		return gzip.ErrHeader
	}
	if flags&gzipExtra != 0 {
		h.take(int(binary.LittleEndian.Uint16(h.take(2))))
	}
	if flags&gzipName != 0 {
		h.skipString()
	}
	if flags&gzipComment != 0 {
		h.skipString()
	}
	if flags&gzipHeaderCRC != 0 {
		want := uint16(h.crc)
		stated := binary.LittleEndian.Uint16(h.take(2))
		if h.err == nil && stated != want {
			return gzip.ErrHeader
		}
	}
	return unexpected(h.err)
}

// headerReader sums what it reads. After its first error it gives zeros.
type headerReader struct {
	in  *bufio.Reader
	crc uint32
	err error
}

func (h *headerReader) take(n int) []byte {
	data := make([]byte, n)
	if h.err == nil {
		_, h.err = io.ReadFull(h.in, data)
		h.crc = crc32.Update(h.crc, crc32.IEEETable, data)
	}
	return data
}

// skipString reads through the next zero byte.
func (h *headerReader) skipString() {
	for h.err == nil {
		piece, err := h.in.ReadSlice(0)
		h.crc = crc32.Update(h.crc, crc32.IEEETable, piece)
		if !errors.Is(err, bufio.ErrBufferFull) {
			h.err = err
			return
		}
	}
}

// unexpected is for an error at a place where the input must go on.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
