package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

var errTooDeep = errors.New("metadata is nested too deeply, or has too long a list")

// The types of Thrift's compact protocol.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
)

// decodeThrift fills v from the front of src, and returns the bytes that it took. v may point into src.
// It returns io.ErrUnexpectedEOF if src ends first.
func decodeThrift(src []byte, v any) (size int, err error) {
	// The library follows any depth, and allocates any length of list.
	m := measure{rest: src}
	if m.value(thriftStruct, 0); m.err != nil {
		return 0, m.err
	}
	size = len(src) - len(m.rest)
	return size, thrift.Unmarshal(new(thrift.CompactProtocol), src[:size], v)
}

// chunkDepth is that of a row group's list of column chunks, each of which takes hundreds of bytes once decoded.
const chunkDepth = 3

// measure passes over Thrift values.
type measure struct {
	rest []byte
	err  error
	// These count the entries of all lists, and of those at chunkDepth.
	entries, chunks uint64
}

// skip returns the first of the bytes that it passes over.
func (m *measure) skip(n uint64) (first byte) {
	if m.err == nil && n > uint64(len(m.rest)) {
		m.err = io.ErrUnexpectedEOF
	}
	if m.err != nil || n == 0 {
		return 0
	}
	first, m.rest = m.rest[0], m.rest[n:]
	return first
}

func (m *measure) varint() uint64 {
	v, size := binary.Uvarint(m.rest)
	if size <= 0 {
		size = len(m.rest) + 1
	}
	m.skip(uint64(size))
	return v
}

func (m *measure) value(kind byte, depth int) {
	switch {
	case m.err != nil:
	case depth > maxNesting:
		m.err = errTooDeep
	case kind >= thriftTrue && kind <= thriftByte:
		m.skip(1)
	case kind >= thriftI16 && kind <= thriftI64:
		m.varint()
	case kind == thriftDouble:
		m.skip(8)
	case kind == thriftBinary:
		m.skip(m.varint())
	case kind == thriftList || kind == thriftSet:
		m.list(depth)
	case kind == thriftStruct:
		m.fields(depth)
	default: // Parquet has no thriftMap
		m.err = errors.New("metadata has a value of an unknown type")
	}
}

func (m *measure) list(depth int) {
	header := m.skip(1)
	length := uint64(header >> 4)
	if length == 15 {
		length = m.varint()
	}
	if m.entries += length; depth == chunkDepth {
		m.chunks += length
	}
	if max(length, m.chunks) > maxEntries || m.entries > maxAllEntries {
		m.err = errTooDeep
	}
	for ; length > 0 && m.err == nil; length-- {
		m.value(header&15, depth+1)
	}
}

func (m *measure) fields(depth int) {
	for header := m.skip(1); header != 0; header = m.skip(1) {
		if header>>4 == 0 {
			m.varint() // the field's number
		}
		// A boolean field has its value in its type.
		if kind := header & 15; kind != thriftTrue && kind != thriftFalse {
			m.value(kind, depth+1)
		}
	}
}
